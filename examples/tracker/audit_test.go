package tracker

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cachegen/cachegen/examples/internal/pgtest"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/observe"
	"github.com/cachegen/cachegen/runtime/runtimetest"
)

var (
	seed   = flag.Uint64("seed", 1, "seed of the random workload")
	rounds = flag.Int("rounds", 8, "how often the random workload makes each write")
)

func TestNoEvictionIsForgotten(t *testing.T) {
	db, _ := pgtest.Open(t)
	cache := runtimetest.New(t, runtimetest.Audit(t))
	store := NewCachedStore(NewPostgres(db), cache)

	w := newWorkload(t, store, store)
	w.run(*rounds)

	for method := range reflect.TypeFor[Store]().Methods() {
		stats := cache.Stats().Methods["tracker.Store."+method.Name]
		if stats.Hits+stats.LocalHits == 0 && w.succeeded[method.Name] == 0 {
			t.Errorf("the workload has no hit or successful write of %s", method.Name)
		}
	}
}

func TestAuditSeesWritesThatEvictNothing(t *testing.T) {
	db, _ := pgtest.Open(t)
	var mismatches atomic.Int64
	cache := runtimetest.New(t, runtime.WithAudit(1, func(observe.Mismatch) { mismatches.Add(1) }))
	newWorkload(t, NewCachedStore(NewPostgres(db), cache), NewPostgres(db)).run(1)
	if mismatches.Load() == 0 {
		t.Error("the audit reported nothing")
	}
}

// workload makes random writes to a tenant's newest rows, and reads all about those rows after each.
type workload struct {
	t              *testing.T
	ctx            context.Context
	random         *rand.Rand
	reader, writer Store
	succeeded      map[string]int

	users, projects, issues, comments recent
}

// recent has the ids of the rows that were created in a table.
type recent struct {
	ids  []int64
	last int64
}

const recentRows = 2

func (r *recent) add(id int64) {
	r.last = max(r.last, id)
	if id != 0 {
		r.ids = append(r.ids, id)
	}
}

func (r *recent) newest() []int64 { return r.ids[max(0, len(r.ids)-recentRows):] }

// watched adds the next id, whose null entries a create has to evict.
func (r *recent) watched() []int64 { return append(slices.Clone(r.newest()), r.last+1) }

var words = []string{"red", "green"}

func newWorkload(t *testing.T, reader, writer Store) *workload {
	return &workload{
		t: t, ctx: WithTenant(t.Context(), "acme"), random: rand.New(rand.NewPCG(*seed, 0)),
		reader: reader, writer: writer, succeeded: make(map[string]int),
	}
}

func pick[T any](w *workload, from []T) (choice T) {
	if len(from) > 0 {
		choice = from[w.random.IntN(len(from))]
	}
	return choice
}

func (w *workload) run(rounds int) {
	names := slices.Sorted(maps.Keys(w.writes(w.ctx, w.writer)))
	for range rounds {
		for range recentRows {
			for _, name := range []string{"CreateUser", "SignIn", "CreateProject", "AddMember", "CreateIssue", "Assign", "AddComment"} {
				w.write(name)
			}
		}
		w.read()
		w.random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		for _, name := range names {
			w.write(name)
			w.read()
			if w.t.Failed() {
				w.t.Fatalf("after %s, with -seed %d", name, *seed)
			}
		}
	}
}

// write makes one write: directly, or in either kind of transaction.
func (w *workload) write(name string) {
	var err error
	switch w.random.IntN(4) {
	case 0:
		err = w.writer.Atomically(w.ctx, func(tx Store) error { return w.writes(w.ctx, tx)[name]() })
		w.count("Atomically", err)
	case 1:
		err = w.writer.InTx(w.ctx, func(ctx context.Context) error { return w.writes(ctx, w.writer)[name]() })
		w.count("InTx", err)
	default:
		err = w.writes(w.ctx, w.writer)[name]()
	}
	w.count(name, err)
}

func (w *workload) count(name string, err error) {
	if err == nil {
		w.succeeded[name]++
	}
	w.tolerate(nil, err)
}

// tolerate accepts the errors that random ids cause: missing rows and violated constraints.
func (w *workload) tolerate(_ any, err error) {
	if violation, ok := errors.AsType[*pgconn.PgError](err); ok && violation.Code[:2] == "23" {
		return
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		w.t.Fatal(err)
	}
}

func (w *workload) writes(ctx context.Context, s Store) map[string]func() error {
	user, project, issue := pick(w, w.users.newest()), pick(w, w.projects.newest()), pick(w, w.issues.newest())
	text := fmt.Sprint(pick(w, words), w.random.Uint32())
	errOf := func(_ any, err error) error { return err }
	return map[string]func() error{
		"CreateUser": func() error {
			u := &User{Email: email(w.users.last + 1), Name: text}
			defer func() { w.users.add(u.ID) }()
			return s.CreateUser(ctx, u)
		},
		"CreateProject": func() error {
			p := &Project{Name: text}
			defer func() { w.projects.add(p.ID) }()
			return s.CreateProject(ctx, p)
		},
		"CreateIssue": func() error {
			i := &Issue{ProjectID: project, Title: text}
			defer func() { w.issues.add(i.ID) }()
			return s.CreateIssue(ctx, i)
		},
		"AddComment": func() error {
			c := &Comment{IssueID: issue, AuthorID: user, Body: text}
			defer func() { w.comments.add(c.ID) }()
			return s.AddComment(ctx, c)
		},
		"UpdateUser":    func() error { return s.UpdateUser(ctx, &User{ID: user, Email: email(-user), Name: text}) },
		"SignIn":        func() error { return s.SignIn(ctx, token(user), user) },
		"SignOut":       func() error { return s.SignOut(ctx, token(user)) },
		"RenameProject": func() error { return s.RenameProject(ctx, project, text) },
		"DeleteProject": func() error { return s.DeleteProject(ctx, project) },
		"AddMember":     func() error { return s.AddMember(ctx, project, user) },
		"RemoveMember":  func() error { return s.RemoveMember(ctx, project, user) },
		"Retitle":       func() error { return errOf(s.Retitle(ctx, issue, text)) },
		"SetStatus":     func() error { return errOf(s.SetStatus(ctx, issue, pick(w, []Status{Open, Closed, Closed}))) },
		"Assign":        func() error { return errOf(s.Assign(ctx, issue, pick(w, []*int64{nil, &user, &user}))) },
		"MoveIssue":     func() error { return errOf(s.MoveIssue(ctx, issue, project)) },
		"DeleteIssue":   func() error { return errOf(s.DeleteIssue(ctx, issue)) },
		"DeleteComment": func() error { return errOf(s.DeleteComment(ctx, pick(w, w.comments.newest()))) },
	}
}

func (w *workload) read() {
	ctx, s := w.ctx, w.reader
	w.tolerate(s.Projects(ctx))
	w.tolerate(s.Users(ctx, w.users.watched()))
	w.tolerate(s.Issues(ctx, w.issues.watched()...))
	for _, word := range words {
		w.tolerate(s.Search(ctx, word))
	}
	for _, id := range w.users.watched() {
		w.tolerate(s.User(ctx, id))
		w.tolerate(s.UserByEmail(ctx, email(id)))
		w.tolerate(s.UserByEmail(ctx, email(-id)))
		w.tolerate(s.Session(ctx, token(id)))
		w.tolerate(s.ProjectsOf(ctx, id))
		w.tolerate(s.AssignedTo(ctx, id))
	}
	for _, id := range w.projects.watched() {
		w.tolerate(s.Project(ctx, id))
		w.tolerate(s.Members(ctx, id))
		w.tolerate(s.CountByStatus(ctx, id))
		for _, status := range []Status{"", Open} {
			page, _, err := s.ListIssues(ctx, Filter{ProjectID: id, Status: status, Limit: 10})
			w.tolerate(page, err)
		}
	}
	for _, id := range w.issues.watched() {
		w.tolerate(s.Issue(ctx, id))
		w.tolerate(s.IssueView(ctx, id))
		w.tolerate(s.Comments(ctx, id))
	}
}

func token(user int64) string { return fmt.Sprint("token", user) }

func email(n int64) string { return fmt.Sprintf("user%d@example.com", n) }
