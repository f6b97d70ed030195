package integration

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

func nothing(context.Context) error { return nil }

// hold takes the lock of id 1 until the pause is opened.
func hold(t *testing.T, n node) (*pause, <-chan error) {
	held := newPause(t)
	done := asyncErr(func() error {
		return n.Locked(ctx, 1, func(ctx context.Context) error { return held.hook(ctx, nil) })
	})
	held.await(t)
	return held, done
}

func TestFlashSaleSellsExactlyTheStock(t *testing.T) {
	for _, servers := range []int{0, 3} {
		t.Run(fmt.Sprint("quorum of ", servers), func(t *testing.T) {
			addrs := []string{redistest.Start(t).Addr}
			var quorum []*redistest.Server
			for range servers {
				quorum = append(quorum, redistest.Start(t))
				addrs = append(addrs, quorum[len(quorum)-1].Addr)
			}
			stock := redistest.Connect(t, addrs[0])
			check(t, stock.Set(ctx, "stock", 100, 0).Err())
			var shops []child
			for range 4 {
				shops = append(shops, startChild(t, "shop", addrs...))
				shops[len(shops)-1].expect("open")
			}
			for _, shop := range shops {
				shop.proceed()
			}
			if servers > 0 {
				eventually(t, "the slow sale", func() bool { return must(stock.Get(ctx, "stock").Int()) <= 60 })
				quorum[0].Kill()
			}

			total := 0
			for _, shop := range shops {
				var sold, failed int
				must(fmt.Sscan(shop.line(), &sold, &failed))
				if total += sold; failed > 0 {
					t.Errorf("%d buyers failed", failed)
				}
			}
			if left := must(stock.Get(ctx, "stock").Int()); total != 100 || left != 0 {
				t.Errorf("sold %d, and %d are left", total, left)
			}
		})
	}
}

func TestLockFailsClosed(t *testing.T) {
	servers := []*redistest.Server{redistest.Start(t), redistest.Start(t), redistest.Start(t)}
	var clients []redis.UniversalClient
	for _, server := range servers {
		clients = append(clients, redistest.Connect(t, server.Addr))
	}
	alone := newNode(t, clients[0], newDatabase(), defaultTimeout)
	quorum := newNode(t, clients[2], newDatabase(), defaultTimeout, runtime.WithLockQuorum(clients...))
	servers[0].Kill()
	check(t, quorum.Locked(ctx, 1, nothing))
	servers[1].Freeze()
	for _, n := range []node{alone, quorum} {
		err := n.Locked(ctx, 1, func(context.Context) error { t.Error("the origin ran"); return nil })
		if err == nil || errors.Is(err, runtime.ErrLockTimeout) {
			t.Errorf("got the error %v", err)
		}
	}
	if held := must(clients[2].Keys(ctx, namespace+":stock~lock*").Result()); len(held) > 0 {
		t.Errorf("the minority's lock was kept: %q", held)
	}
}

func TestWaitingForALockEndsWithWaitOrTheContext(t *testing.T) {
	f := newFleet(t, 2, newDatabase())
	held, done := hold(t, f.nodes[0])
	for _, n := range f.nodes {
		wantError(t, n.LockedBriefly(ctx, 1, nothing), runtime.ErrLockTimeout)
		short, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
		wantError(t, n.Locked(short, 1, nothing), context.DeadlineExceeded)
		cancel()
		check(t, n.LockedBriefly(ctx, 2, nothing))
	}
	held.open()
	check(t, await(t, done))
	eventually(t, "nothing to be left in Redis", func() bool { return len(f.keys("*")) == 0 })
}

func TestLockIsReleasedOnEveryExitAndRenewalEnds(t *testing.T) {
	client := redistest.Client(t)
	wire := newTap(client)
	f := fleet{redis: client}
	n := newNode(t, client, newDatabase(), runtime.WithLockTTL(300*time.Millisecond))
	cancelled, cancel := context.WithCancel(ctx)
	for _, work := range []func(context.Context) error{
		nothing,
		func(context.Context) error { return errRollback },
		func(context.Context) error { panic("boom") },
		func(context.Context) error { cancel(); return nil },
	} {
		func() {
			defer func() { _ = recover() }()
			_ = n.Locked(cancelled, 1, work)
		}()
		if locks := f.locks(); len(locks) > 0 {
			t.Fatalf("locks are left: %q", locks)
		}
	}
	if trips := wire.count(func() { time.Sleep(300 * time.Millisecond) }); trips > 0 {
		t.Errorf("%d round trips after the last call", trips)
	}
}

func TestLockIsReentrantThroughTheContextOnly(t *testing.T) {
	n := newFleet(t, 1, newDatabase()).nodes[0]
	var leaked context.Context
	check(t, n.Locked(ctx, 1, func(held context.Context) error {
		leaked = context.WithoutCancel(held)
		check(t, n.LockedBriefly(held, 1, nothing))
		wantError(t, n.LockedBriefly(ctx, 1, nothing), runtime.ErrLockTimeout)
		return n.Transfer(held, 1, 1, nothing)
	}))
	held, _ := hold(t, n)
	wantError(t, n.LockedBriefly(leaked, 1, nothing), runtime.ErrLockTimeout)
	held.open()
}

func TestOppositeTransfersDoNotDeadlock(t *testing.T) {
	f := newFleet(t, 2, newDatabase())
	transfers := func(n node, from, to int64) <-chan error {
		return asyncErr(func() (err error) {
			for i := 0; i < 100 && err == nil; i++ {
				err = n.Transfer(ctx, from, to, nothing)
			}
			return err
		})
	}
	there, back := transfers(f.nodes[0], 1, 2), transfers(f.nodes[1], 2, 1)
	check(t, errors.Join(await(t, there), await(t, back)))
}

func TestReadsUnderALockSkipTheCacheAndEvictionPrecedesTheUnlock(t *testing.T) {
	client := redistest.Client(t)
	wire, db := newTap(client), newDatabase(1)
	n := newNode(t, client, db)
	get.want(t, n, 1, 1)
	db.commit(&Row{ID: 1})
	var after []string
	check(t, n.Locked(ctx, 1, func(ctx context.Context) error {
		if got := must(n.Get(ctx, 1)); got.Version != 2 {
			t.Errorf("read %+v under the lock", got)
		}
		wire.before.Store(new(func(commands string) { after = append(after, commands) }))
		return nil
	}))
	if len(after) < 2 || !strings.Contains(after[0], "del t:integration.Rows.Get~") || strings.Contains(after[0], lockMarker) {
		t.Errorf("the round trips after the call were %q", after)
	}
}

func TestLockInsideTxIsHeldUntilItReturns(t *testing.T) {
	f := newFleet(t, 2, newDatabase())
	n := f.nodes[0]
	check(t, n.cache.Tx(ctx, func(tx context.Context) error {
		check(t, n.Locked(tx, 1, nothing))
		wantError(t, f.nodes[1].LockedBriefly(ctx, 1, nothing), runtime.ErrLockTimeout)
		return n.LockedBriefly(tx, 1, nothing)
	}))
	check(t, f.nodes[1].Locked(ctx, 1, nothing))
}

func TestLosingTheLockCancelsTheOrigin(t *testing.T) {
	awaitLoss := func(t *testing.T, lose func()) func(context.Context) error {
		return func(ctx context.Context) error {
			lose()
			await(t, ctx.Done())
			wantError(t, context.Cause(ctx), runtime.ErrLockLost)
			return nil
		}
	}
	shortTTL := runtime.WithLockTTL(300 * time.Millisecond)
	t.Run("deleted", func(t *testing.T) {
		f := newFleet(t, 1, newDatabase(), shortTTL)
		wantError(t, f.nodes[0].Locked(ctx, 1, awaitLoss(t, func() { f.redis.FlushAll(ctx) })), runtime.ErrLockLost)
	})
	t.Run("deleted later in its transaction", func(t *testing.T) {
		f := newFleet(t, 1, newDatabase(), shortTTL)
		wantError(t, f.nodes[0].cache.Tx(ctx, func(ctx context.Context) error {
			check(t, f.nodes[0].Locked(ctx, 1, nothing))
			return awaitLoss(t, func() { f.redis.FlushAll(ctx) })(ctx)
		}), runtime.ErrLockLost)
	})
	t.Run("deleted, and the call ends before a renewal", func(t *testing.T) {
		f := newFleet(t, 1, newDatabase())
		wantError(t, f.nodes[0].Locked(ctx, 1, func(context.Context) error { return f.redis.FlushAll(ctx).Err() }), runtime.ErrLockLost)
	})
	t.Run("entered again through a bound wrapper", func(t *testing.T) {
		f := newFleet(t, 1, newDatabase(), shortTTL)
		wantError(t, f.nodes[0].LockedTx(ctx, 1, func(tx Rows) error {
			wantError(t, tx.LockedBriefly(ctx, 1, func(ctx context.Context) error {
				_ = awaitLoss(t, func() { f.redis.FlushAll(ctx) })(ctx)
				return errRollback
			}), errRollback)
			wantError(t, tx.LockedBriefly(ctx, 1, func(context.Context) error { t.Error("the origin ran"); return nil }), runtime.ErrLockLost)
			return nil
		}), runtime.ErrLockLost)
	})
	t.Run("frozen", func(t *testing.T) {
		server := redistest.Start(t)
		n := fleetAt(t, server.Addr, 1, newDatabase(), shortTTL, defaultTimeout).nodes[0]
		wantError(t, n.Locked(ctx, 1, awaitLoss(t, server.Freeze)), runtime.ErrLockLost)
		server.Thaw()
	})
}

func TestBusyProcessDoesNotStarveAnother(t *testing.T) {
	f := newFleet(t, 3, newDatabase())
	var stop atomic.Bool
	var busy sync.WaitGroup
	defer busy.Wait()
	defer stop.Store(true)
	for i := range 21 {
		busy.Go(func() {
			for !stop.Load() {
				// One process has a queue of callers, and one a single caller that comes straight back.
				if err := f.nodes[i/20].Locked(ctx, 1, func(context.Context) error { time.Sleep(time.Millisecond); return nil }); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for range 20 {
		check(t, await(t, asyncErr(func() error { return f.nodes[2].Locked(ctx, 1, nothing) })))
	}
}

func TestRedisSeesOneContenderForEachProcess(t *testing.T) {
	f := newFleet(t, 1, newDatabase())
	client := redistest.Connect(t, f.redis.Options().Addr)
	wire := newTap(client)
	n := newNode(t, client, f.db)
	held, _ := hold(t, f.nodes[0])
	var callers sync.WaitGroup
	trips := wire.count(func() {
		for range 200 {
			callers.Go(func() { check(t, n.Locked(ctx, 1, nothing)) })
		}
		time.Sleep(100 * time.Millisecond)
	})
	held.open()
	callers.Wait()
	if trips > 50 {
		t.Errorf("200 waiting callers made %d round trips", trips)
	}
}

func TestLockOfADeadOrPausedHolderIsTakenOver(t *testing.T) {
	for _, paused := range []bool{false, true} {
		t.Run(fmt.Sprint("paused=", paused), func(t *testing.T) {
			t.Parallel()
			f := fleetAt(t, redistest.Start(t).Addr, 1, newDatabase())
			holder := startChild(t, "holder", f.redis.Options().Addr)
			holder.expect("holding")
			stopped := stopChild(t, holder, paused)
			held, done := hold(t, f.nodes[0])
			if took := time.Since(stopped); took > childLockTTL+time.Second {
				t.Errorf("took over after %v", took)
			}
			if paused {
				holder.proceed()
				redistest.Resume(t, holder.process)
				holder.expect("lost true")
			}
			if len(f.locks()) != 1 {
				t.Error("the late holder released the new one's lock")
			}
			held.open()
			check(t, await(t, done))
		})
	}
}

func stopChild(t *testing.T, c child, pause bool) time.Time {
	if pause {
		redistest.Pause(t, c.process)
	} else {
		check(t, c.process.Kill())
	}
	return time.Now()
}
