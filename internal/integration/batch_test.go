package integration

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

func idsOf(rows []*Row) (ids []int64) {
	for _, r := range rows {
		ids = append(ids, r.ID)
	}
	return ids
}

func TestBatchAsksOnlyForWhatIsMissing(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1, 2, 3))
	n := f.nodes[0]
	get.want(t, n, 2, 2)
	var asked [][]int64
	f.db.onRead(func(_ context.Context, ids []int64) error { asked = append(asked, ids); return nil })

	for range 2 {
		if got := idsOf(must(n.Many(ctx, []int64{3, 9, 2, 3, 1}))); !slices.Equal(got, []int64{3, 2, 1}) {
			t.Errorf("got the rows %v", got)
		}
	}
	get.want(t, n, 3, 3)
	if rows := must(n.Many(ctx, nil)); len(rows) != 0 {
		t.Errorf("no ids gave %v", rows)
	}
	if !slices.EqualFunc(asked, [][]int64{{3, 9, 1}}, slices.Equal) {
		t.Errorf("the origin was asked for %v", asked)
	}

	// The getter does not trust what a batch left out, and the batch trusts the getter's not-found.
	_, err := n.Get(ctx, 9)
	wantError(t, err, ErrMissing)
	must(n.Many(ctx, []int64{9}))
	if len(asked) != 2 {
		t.Errorf("the origin was asked for %v", asked)
	}
}

func TestBatchKeepsFixedArgumentsApart(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1, 2))
	for _, label := range []string{"a", "b", "a"} {
		if got := must(f.nodes[0].ByID(ctx, label, 1, 2, 2, 7)); len(got) != 2 || got[2].Labels[0] != label {
			t.Errorf("label %s gave %v", label, got)
		}
	}
	f.wantLoads(t, 2)
}

// strangeRows answers a batch with a row that was not asked for.
type strangeRows struct{ session }

func (s strangeRows) Many(ctx context.Context, ids []int64) ([]*Row, error) {
	return s.read(ctx, append(slices.Clone(ids), 3)...)
}

func TestBatchThatCannotBeSplitIsTheOriginsOwnAnswer(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1, 2, 3))
	rows := NewCachedRows(strangeRows{session{database: f.db}}, f.nodes[0].cache)
	if got := idsOf(must(rows.Many(ctx, []int64{1, 2}))); !slices.Equal(got, []int64{1, 2, 3}) {
		t.Errorf("got the rows %v", got)
	}
	if keys := f.keys("*"); len(keys) > 0 {
		t.Errorf("Redis has %q", keys)
	}
}

func TestBatchOfAHundredThousand(t *testing.T) {
	ids := span(1, 100_000)
	f := fleetAt(t, redistest.Start(t).Addr, 1, newDatabase(ids...), runtime.WithLockTTL(6*patience))
	for range 2 {
		if got := idsOf(must(f.nodes[0].Many(ctx, ids))); !slices.Equal(got, ids) {
			t.Fatalf("got %d rows", len(got))
		}
	}
	f.wantLoads(t, 1)
}

// Each process holds the lock of one id and wants the other's.
func TestCrossedBatchesDoNotDeadlock(t *testing.T) {
	f := newFleet(t, 2, newDatabase(1, 2, 3), runtime.WithMaxWait(10*patience))
	load := f.db.pauseNextRead(t)
	first := async(func() ([]*Row, error) { return f.nodes[0].Many(ctx, []int64{1}) })
	load.await(t)
	second := async(func() ([]*Row, error) { return f.nodes[1].Many(ctx, []int64{1, 2}) })
	eventually(t, "the second batch to load its own id", func() bool { return f.db.loads.Load() == 2 })
	check(t, await(t, async(func() ([]*Row, error) { return f.nodes[0].Many(ctx, []int64{2, 3}) })).err)
	load.open()
	check(t, await(t, first).err)
	if got := idsOf(await(t, second).value); !slices.Equal(got, []int64{1, 2}) {
		t.Errorf("got the rows %v", got)
	}
}

func TestOverlappingBatchesLoadEachIDOnce(t *testing.T) {
	const rows = 600
	f := newFleet(t, 4, newDatabase(span(1, rows)...))
	var callers sync.WaitGroup
	for i := range 20 {
		ids := span(1+int64(i%5)*100, 200)
		if i%2 == 0 {
			slices.Reverse(ids)
		}
		callers.Go(func() {
			if got := idsOf(must(f.nodes[i%4].Many(ctx, ids))); !slices.Equal(got, ids) {
				t.Errorf("got the rows %v", got)
			}
		})
	}
	callers.Wait()
	if got := f.db.idsLoaded.Load(); got != rows {
		t.Errorf("%d ids were loaded, want %d", got, rows)
	}
}
