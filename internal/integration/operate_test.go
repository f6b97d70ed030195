package integration

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/observe"
	"github.com/cachegen/cachegen/runtime/runtimetest"
)

func TestFlushEmptiesWhatItNames(t *testing.T) {
	for name, c := range map[string]struct {
		flush func(*runtime.Cache) error
		// reloaded is which of Get(1), Tagged(1), Tagged(2) and ByEmail(2) must be loaded again.
		reloaded [4]bool
	}{
		"namespace": {func(c *runtime.Cache) error { return c.Flush(ctx) }, [4]bool{true, true, true, true}},
		"method":    {func(c *runtime.Cache) error { return c.FlushMethod(ctx, "integration.Rows.Tagged") }, [4]bool{false, true, true, false}},
		"pattern":   {func(c *runtime.Cache) error { return c.FlushMethod(ctx, "integration.Rows.*") }, [4]bool{}},
		"tag name":  {func(c *runtime.Cache) error { return c.FlushTag(ctx, runtime.Tag{Name: "row"}) }, [4]bool{false, true, true, true}},
		"one tag": {
			func(c *runtime.Cache) error { return c.FlushTag(ctx, runtime.Tag{Name: "row", Args: []string{"2"}}) },
			[4]bool{false, false, true, true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 2, newDatabase(1, 2))
			readAll := func() (loaded [4]bool) {
				for i, name := range []string{"Get", "Tagged", "Tagged", "ByEmail"} {
					before := f.db.loads.Load()
					must(readers[name](ctx, f.nodes[0], int64(1+i/2)))
					loaded[i] = f.db.loads.Load() > before
				}
				return loaded
			}
			readAll()
			check(t, c.flush(f.nodes[1].cache))
			if got := readAll(); got != c.reloaded {
				t.Errorf("reloaded %v, want %v", got, c.reloaded)
			}
		})
	}
}

func TestFlushRevokesALoadUnderWay(t *testing.T) {
	f := newFleet(t, 2, newDatabase(1))
	load := f.db.pauseNextRead(t)
	slow := async(func() (*Row, error) { return f.nodes[0].Get(ctx, 1) })
	load.await(t)
	f.db.commit(&Row{ID: 1})
	check(t, f.nodes[1].cache.Flush(ctx))
	load.open()
	await(t, slow)
	get.want(t, f.nodes[0], 1, 2)
}

type recorder struct {
	mu     sync.Mutex
	counts map[observe.Kind]int
	loads  []bool
}

func (r *recorder) Event(_ context.Context, e observe.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts[e.Kind] += e.Count
}

func (r *recorder) Load(ctx context.Context, _ string) (context.Context, func(bool)) {
	return ctx, func(failed bool) { r.loads = append(r.loads, failed) }
}

func TestStatsAndObserverCountTheSame(t *testing.T) {
	observer := &recorder{counts: make(map[observe.Kind]int)}
	f := newFleet(t, 1, newDatabase(1), runtime.WithObserver(observer))
	n := f.nodes[0]
	for _, id := range []int64{1, 1, 1, 2, 2} {
		_, _ = n.Get(ctx, id)
	}
	must(n.Get(runtime.Bypass(ctx), 1))
	f.db.onRead(func(context.Context, []int64) error { time.Sleep(time.Millisecond); return errRollback })
	_, _ = n.Get(ctx, 3)
	check(t, n.Touch(ctx, []int64{1, 2}))

	got := n.stats("Get")
	want := observe.MethodStats{Hits: 3, NullHits: 1, Misses: 3, Bypasses: 1, Loads: 3, LoadErrors: 1, LoadTime: got.LoadTime}
	want.Stores, want.StoredBytes = 2, 42
	want.Reasons[observe.NotStored], want.Reasons[observe.Bypassed] = 3, 1
	if got != want || got.LoadTime < time.Millisecond || n.stats("Touch").Evictions != 2 {
		t.Errorf("counted %+v", n.cache.Stats())
	}
	counts := map[observe.Kind]int{
		observe.Hit: 3, observe.NullHit: 1, observe.Miss: 3, observe.Bypass: 1, observe.Load: 3, observe.LoadError: 1, observe.Eviction: 2,
		observe.Store: 2,
	}
	if !maps.Equal(observer.counts, counts) || !slices.Equal(observer.loads, []bool{false, false, true}) {
		t.Errorf("observed %v and the loads %v", observer.counts, observer.loads)
	}
}

func TestAuditReportsAForgottenEvictionAndNoRace(t *testing.T) {
	t.Parallel()
	found := make(chan observe.Mismatch, 10)
	f := newFleet(t, 2, newDatabase(1, 2, 3), runtime.WithAudit(1, func(m observe.Mismatch) { found <- m }))
	n := f.nodes[0]
	must(n.Many(ctx, span(1, 4)))

	committed := newPause(t)
	f.db.onWrite(committed.hook)
	racing := asyncErr(func() error { return f.nodes[1].Save(ctx, &Row{ID: 1}) })
	committed.await(t)
	get.want(t, n, 1, 1)
	committed.open()
	check(t, await(t, racing))

	f.db.commit(&Row{ID: 2})
	key := f.entryKey(t, "Get", "2")
	must(n.Many(ctx, span(2, 3)))
	if got := await(t, found); got != (observe.Mismatch{Method: "integration.Rows.Many", Key: key}) || len(found) > 0 {
		t.Errorf("reported %+v and %d more", got, len(found))
	}
}

// failures stands in for a test that is expected to fail.
type failures struct {
	testing.TB
	count int
}

func (f *failures) Errorf(string, ...any) { f.count++ }

func TestRuntimetestAudits(t *testing.T) {
	db, failed := newDatabase(1), &failures{TB: t}
	// No write evicts ByToken.
	rows := NewCachedRows(session{database: db}, runtimetest.New(t, runtimetest.Audit(failed, "ByToken")))
	for range 2 {
		version := save(t, rows, 1)
		for range 2 {
			for _, read := range allReaders() {
				read.want(t, rows, 1, version)
			}
		}
	}
	db.commit(&Row{ID: 1})
	if must(rows.Local(ctx, 1)); failed.count != 1 {
		t.Errorf("%d reports, want one", failed.count)
	}
}

func TestRuntimetestAdvances(t *testing.T) {
	db, cache := newDatabase(1), runtimetest.New(t)
	rows := NewCachedRows(session{database: db}, cache)
	for _, name := range []string{"Get", "Local", "Tagged", "Forgiving"} {
		read := allReaders()[name]
		before := must(read(ctx, rows, 1)).Version
		db.commit(&Row{ID: 1})
		if name != "Forgiving" {
			runtimetest.Advance(cache, 59*time.Second)
			read.want(t, rows, 1, before)
		}
		runtimetest.Advance(cache, 8*time.Second)
		read.want(t, rows, 1, before+1)
	}
}
