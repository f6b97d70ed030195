package integration

import (
	"context"
	"errors"
	goruntime "runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

// crowd starts callers of Get(1), spread over the nodes, and returns once they have all missed.
func (f fleet) crowd(t *testing.T, callers int) (wait func()) {
	t.Helper()
	var before uint64
	for _, n := range f.nodes {
		before += n.stats("Get").Misses
	}
	var results []<-chan result[*Row]
	for i := range callers {
		results = append(results, async(func() (*Row, error) { return f.nodes[i%len(f.nodes)].Get(ctx, 1) }))
	}
	f.awaitMisses(t, "Get", before+uint64(callers))
	return func() {
		t.Helper()
		for _, ch := range results {
			if got := await(t, ch); got.err != nil || got.value.ID != 1 {
				t.Fatalf("a caller got %+v, %v", got.value, got.err)
			}
		}
	}
}

func TestStampedeLoadsOnce(t *testing.T) {
	f := newFleet(t, 6, newDatabase(1))
	load := f.db.pauseNextRead(t)
	wait := f.crowd(t, 300)
	load.open()
	wait()
	f.wantLoads(t, 1)
}

func TestStampedeLoadsOnceWhenTheLoadOutlastsTheLock(t *testing.T) {
	const ttl = 600 * time.Millisecond
	f := newFleet(t, 6, newDatabase(1), runtime.WithLockTTL(ttl))
	load := f.db.pauseNextRead(t)
	wait := f.crowd(t, 300)
	load.await(t)
	time.Sleep(2 * ttl)
	load.open()
	wait()
	f.wantLoads(t, 1)
}

// The second process has seen the key empty, and only sends its lock once the first has filled it.
func TestLockIsAlsoTheDoubleCheck(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1))
	client := redistest.Connect(t, f.redis.Options().Addr)
	locking := newPause(t)
	newTap(client).before.Store(new(func(commands string) {
		if strings.Contains(commands, lockMarker) {
			_ = locking.hook(ctx, nil)
		}
	}))
	late := async(func() (*Row, error) { return newNode(t, client, f.db).Get(ctx, 1) })
	locking.await(t)
	get.want(t, f.nodes[0], 1, 1)
	locking.open()
	check(t, await(t, late).err)
	f.wantLoads(t, 1)
}

func TestOthersTakeOverFromALoaderThatLeaves(t *testing.T) {
	exits := map[string]func(cancel func()){
		"panics":                           func(func()) { panic("boom") },
		"calls Goexit":                     func(func()) { goruntime.Goexit() },
		"is cancelled and origin sees it":  func(cancel func()) { cancel() },
		"is cancelled and origin is stuck": nil,
	}
	for name, exit := range exits {
		t.Run(name, func(t *testing.T) {
			// Neither the lock's TTL nor the waiters' patience can end within the test.
			f := newFleet(t, 3, newDatabase(1), runtime.WithLockTTL(time.Hour), runtime.WithMaxWait(time.Hour))
			loaderCtx, cancel := context.WithCancel(ctx)
			defer cancel()
			load, left := newPause(t), make(chan any, 1)
			var first atomic.Bool
			f.db.onRead(func(ctx context.Context, _ []int64) error {
				if first.CompareAndSwap(false, true) {
					if _ = load.hook(ctx, nil); exit != nil {
						exit(cancel)
					}
				}
				return ctx.Err()
			})
			go func() {
				defer func() { left <- recover() }()
				_, _ = f.nodes[0].Get(loaderCtx, 1)
			}()
			load.await(t)
			wait := f.crowd(t, 30)

			if exit == nil {
				cancel()
			} else {
				load.open()
			}
			wait()
			load.open()
			if recovered := await(t, left); (recovered != nil) != (name == "panics") {
				t.Errorf("the loader recovered %v", recovered)
			}
			f.wantLoads(t, 2)
			if locks := f.locks(); len(locks) > 0 {
				t.Errorf("locks are left: %q", locks)
			}
		})
	}
}

func TestWhatACancelledLoadReturnedIsNotStored(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1))
	cancelled, cancel := context.WithCancel(ctx)
	f.db.onRead(func(context.Context, []int64) error { cancel(); return nil })
	must(f.nodes[0].Get(cancelled, 1))
	if keys := f.keys("*"); len(keys) > 0 {
		t.Errorf("Redis has %q", keys)
	}
}

// The crowd comes after the failing load has begun, so that its error may be older than their calls.
func TestErrorsAreNeitherCachedNorSharedWithLaterCallers(t *testing.T) {
	f := newFleet(t, 2, newDatabase(1))
	load, broken := newPause(t), errors.New("connection reset")
	f.db.onRead(func(ctx context.Context, _ []int64) error {
		if !load.used.Load() {
			_ = load.hook(ctx, nil)
			return broken
		}
		return nil
	})
	first := async(func() (*Row, error) { return f.nodes[0].Get(ctx, 1) })
	load.await(t)
	wait := f.crowd(t, 20)
	load.open()
	wantError(t, await(t, first).err, broken)
	wait()
	f.wantLoads(t, 2)
}

func TestNobodyWaitsPastTheirContext(t *testing.T) {
	f := newFleet(t, 2, newDatabase(1), runtime.WithMaxWait(time.Hour))
	load := f.db.pauseNextRead(t)
	stuck := async(func() (*Row, error) { return f.nodes[0].Get(ctx, 1) })
	load.await(t)
	for _, n := range f.nodes {
		short, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
		_, err := n.Get(short, 1)
		cancel()
		wantError(t, err, context.DeadlineExceeded)
	}
	f.wantLoads(t, 1)
	load.open()
	check(t, await(t, stuck).err)
}

func TestOnlyAContendedFillIsPublished(t *testing.T) {
	f := newFleet(t, 2, newDatabase(1, 2))
	listener := f.redis.PSubscribe(ctx, namespace+":~wake:*")
	defer func() { _ = listener.Close() }()
	must(listener.Receive(ctx))
	get.want(t, f.nodes[0], 2, 2)

	load := f.db.pauseNextRead(t)
	loader := async(func() (*Row, error) { return f.nodes[0].Get(ctx, 1) })
	load.await(t)
	waiter := async(func() (*Row, error) { return f.nodes[1].Get(ctx, 1) })
	eventually(t, "the waiter to ask for a wake-up", func() bool { return len(f.keys("*~waiters")) == 1 })
	load.open()
	check(t, errors.Join(await(t, loader).err, await(t, waiter).err))
	if got, want := await(t, listener.Channel()).Payload, f.entryKey(t, "Get", "1"); got != want {
		t.Errorf("the first wake-up was for %q, want %q", got, want)
	}
}

// A waiter that has waited for half a second polls every 250ms, so polling alone is quicker than 50ms one time in five.
func TestWaitersAreWokenByPush(t *testing.T) {
	const rounds = 12
	f := newFleet(t, 2, newDatabase(span(1, rounds)...))
	loads := make([]*pause, rounds+1)
	for id := range loads {
		loads[id] = newPause(t)
	}
	f.db.onRead(func(ctx context.Context, ids []int64) error { return loads[ids[0]].hook(ctx, ids) })
	var waiters []<-chan result[*Row]
	for _, id := range span(1, rounds) {
		async(func() (*Row, error) { return f.nodes[0].Get(ctx, id) })
		loads[id].await(t)
		waiters = append(waiters, async(func() (*Row, error) { return f.nodes[1].Get(ctx, id) }))
	}
	time.Sleep(700 * time.Millisecond)
	prompt := 0
	for i, waiter := range waiters {
		loads[i+1].open()
		select {
		case <-waiter:
			prompt++
		case <-time.After(50 * time.Millisecond):
		}
		time.Sleep(20 * time.Millisecond)
	}
	if prompt < rounds*2/3 {
		t.Errorf("%d of %d waiters returned before their next poll", prompt, rounds)
	}
}

func TestMissingRowIsLoadedOnceAndFoundAfterCreate(t *testing.T) {
	for _, name := range []string{"Get", "Tagged", "ByEmail", "Many", "ByID"} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 2, newDatabase())
			for i := range 10 {
				if _, err := readers[name](ctx, f.nodes[i%2], 1); err != ErrMissing { //nolint:errorlint // == must hold, as it did for the origin's
					t.Fatalf("got %v", err)
				}
			}
			f.wantLoads(t, 1)
			created := &Row{}
			check(t, f.nodes[0].Save(ctx, created))
			readers[name].want(t, f.nodes[1], 1, created.Version)
		})
	}
}

func TestLifetimesAreJittered(t *testing.T) {
	f := newFleet(t, 1, newDatabase(span(1, 200)...))
	must(f.nodes[0].Many(ctx, span(1, 400)))
	for first, ttl := range map[int64]time.Duration{1: time.Minute, 201: 12 * time.Second} {
		prefix := strings.TrimSuffix(f.entryKey(t, "Get", "1"), "1")
		shortest, longest := time.Hour, time.Duration(0)
		for _, id := range span(first, 200) {
			left := must(f.redis.PTTL(ctx, prefix+strconv.FormatInt(id, 10)).Result())
			shortest, longest = min(shortest, left), max(longest, left)
		}
		if shortest < ttl-5*time.Second || longest > ttl+ttl/10 || longest-shortest < ttl/15 {
			t.Errorf("entries with a ttl of %v expire in %v to %v", ttl, shortest, longest)
		}
	}
}

func TestCallersOwnTheirResults(t *testing.T) {
	for name, read := range map[string]reader{"Get": get, "Many": readers["Many"], "Local": localReaders["Local"], "ManyLocal": localReaders["ManyLocal"]} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 1, newDatabase())
			f.db.commit(&Row{ID: 1, Labels: []string{"clean"}})
			load := f.db.pauseNextRead(t)
			var callers sync.WaitGroup
			for range 20 {
				callers.Go(func() {
					for range 50 {
						r := must(read(ctx, f.nodes[0], 1))
						if r.Labels[0] != "clean" || r.Version != 1 {
							t.Errorf("got another caller's change: %+v", r)
						}
						r.Labels[0], r.Version = "changed", 0
					}
				})
			}
			f.awaitMisses(t, name, 20)
			load.open()
			callers.Wait()
		})
	}
}

func TestReadsInsideALoadSkipTheCache(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1), runtime.WithMaxWait(time.Hour))
	var nested atomic.Bool
	f.db.onRead(func(ctx context.Context, _ []int64) (err error) {
		if nested.CompareAndSwap(false, true) {
			_, err = f.nodes[0].Get(ctx, 1)
		}
		return err
	})
	check(t, await(t, async(func() (*Row, error) { return f.nodes[0].Get(ctx, 1) })).err)
	f.wantLoads(t, 2)
}
