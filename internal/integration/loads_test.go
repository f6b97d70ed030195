package integration

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachegen/cachegen/runtime"
)

var errDatabase = errors.New("the database failed")

// blockReads holds every load that the filter accepts, until the returned function is called.
func (db *database) blockReads(t *testing.T, filter func(id int64) bool) (release func()) {
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	db.onRead(func(_ context.Context, ids []int64) error {
		if filter(ids[0]) {
			<-released
		}
		return nil
	})
	return release
}

// stampede starts callers of Get(1) on each node in turn.
func (f fleet) stampede(callers int) (results []<-chan result[*Row]) {
	for i := range callers {
		results = append(results, async(func() (*Row, error) { return f.nodes[i%len(f.nodes)].Get(ctx, 1) }))
	}
	return results
}

func TestWritesToOtherRowsDoNotSpoilALoad(t *testing.T) {
	for _, name := range []string{"ByEmail", "ByID", "Page"} { // their tags come from the result
		t.Run(name, func(t *testing.T) {
			f, read := newFleet(t, 2, newDatabase(1, 2)), readers[name]
			f.db.onRead(func(context.Context, []int64) error {
				for id := int64(100); id < 120; id++ {
					save(t, f.nodes[id%2], id)
				}
				return nil
			})
			read.want(t, f.nodes[0], 1, 1)
			f.wantLoads(t, 1)
			read.want(t, f.nodes[1], 1, 1)
			f.wantLoads(t, 1)
		})
	}
}

func TestNoCallerLoadsTwice(t *testing.T) {
	f, read := newFleet(t, 2, newDatabase(1)), readers["ByEmail"]
	f.db.onRead(func(context.Context, []int64) error {
		save(t, f.nodes[1], 1)
		return nil
	})
	read.want(t, f.nodes[0], 1, 1)
	f.wantLoads(t, 1)
	f.db.onRead(nil)
	read.want(t, f.nodes[0], 1, 2)
}

func TestHungLoadIsOvertaken(t *testing.T) {
	const maxWait = time.Second
	for name, at := range map[string]int{"in its own process": 0, "in another": 1} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 2, newDatabase(1), runtime.WithMaxWait(maxWait))
			hung := f.db.pauseNextRead(t)
			async(func() (*Row, error) { return f.nodes[0].Get(ctx, 1) })
			hung.await(t)

			// No one caller stays for WithMaxWait: it is the load's age that counts.
			eventually(t, "a read to succeed", func() bool {
				impatient, cancel := context.WithTimeout(ctx, maxWait/2)
				defer cancel()
				_, err := f.nodes[at].Get(impatient, 1)
				return err == nil
			})
			loads := f.db.loads.Load()
			for _, n := range f.nodes {
				get.want(t, n, 1, 1)
			}
			f.wantLoads(t, loads)
		})
	}
}

func TestOvertakerIsFencedToo(t *testing.T) {
	f := newFleet(t, 2, newDatabase(1), runtime.WithMaxWait(50*time.Millisecond))
	hung := f.db.pauseNextRead(t)
	async(func() (*Row, error) { return f.nodes[0].Get(ctx, 1) })
	hung.await(t)
	overtaking := f.db.pauseNextRead(t)
	overtaker := async(func() (*Row, error) { return f.nodes[1].Get(ctx, 1) })
	overtaking.await(t)

	version := save(t, f.nodes[0], 1)
	overtaking.open()
	check(t, await(t, overtaker).err)
	for _, n := range f.nodes {
		get.want(t, n, 1, version)
	}
}

func TestSlowOriginGetsNoStampede(t *testing.T) {
	const maxWait, callers = 100 * time.Millisecond, 200
	f := newFleet(t, 2, newDatabase(1), runtime.WithMaxWait(maxWait))
	release := f.db.blockReads(t, func(int64) bool { return true })
	began := time.Now()
	results := f.stampede(callers)
	f.awaitMisses(t, "Get", callers)
	time.Sleep(8 * maxWait) // the origin's slowness
	release()
	for _, done := range results {
		check(t, await(t, done).err)
	}

	loads := f.db.loads.Load()
	if most := 1 + int64(time.Since(began)/maxWait); loads > most {
		t.Errorf("%d loads, want at most %d: one for each WithMaxWait", loads, most)
	}
	get.want(t, f.nodes[1], 1, 1)
	f.wantLoads(t, loads)
}

func TestFailingOriginGetsNoStampede(t *testing.T) {
	const callers = 200
	f := newFleet(t, 2, newDatabase(1))
	first := newPause(t)
	f.db.onRead(func(ctx context.Context, ids []int64) error { return errors.Join(first.hook(ctx, ids), errDatabase) })
	results := f.stampede(callers)
	f.awaitMisses(t, "Get", callers)
	first.open()
	for _, done := range results {
		wantError(t, await(t, done).err, errDatabase)
	}
	// Callers who came after the first load had begun share the next one in their process.
	if loads := f.db.loads.Load(); loads > 2*int64(len(f.nodes)) {
		t.Errorf("%d loads for %d callers", loads, callers)
	}
	f.db.onRead(nil)
	get.want(t, f.nodes[0], 1, 1)
}

func TestKeyThatIsWrittenFasterThanItLoads(t *testing.T) {
	const evictions, callers = 20, 100
	f := newFleet(t, 4, newDatabase(1))
	f.db.onRead(func(context.Context, []int64) error {
		time.Sleep(25 * time.Millisecond)
		return nil
	})
	var crowd sync.WaitGroup
	var written atomic.Bool
	for i := range callers {
		crowd.Go(func() {
			for !written.Load() && !t.Failed() {
				if _, err := f.nodes[i%len(f.nodes)].Get(ctx, 1); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for range evictions {
		time.Sleep(20 * time.Millisecond)
		save(t, f.nodes[0], 1)
	}
	written.Store(true)
	crowd.Wait()
	if loads, most := f.db.loads.Load(), int64(len(f.nodes)*(evictions+1)); loads > most {
		t.Errorf("%d evictions caused %d loads, want at most %d", evictions, loads, most)
	}
}

func TestOriginThatCallsAnotherWrapperDoesNotDeadlock(t *testing.T) {
	const maxLoads = 8
	f := newFleet(t, 1, newDatabase(span(1, maxLoads)...),
		runtime.WithMaxLoads(maxLoads), runtime.WithMaxWait(time.Hour))
	n := f.nodes[0]
	inner := NewCachedRows(session{database: newDatabase(span(1, maxLoads)...)}, n.cache)
	var loading sync.WaitGroup
	loading.Add(maxLoads)
	f.db.onRead(func(_ context.Context, ids []int64) error {
		loading.Done()
		loading.Wait()
		_, err := inner.Tagged(ctx, ids[0]) // not the load's context, under which it would skip the cache
		return err
	})
	var results []<-chan result[*Row]
	for _, id := range span(1, maxLoads) {
		results = append(results, async(func() (*Row, error) { return n.Get(ctx, id) }))
	}
	for _, done := range results {
		check(t, await(t, done).err)
	}
}

func TestSlowMethodStarvesNoOther(t *testing.T) {
	const maxLoads, slowMisses, otherID = 8, 20, 100
	f := newFleet(t, 1, newDatabase(otherID), runtime.WithMaxLoads(maxLoads), runtime.WithMaxWait(time.Hour))
	n := f.nodes[0]
	f.db.blockReads(t, func(id int64) bool { return id != otherID })
	for _, id := range span(1, slowMisses) {
		async(func() (*Row, error) { return n.Get(ctx, id) })
	}
	f.awaitMisses(t, "Get", slowMisses)
	eventually(t, "the limit to be reached", func() bool { return f.db.loads.Load() >= maxLoads })
	check(t, await(t, async(func() (*Row, error) { return n.Tagged(ctx, otherID) })).err)
	f.wantLoads(t, maxLoads+1)
}

// failingTouch is an origin whose Touch ends with an unknown outcome, so that its evictions are repeated.
type failingTouch struct{ session }

func (failingTouch) Touch(context.Context, []int64) error { return context.DeadlineExceeded }

func TestHugeFailedWriteLeavesOtherEntries(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1))
	n, tagged := f.nodes[0], readers["Tagged"]
	tagged.want(t, n, 1, 1)
	err := NewCachedRows(failingTouch{}, n.cache).Touch(ctx, span(1, 100_001))
	wantError(t, err, context.DeadlineExceeded)

	get.want(t, n, 1, 1)
	eventually(t, "the eviction to be repeated", func() bool {
		get.want(t, n, 1, 1)
		return f.db.loads.Load() > 2 && n.caughtUp()
	})
	// On a slow machine the repeat can hold up the heartbeat, and reads then fall back on the origin.
	eventually(t, "a hit", func() bool {
		tagged.want(t, n, 1, 1)
		return n.stats("Tagged").Hits > 0
	})
	if stats := n.stats("Tagged"); stats.Misses-stats.Fallbacks != 1 {
		t.Errorf("another method's entry was lost: %+v", stats)
	}
}

// documents is an origin of Documents, whose batch always fails.
type documents struct{ batches int }

func (*documents) Title(context.Context, int64) string { return "" }

func (d *documents) Titles(context.Context, []int64) (map[int64]string, error) {
	d.batches++
	return nil, errDatabase
}

func (*documents) Fields(_ context.Context, id int64) (map[string]any, error) {
	fields := make(map[string]any)
	for i := range 50 {
		fields[fmt.Sprint(i)] = map[string]any{"n": id}
	}
	return fields, nil
}

func TestBatchCallsAFailingOriginOnce(t *testing.T) {
	origin := &documents{}
	_, err := NewCachedDocuments(origin, newFleet(t, 1, nil).nodes[0].cache).Titles(ctx, span(1, 3))
	wantError(t, err, errDatabase)
	if origin.batches != 1 {
		t.Errorf("the origin was called %d times", origin.batches)
	}
}

func TestLocalTierStaysNearItsSetting(t *testing.T) {
	const setting = 8 << 20
	cache := newFleet(t, 1, nil, runtime.WithLocalBytes(setting)).nodes[0].cache
	wrapper := NewCachedDocuments(&documents{}, cache)
	localHits := func() uint64 { return cache.Stats().Methods["integration.Documents.Fields"].LocalHits }
	eventually(t, "a local hit", func() bool {
		must(wrapper.Fields(ctx, 0))
		return localHits() > 0
	})

	before := liveHeap()
	for _, id := range span(1, 2000) { // about 40 MiB, if all were kept
		for range 2 {
			must(wrapper.Fields(ctx, id))
		}
	}
	held := liveHeap() - before
	t.Logf("the tier holds %.2f times its setting", float64(held)/setting)
	if held > setting*3/2 || held < setting/8 {
		t.Errorf("the tier holds %d bytes with a setting of %d", held, setting)
	}
}

func liveHeap() int64 {
	var stats goruntime.MemStats
	goruntime.GC()
	goruntime.GC() // empties the pools
	goruntime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
