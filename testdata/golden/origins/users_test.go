package origins

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/cachegen/cachegen/testdata/golden/rig"
)

var (
	ada          = User{ID: 1, Email: "ada@x"}
	errDuplicate = errors.New("duplicate key")
)

// users compares addresses without regard to case, as MySQL does.
type users struct {
	rig.Calls
	rows []User
}

func (o *users) match(emails ...string) (found []User) {
	for _, u := range o.rows {
		if slices.ContainsFunc(emails, func(email string) bool { return strings.EqualFold(email, u.Email) }) {
			found = append(found, u)
		}
	}
	return found
}

func (o *users) Lookup(_ context.Context, email string) (User, bool) {
	o.Note("Lookup")
	found := o.match(email)
	return append(found, User{})[0], found != nil
}

func (o *users) Scan(_ context.Context, email string) (User, error) {
	o.Note("Scan")
	return append(o.match(email), User{})[0], nil
}

func (o *users) Matching(_ context.Context, email string) ([]User, error) {
	o.Note("Matching")
	return o.match(email), nil
}

func (o *users) Listing(_ context.Context, email string) (*Listing, error) {
	o.Note("Listing")
	return &Listing{o.match(email)}, nil
}

func (o *users) ByEmails(_ context.Context, emails []string) ([]User, error) {
	return o.match(emails...), nil
}

func (o *users) One(_ context.Context, email string) (User, error) { return o.match(email)[0], nil }

func (o *users) Several(ctx context.Context, emails []string) ([]User, error) {
	return o.ByEmails(ctx, emails)
}

func (o *users) Find(_ context.Context, id int) (User, error) {
	o.Note("Find", id)
	return User{}, ErrGone
}

func (o *users) Filtered(ctx context.Context, id int) (User, error) { return o.Find(ctx, id) }

func (o *users) IDs(context.Context) ([]int, error) { return []int{ada.ID}, nil }

func (o *users) Add(_ context.Context, u User) error {
	o.rows = append(o.rows, u)
	return nil
}

func (o *users) Create(context.Context, string) (*User, error) { return nil, errDuplicate }

func (o *users) Insert(context.Context, string) (sql.Result, error) { return nil, errDuplicate }

func TestAnEmptyAnswerGoesWhenARowIsAdded(t *testing.T) {
	origin, ctx := new(users), t.Context()
	store := NewCachedUsers(origin, rig.Cache(t))
	expect := func(want []User, loads ...string) {
		t.Helper()
		user, found := store.Lookup(ctx, ada.Email)
		rig.Equal(t, found, want != nil)
		rig.Equal(t, user, append(want, User{})[0])
		rig.Equal(t, rig.Must(store.Scan(ctx, ada.Email)), user)
		rig.Equal(t, rig.Must(store.Matching(ctx, ada.Email)), want)
		rig.Equal(t, rig.Must(store.Listing(ctx, ada.Email)).Users, want)
		origin.Expect(t, loads...)
	}
	expect(nil, "Lookup", "Scan", "Matching", "Listing")
	expect(nil)
	rig.Equal(t, store.Add(ctx, ada), nil)
	expect([]User{ada}, "Lookup", "Scan", "Matching", "Listing")
	// An answer with rows goes only with those rows.
	rig.Equal(t, store.Add(ctx, User{ID: 2, Email: "bob@x"}), nil)
	expect([]User{ada})
}

func TestAFailedWriteReturnsItsErrorThoughItsTargetNeedsAResult(t *testing.T) {
	store := NewCachedUsers(new(users), rig.Cache(t))
	_, err := store.Create(t.Context(), ada.Email)
	rig.Equal(t, err, errDuplicate)
	_, err = store.Insert(t.Context(), ada.Email)
	rig.Equal(t, err, errDuplicate)
}

func TestANotFoundErrorMayBeSetByInit(t *testing.T) {
	origin := new(users)
	store := NewCachedUsers(origin, rig.Cache(t))
	rig.Equal(t, store.RebuildBloomFiltered(t.Context()), nil)
	for range 2 {
		_, err := store.Find(t.Context(), 7)
		rig.Equal(t, errors.Is(err, ErrGone), true)
		_, err = store.Filtered(t.Context(), 8)
		rig.Equal(t, errors.Is(err, ErrGone), true)
	}
	origin.Expect(t, "Find 7")
}

func TestABatchDoesNotTakeAnotherSpellingForAMissingRow(t *testing.T) {
	calls := [][]string{{"Ada@x"}, {"ada@x"}, {"ada@x", "Ada@x"}, {"ADA@X", "nobody"}, {"nobody", "Ada@x", "ada@x"}}
	for _, first := range calls {
		store := NewCachedUsers(&users{rows: []User{ada}}, rig.Cache(t))
		for _, emails := range append([][]string{first}, calls...) {
			if got := rig.Must(store.ByEmails(t.Context(), emails)); !slices.Equal(got, []User{ada}) {
				t.Errorf("after %q, %q gives %v", first, emails, got)
			}
		}
	}
}

func TestABatchGivesARowOnceThoughItsGetterHasItUnderTwoSpellings(t *testing.T) {
	store, emails := NewCachedUsers(&users{rows: []User{ada}}, rig.Cache(t)), []string{"ada@x", "Ada@x"}
	for _, email := range emails {
		rig.Equal(t, rig.Must(store.One(t.Context(), email)), ada)
	}
	rig.Equal(t, rig.Must(store.Several(t.Context(), emails)), []User{ada})
}
