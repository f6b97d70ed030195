package origins

import (
	"context"
	"testing"
	"time"

	"github.com/cachegen/cachegen/runtime/runtimetest"
	"github.com/cachegen/cachegen/testdata/golden/rig"
)

const endless, ending, ended, pending, missing = 0, 1, 2, 3, 4

type offers struct {
	rig.Calls
	rows []Offer
}

func newOffers() *offers {
	soon, past := time.Now().Add(10*time.Minute), time.Now().Add(-time.Minute)
	return &offers{rows: []Offer{
		{ID: endless}, {ID: ending, Ends: &soon}, {ID: ended, Ends: &past}, {ID: pending, Pending: true},
	}}
}

func (o *offers) Get(_ context.Context, id int) (*Offer, error) {
	o.Note(id)
	if id == missing {
		return nil, nil
	}
	return new(o.rows[id]), nil
}

func (o *offers) Many(ctx context.Context, ids []int) (rows []Offer, _ error) {
	for _, id := range ids {
		if offer := rig.Must(o.Get(ctx, id)); offer != nil {
			rows = append(rows, *offer)
		}
	}
	return rows, nil
}

func (o *offers) Existing(ctx context.Context, id int) (*Offer, error) { return o.Get(ctx, id) }

func (o *offers) Visible(ctx context.Context, ids []int) (map[int]bool, error) {
	o.Note("Visible")
	return map[int]bool{ids[0]: isAdmin(ctx)}, nil
}

func (o *offers) Greet(ctx context.Context, asks string) (string, error) {
	return o.Note(ctx.Value(contextKey(asks))), nil
}

func (o *offers) Trusted(ctx context.Context, asks string) (string, error) { return o.Greet(ctx, asks) }

func TestUntilAndUnless(t *testing.T) {
	all := []int{endless, ending, ended, pending, missing}
	for name, read := range map[string]func(*CachedOffers){
		"batch": func(store *CachedOffers) { rig.Must(store.Many(t.Context(), all)) },
		"get": func(store *CachedOffers) {
			for _, id := range all {
				rig.Must(store.Get(t.Context(), id))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			origin, cache := newOffers(), runtimetest.New(t)
			store := NewCachedOffers(origin, cache)
			read(store)
			origin.Expect(t, "0", "1", "2", "3", "4")
			read(store)
			origin.Expect(t, "2", "3")
			// Neither stale= nor local= serves an entry past its time. The null entry has expired too.
			runtimetest.Advance(cache, 11*time.Minute)
			read(store)
			origin.Expect(t, "1", "2", "3", "4")
		})
	}
}

func TestOnlyIgnoredContextValuesAreCachedAcross(t *testing.T) {
	store := NewCachedOffers(newOffers(), rig.Cache(t))
	for _, name := range []string{"ada", "bob"} {
		ctx := context.WithValue(t.Context(), contextKey("request"), name)
		ctx = context.WithValue(ctx, contextKey("viewer"), name)
		rig.Equal(t, rig.Must(store.Greet(ctx, "request")), "ada")
		rig.Equal(t, rig.Must(store.Trusted(ctx, "viewer")), "ada")
	}
	for _, name := range []string{"ada", "bob"} {
		ctx := context.WithValue(t.Context(), contextKey("viewer"), name)
		rig.Equal(t, rig.Must(store.Greet(ctx, "viewer")), name)
	}
}

func TestUnlessHoldsForAMissingRowThoughUntilPanicsOnIt(t *testing.T) {
	origin := newOffers()
	store := NewCachedOffers(origin, rig.Cache(t))
	for range 2 {
		rig.Must(store.Existing(t.Context(), ending))
		rig.Must(store.Existing(t.Context(), missing))
	}
	origin.Expect(t, "1", "4", "4")
}

func TestTheConditionOfABatchVouchesForWhatItReads(t *testing.T) {
	origin := newOffers()
	store := NewCachedOffers(origin, rig.Cache(t))
	for _, name := range []string{"ada", "admin", "bob"} {
		ctx := context.WithValue(t.Context(), contextKey("viewer"), name)
		rig.Equal(t, rig.Must(store.Visible(ctx, []int{1}))[1], name == "admin")
	}
	origin.Expect(t, "Visible", "Visible")
}
