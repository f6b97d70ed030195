package integration

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// uncommitted is the version of a row inside its transaction.
const uncommitted = -1

// database is a versioned origin in which a test can stop a read between taking its snapshot and returning it.
type database struct {
	mu        sync.Mutex
	rows      map[int64]Row
	deletedAt map[int64]int64
	version   int64

	loads     atomic.Int64
	idsLoaded atomic.Int64
	afterRead atomic.Pointer[hook]
	// afterWrite runs once a write has committed; its error is the write's.
	afterWrite atomic.Pointer[hook]
}

type hook func(ctx context.Context, ids []int64) error

func newDatabase(ids ...int64) *database {
	db := &database{rows: make(map[int64]Row), deletedAt: make(map[int64]int64)}
	for _, id := range ids {
		db.commit(&Row{ID: id})
	}
	return db
}

func emailOf(id int64) string { return fmt.Sprint(id, "@example.com") }

func (db *database) onRead(h hook)  { db.afterRead.Store(&h) }
func (db *database) onWrite(h hook) { db.afterWrite.Store(&h) }

func run(ctx context.Context, h *atomic.Pointer[hook], ids ...int64) error {
	if h := h.Load(); h != nil && *h != nil {
		return (*h)(ctx, ids)
	}
	return nil
}

// commit stores the rows at once, and sets their versions.
func (db *database) commit(rows ...*Row) {
	db.mu.Lock()
	defer db.mu.Unlock()
	for _, r := range rows {
		db.version++
		r.Email, r.Version = emailOf(r.ID), db.version
		db.rows[r.ID] = *r
	}
}

func (db *database) remove(id int64) (version int64) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.version++
	delete(db.rows, id)
	db.deletedAt[id] = db.version
	return db.version
}

// session is a connection to the database, and implements Rows.
type session struct {
	*database
	// written is nil outside a transaction.
	written *[]*Row
}

func (s session) read(ctx context.Context, ids ...int64) ([]*Row, error) {
	s.loads.Add(1)
	s.idsLoaded.Add(int64(len(ids)))
	var rows []*Row
	s.mu.Lock()
	for _, id := range ids {
		r, found := s.rows[id]
		for i := 0; s.written != nil && i < len(*s.written); i++ {
			if w := (*s.written)[i]; w.ID == id {
				r, found = *w, true
			}
		}
		if found {
			r.Labels = slices.Clone(r.Labels)
			rows = append(rows, &r)
		}
	}
	s.mu.Unlock()
	if err := run(ctx, &s.afterRead, ids...); err != nil {
		return nil, err
	}
	return rows, nil
}

func (s session) Get(ctx context.Context, id int64) (*Row, error) {
	rows, err := s.read(ctx, id)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, ErrMissing
	}
	return rows[0], nil
}

func (s session) ByEmail(ctx context.Context, email string) (*Row, error) {
	name, _, _ := strings.Cut(email, "@")
	id, _ := strconv.ParseInt(name, 10, 64)
	return s.Get(ctx, id)
}

func (s session) Tagged(ctx context.Context, id int64) (*Row, error)          { return s.Get(ctx, id) }
func (s session) Grouped(ctx context.Context, id int64) (*Row, error)         { return s.Get(ctx, id) }
func (s session) Forever(ctx context.Context, id int64) (*Row, error)         { return s.Get(ctx, id) }
func (s session) Stale(ctx context.Context, id int64) (*Row, error)           { return s.Get(ctx, id) }
func (s session) Forgiving(ctx context.Context, id int64) (*Row, error)       { return s.Get(ctx, id) }
func (s session) Local(ctx context.Context, id int64) (*Row, error)           { return s.Get(ctx, id) }
func (s session) Screened(ctx context.Context, id int64) (*Row, error)        { return s.Get(ctx, id) }
func (s session) ScreenedMillion(ctx context.Context, id int64) (*Row, error) { return s.Get(ctx, id) }
func (s session) StaleByEmail(ctx context.Context, e string) (*Row, error)    { return s.ByEmail(ctx, e) }
func (s session) Brief(ctx context.Context, e string) (*Row, error)           { return s.ByEmail(ctx, e) }
func (s session) ByToken(ctx context.Context, t string) (*Row, error)         { return s.ByEmail(ctx, t) }

// Many answers in an order of its own, as a database does.
func (s session) Many(ctx context.Context, ids []int64) ([]*Row, error) {
	rows, err := s.read(ctx, ids...)
	slices.Reverse(rows)
	return rows, err
}

func (s session) ManyStale(ctx context.Context, ids []int64) ([]*Row, error) { return s.Many(ctx, ids) }
func (s session) ManyLocal(ctx context.Context, ids []int64) ([]*Row, error) { return s.Many(ctx, ids) }

func (s session) ByID(ctx context.Context, label string, ids ...int64) (map[int64]Row, error) {
	rows, err := s.read(ctx, ids...)
	byID := make(map[int64]Row)
	for _, r := range rows {
		r.Labels = []string{label}
		byID[r.ID] = *r
	}
	return byID, err
}

func (s session) Page(ctx context.Context, first int64) ([]Row, error) {
	rows, err := s.read(ctx, span(first, PageSize)...)
	var page []Row
	for _, r := range rows {
		page = append(page, *r)
	}
	return page, err
}

// IDs calls the read hook with no ids.
func (s session) IDs(ctx context.Context) ([]int64, error) {
	s.mu.Lock()
	ids := slices.Collect(maps.Keys(s.rows))
	s.mu.Unlock()
	return ids, run(ctx, &s.afterRead)
}

func (s session) Save(ctx context.Context, r *Row) error {
	if r.ID == 0 {
		s.mu.Lock()
		r.ID = int64(len(s.rows)) + 1
		s.mu.Unlock()
	}
	if s.written != nil {
		r.Version = uncommitted
		*s.written = append(*s.written, r)
		return nil
	}
	s.commit(r)
	return run(ctx, &s.afterWrite, r.ID)
}

func (s session) Put(ctx context.Context, r *Row) error { return s.Save(ctx, r) }

type deletedAtKey struct{}

// Delete tells its version to a *int64 in the context.
func (s session) Delete(ctx context.Context, id int64) error {
	version := s.remove(id)
	if out, ok := ctx.Value(deletedAtKey{}).(*int64); ok {
		*out = version
	}
	return run(ctx, &s.afterWrite, id)
}

func (s session) Touch(context.Context, []int64) error { return nil }

func (s session) Locked(ctx context.Context, _ int64, work func(context.Context) error) error {
	return work(ctx)
}

func (s session) LockedBriefly(ctx context.Context, _ int64, work func(context.Context) error) error {
	return work(ctx)
}

func (s session) Transfer(ctx context.Context, _, _ int64, work func(context.Context) error) error {
	return work(ctx)
}

func (s session) InTx(ctx context.Context, body func(Rows) error) error {
	if s.written != nil {
		return body(s)
	}
	var written []*Row
	if err := body(session{s.database, &written}); err != nil {
		return err
	}
	s.commit(written...)
	return run(ctx, &s.afterWrite)
}

func (s session) LockedTx(ctx context.Context, _ int64, body func(Rows) error) error {
	return s.InTx(ctx, body)
}

func span(first int64, count int) []int64 {
	ids := make([]int64, count)
	for i := range ids {
		ids[i] = first + int64(i)
	}
	return ids
}
