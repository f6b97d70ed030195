package integration

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

var screened = byID(Rows.Screened)

// awaitFilter asks for missing ids until one is refused.
func awaitFilter(t *testing.T, n node) {
	t.Helper()
	before := n.stats("Screened").BloomRefusals
	eventually(t, "the filter", func() bool {
		_, err := n.Screened(ctx, 1e9+rand.Int64N(1e9))
		wantError(t, err, ErrMissing)
		return n.stats("Screened").BloomRefusals > before
	})
}

// onListing runs do when the ids have been listed, before the filter is built from them.
func (db *database) onListing(do func() error) {
	db.onRead(func(_ context.Context, ids []int64) error {
		if len(ids) > 0 {
			return nil
		}
		return do()
	})
}

func TestFilterIsBuiltOnceAndARefusedIDLeavesNothing(t *testing.T) {
	f := newFleet(t, 4, newDatabase(1, 2, 3))
	var listings atomic.Int64
	// The listing lasts until every node has missed the filter a few times.
	f.db.onListing(func() error {
		listings.Add(1)
		for _, n := range f.nodes {
			eventually(t, "a few misses", func() bool { return n.stats("Screened").Misses >= 3 })
		}
		return nil
	})
	var nodes sync.WaitGroup
	for _, n := range f.nodes {
		nodes.Go(func() { awaitFilter(t, n) })
	}
	nodes.Wait()
	keys, loads := len(f.keys("*")), f.db.loads.Load()
	for _, id := range span(100, 200) {
		_, err := f.nodes[0].Screened(ctx, id)
		wantError(t, err, ErrMissing)
	}
	f.wantLoads(t, loads)
	if listings.Load() != 1 || len(f.keys("*")) != keys {
		t.Errorf("%d listings, and %d new keys", listings.Load(), len(f.keys("*"))-keys)
	}
	screened.want(t, f.nodes[0], 2, 2)
}

func TestFilterAdmitsARowWrittenDuringItsBuild(t *testing.T) {
	for name, mishap := range map[string]func(fleet){
		"undisturbed":           func(fleet) {},
		"its key is lost":       func(f fleet) { f.redis.Del(ctx, f.keys("*~next")...) },
		"the cache is flushed":  func(f fleet) { check(t, f.nodes[1].cache.Flush(ctx)) },
		"its method is flushed": func(f fleet) { check(t, f.nodes[1].cache.FlushMethod(ctx, "integration.Rows.Screened")) },
		"Redis is flushed":      func(f fleet) { f.redis.FlushAll(ctx) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 2, newDatabase(1))
			awaitFilter(t, f.nodes[0])
			listed := newPause(t)
			f.db.onListing(func() error { return listed.hook(ctx, nil) })
			built := asyncErr(func() error { return f.nodes[0].RebuildBloomScreened(ctx) })
			listed.await(t)
			mishap(f)
			version := save(t, f.nodes[1], 2)
			listed.open()
			if err := await(t, built); (err == nil) != (name == "undisturbed") {
				t.Errorf("the build returned %v", err)
			}
			screened.want(t, f.nodes[0], 2, version)
			screened.want(t, f.nodes[0], 1, 1)
		})
	}
}

func TestFilterPicksUpChangesMadeElsewhereOnDemandAndWhenDue(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1))
	n := f.nodes[0]
	awaitFilter(t, n)
	f.db.commit(&Row{ID: 2})
	f.db.remove(1)
	check(t, n.RebuildBloomScreened(ctx))
	screened.want(t, n, 2, 2)
	loads := f.db.loads.Load()
	_, err := n.Screened(ctx, 1)
	wantError(t, err, ErrMissing)
	f.wantLoads(t, loads)

	f.db.commit(&Row{ID: 3})
	check(t, f.redis.PExpire(ctx, f.keys("*~bloom")[0], 59*time.Minute).Err()) // as it is after an hour
	eventually(t, "the rebuild", func() bool { _, err := n.Screened(ctx, 3); return err == nil })
}

func TestFailedListingLeavesNoFilter(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1))
	f.db.onListing(func() error { return errRollback })
	wantError(t, f.nodes[0].RebuildBloomScreened(ctx), errRollback)
	if keys := f.keys("*"); len(keys) > 0 {
		t.Errorf("Redis has %q", keys)
	}
}

func TestFilterAdmitsARowWrittenDuringAnOutage(t *testing.T) {
	f, proxy := partitionable(t, newDatabase(1))
	cutOff, other := f.nodes[0], f.nodes[1]
	awaitFilter(t, other)
	proxy.SetSilent(true)
	version := save(t, cutOff, 2)
	screened.want(t, cutOff, 2, version)
	proxy.SetSilent(false)
	eventually(t, "the replay", cutOff.caughtUp)
	screened.want(t, other, 2, version)
}

func TestFilterOfAMillionRows(t *testing.T) {
	const rows, probes, fpp = 1_000_000, 100_000, 0.03
	db := newDatabase()
	for _, id := range span(1, rows) {
		db.rows[id] = Row{ID: id}
	}
	f := fleetAt(t, redistest.Start(t).Addr, 2, db, runtime.WithLockTTL(patience))

	var stop atomic.Bool
	var inserted atomic.Int64
	inserts := asyncErr(func() error {
		for id := int64(rows + 1); !stop.Load(); id++ {
			err := f.nodes[1].Save(ctx, &Row{ID: id})
			if _, readErr := f.nodes[1].ScreenedMillion(ctx, id); errors.Join(err, readErr) != nil {
				return errors.Join(err, readErr)
			}
			inserted.Add(1)
			time.Sleep(time.Millisecond)
		}
		return nil
	})
	redistest.Eventually(t, 6*patience, "the filter", func() bool { return len(f.keys("*ScreenedMillion*~bloom")) == 1 })

	var callers sync.WaitGroup
	for caller := range uint64(50) {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(caller, 1))
			for range probes / 50 {
				if _, err := f.nodes[0].ScreenedMillion(ctx, 1e9+random.Int64N(1e15)); !errors.Is(err, ErrMissing) {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
	stop.Store(true)
	check(t, await(t, inserts))
	share := float64(f.nodes[0].stats("ScreenedMillion").Loads) / probes
	t.Logf("%.2f%% reached the origin, beside %d inserts", 100*share, inserted.Load())
	if share > 1.2*fpp {
		t.Errorf("%.2f%% of the missing ids reached the origin", 100*share)
	}

	f.redis.Del(ctx, f.keys("*ScreenedMillion~??????:*")...)
	for _, id := range span(rows-1000, 1000+int(inserted.Load())) {
		must(f.nodes[0].ScreenedMillion(ctx, id))
	}
}
