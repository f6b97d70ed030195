package integration

import (
	"context"
	"errors"
	"testing"
	"time"
)

var stale, forgiving = readers["Stale"], readers["Forgiving"]

// staleFleet has cached version 1 of row 1 for longer than its ttl, while the database has version 2.
func staleFleet(t *testing.T, size int, read reader) fleet {
	f := newFleet(t, size, newDatabase(1))
	read.want(t, f.nodes[0], 1, 1)
	f.db.commit(&Row{ID: 1})
	time.Sleep(120 * time.Millisecond)
	return f
}

func TestOneCallerInTheFleetRefreshesWhileAllGetHits(t *testing.T) {
	for _, name := range []string{"Stale", "ManyStale"} {
		t.Run(name, func(t *testing.T) {
			read := readers[name]
			f := staleFleet(t, 8, read)
			refresh := f.db.pauseNextRead(t)
			for range 20 {
				for _, n := range f.nodes {
					read.want(t, n, 1, 1)
				}
				time.Sleep(5 * time.Millisecond)
			}
			refresh.await(t)
			f.wantLoads(t, 2)
			refresh.open()
			eventually(t, "the refreshed row", func() bool { return must(read(ctx, f.nodes[7], 1)).Version == 2 })
		})
	}
}

func TestRefreshOutlivesItsCallerAndIsFenced(t *testing.T) {
	f := staleFleet(t, 2, stale)
	refresh, refreshErr := newPause(t), make(chan error, 1)
	f.db.onRead(func(ctx context.Context, _ []int64) error {
		if !refresh.used.Load() {
			_ = refresh.hook(ctx, nil)
			refreshErr <- ctx.Err()
		}
		return nil
	})
	brief, cancel := context.WithCancel(ctx)
	must(f.nodes[0].Stale(brief, 1))
	cancel()
	refresh.await(t)

	version := save(t, f.nodes[1], 1)
	stale.want(t, f.nodes[1], 1, version)
	refresh.open()
	check(t, await(t, refreshErr))
	eventually(t, "the refresh to end", func() bool { return len(f.keys("*~refresh:*")) == 0 })
	stale.want(t, f.nodes[1], 1, version)
}

func TestFailingRefreshesBackOffAndAreContained(t *testing.T) {
	for name, fail := range map[string]hook{
		"error": func(context.Context, []int64) error { return errRollback },
		"panic": func(context.Context, []int64) error { panic("boom") },
	} {
		t.Run(name, func(t *testing.T) {
			f := staleFleet(t, 1, stale)
			f.db.onRead(fail)
			for range 500 {
				stale.want(t, f.nodes[0], 1, 1)
				time.Sleep(time.Millisecond)
			}
			if loads := f.db.loads.Load(); loads < 3 || loads > 10 {
				t.Errorf("%d loads", loads)
			}
			f.db.onRead(nil)
			eventually(t, "the refreshed row", func() bool { return must(f.nodes[0].Stale(ctx, 1)).Version == 2 })
		})
	}
}

func TestRefreshesAreBoundedInNumber(t *testing.T) {
	ids := span(1, 100)
	f := newFleet(t, 1, newDatabase(ids...))
	must(f.nodes[0].ManyStale(ctx, ids))
	time.Sleep(120 * time.Millisecond)
	f.db.onRead(func(ctx context.Context, _ []int64) error { <-ctx.Done(); return ctx.Err() })
	for _, id := range ids {
		stale.want(t, f.nodes[0], id, id)
	}
	eventually(t, "the refreshes", func() bool { return f.db.loads.Load() > 32 })
	check(t, f.nodes[0].cache.Close())
	f.wantLoads(t, 1+32)
}

func TestNotFoundIsNeverMasked(t *testing.T) {
	f := staleFleet(t, 1, stale)
	f.db.remove(1)
	eventually(t, "the not-found", func() bool { _, err := f.nodes[0].Stale(ctx, 1); return errors.Is(err, ErrMissing) })

	f = staleFleet(t, 1, forgiving)
	f.db.remove(1)
	_, err := f.nodes[0].Forgiving(ctx, 1)
	wantError(t, err, ErrMissing)
}

func TestStaleIfErrorForgivesOnlyAge(t *testing.T) {
	f := staleFleet(t, 2, forgiving)
	f.db.onRead(func(context.Context, []int64) error { return errRollback })
	for _, n := range f.nodes {
		forgiving.want(t, n, 1, 1)
	}
	f.db.onRead(nil)
	forgiving.want(t, f.nodes[0], 1, 2)

	time.Sleep(30 * time.Millisecond)
	f.db.onRead(func(context.Context, []int64) error { return errors.Join(errRollback, f.nodes[1].EvictTagRow(ctx, 1)) })
	_, err := f.nodes[0].Forgiving(ctx, 1)
	wantError(t, err, errRollback)
}

func TestStaleIfErrorCoversAnOriginThatHangs(t *testing.T) {
	f := staleFleet(t, 2, forgiving)
	f.db.onRead(func(ctx context.Context, _ []int64) error { <-ctx.Done(); return ctx.Err() })
	var callers []<-chan result[*Row]
	for i := range 4 {
		short, cancel := context.WithTimeout(ctx, time.Second-time.Duration(i)*100*time.Millisecond)
		defer cancel()
		callers = append(callers, async(func() (*Row, error) { return f.nodes[i%2].Forgiving(short, 1) }))
	}
	for _, caller := range callers {
		if got := await(t, caller); got.err != nil || got.value.Version != 1 {
			t.Errorf("got %+v, %v", got.value, got.err)
		}
	}
}

func TestExpiredEntryUnderStaleIfErrorIsLoadedOnce(t *testing.T) {
	f := staleFleet(t, 4, forgiving)
	load := f.db.pauseNextRead(t)
	var callers []<-chan result[*Row]
	for i := range 40 {
		callers = append(callers, async(func() (*Row, error) { return f.nodes[i%4].Forgiving(ctx, 1) }))
	}
	f.awaitMisses(t, "Forgiving", 41)
	eventually(t, "the callers to join the load", func() bool { return waitingForLoads() == 39 && f.db.loads.Load() > 1 })
	f.wantLoads(t, 2)
	load.open()
	for _, caller := range callers {
		if got := await(t, caller); got.err != nil || got.value.Version != 2 {
			t.Fatalf("got %+v, %v", got.value, got.err)
		}
	}
}
