package tracker

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"testing"

	"github.com/cachegen/cachegen/examples/internal/pgtest"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/runtimetest"
)

// These are the tests that any repository has. None reads anything twice, or knows of the cache. The
// audit makes them find wrong evictions too, as the command in ./mutants shows.

var audited = flag.Bool("audit", true, "run the CRUD tests under the audit")

// wrap is replaced by the command in ./mutants.
var wrap = func(origin Store, cache *runtime.Cache) Store { return NewCachedStore(origin, cache) }

func openStore(t *testing.T) (context.Context, Store) {
	db, _ := pgtest.Open(t)
	var options []runtime.Option
	if *audited {
		options = append(options, runtimetest.Audit(t))
	}
	return WithTenant(t.Context(), "acme"), wrap(NewPostgres(db), runtimetest.New(t, options...))
}

func newUser(ctx context.Context, s Store, name string) *User {
	u := &User{Email: name + "@example.com", Name: name}
	check(s.CreateUser(ctx, u))
	return u
}

func newProject(ctx context.Context, s Store, name string) *Project {
	p := &Project{Name: name}
	check(s.CreateProject(ctx, p))
	return p
}

func newIssue(ctx context.Context, s Store, p *Project, title string) *Issue {
	i := &Issue{ProjectID: p.ID, Title: title}
	check(s.CreateIssue(ctx, i))
	return i
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func isMissing[T any](_ T, err error) bool { return errors.Is(err, sql.ErrNoRows) }

func TestCRUDUsers(t *testing.T) {
	ctx, s := openStore(t)
	ada, bob := newUser(ctx, s, "ada"), newUser(ctx, s, "bob")
	equal(t, must(s.User(ctx, ada.ID)).Name, "ada")

	check(s.UpdateUser(ctx, &User{ID: bob.ID, Email: "robert@example.com", Name: "robert"}))
	equal(t, must(s.UserByEmail(ctx, "robert@example.com")).ID, bob.ID)
}

func TestCRUDSessions(t *testing.T) {
	ctx, s := openStore(t)
	ada := newUser(ctx, s, "ada")
	check(s.SignIn(ctx, "laptop", ada.ID))
	check(s.SignIn(ctx, "phone", ada.ID))
	check(s.UpdateUser(ctx, &User{ID: ada.ID, Email: ada.Email, Name: "Ada L."}))
	equal(t, must(s.Session(ctx, "laptop")).Name, "Ada L.")

	check(s.SignOut(ctx, "phone"))
	equal(t, isMissing(s.Session(ctx, "phone")), true)
}

func TestCRUDProjectsAndMembers(t *testing.T) {
	ctx, s := openStore(t)
	ada, bob := newUser(ctx, s, "ada"), newUser(ctx, s, "bob")
	rocket, rover := newProject(ctx, s, "Rocket"), newProject(ctx, s, "Rover")
	check(s.AddMember(ctx, rocket.ID, ada.ID))
	check(s.AddMember(ctx, rocket.ID, bob.ID))
	check(s.AddMember(ctx, rover.ID, ada.ID))
	check(s.UpdateUser(ctx, &User{ID: ada.ID, Email: ada.Email, Name: "Ada L."}))
	check(s.RemoveMember(ctx, rocket.ID, bob.ID))
	equal(t, len(must(s.Members(ctx, rocket.ID))), 1)

	check(s.RenameProject(ctx, rocket.ID, "Saturn"))
	equal(t, must(s.Project(ctx, rocket.ID)).Name, "Saturn")

	check(s.DeleteProject(ctx, rover.ID))
	equal(t, len(must(s.ProjectsOf(ctx, ada.ID))), 1)
}

func TestCRUDIssues(t *testing.T) {
	ctx, s := openStore(t)
	ada, bob := newUser(ctx, s, "ada"), newUser(ctx, s, "bob")
	rocket, rover := newProject(ctx, s, "Rocket"), newProject(ctx, s, "Rover")
	leak, rust := newIssue(ctx, s, rocket, "Fuel leak"), newIssue(ctx, s, rocket, "Rust")
	flat := newIssue(ctx, s, rover, "Flat tyre")

	must(s.Assign(ctx, rust.ID, &bob.ID))
	equal(t, *must(s.Assign(ctx, rust.ID, &ada.ID)).AssigneeID, ada.ID)
	equal(t, must(s.Retitle(ctx, rust.ID, "Rust on the fins")).Title, "Rust on the fins")
	equal(t, must(s.SetStatus(ctx, rust.ID, Closed)).Status, Closed)
	equal(t, must(s.MoveIssue(ctx, flat.ID, rocket.ID)), rover.ID)

	check(s.RenameProject(ctx, rocket.ID, "Saturn"))
	check(s.UpdateUser(ctx, &User{ID: ada.ID, Email: ada.Email, Name: "Ada L."}))
	view := must(s.IssueView(ctx, rust.ID))
	equal(t, view.Project+", "+*view.Assignee, "Saturn, Ada L.")

	must(s.DeleteIssue(ctx, rust.ID))
	page, total, err := s.ListIssues(ctx, Filter{ProjectID: rocket.ID, Limit: 1})
	check(err)
	equal(t, page[0].ID, leak.ID)
	equal(t, total, 2)
}

func TestCRUDComments(t *testing.T) {
	ctx, s := openStore(t)
	ada, rocket := newUser(ctx, s, "ada"), newProject(ctx, s, "Rocket")
	leak, rust := newIssue(ctx, s, rocket, "Fuel leak"), newIssue(ctx, s, rocket, "Rust")
	var comments []*Comment
	for _, issue := range []*Issue{leak, rust, rust} {
		comments = append(comments, &Comment{IssueID: issue.ID, AuthorID: ada.ID, Body: "On it"})
		check(s.AddComment(ctx, comments[len(comments)-1]))
	}
	equal(t, must(s.DeleteComment(ctx, comments[2].ID)), rust.ID)
	check(s.UpdateUser(ctx, &User{ID: ada.ID, Email: ada.Email, Name: "Ada L."}))
	equal(t, must(s.Comments(ctx, rust.ID))[0].Author, "Ada L.")

	must(s.DeleteIssue(ctx, rust.ID))
	check(s.DeleteProject(ctx, rocket.ID))
	equal(t, isMissing(s.Issue(ctx, leak.ID)), true)
}
