package integration

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/cachegen/cachegen/internal/redistest"
)

func TestLargeBatchHasNoGoroutineForEachID(t *testing.T) {
	const ids = 4000
	client := redistest.Client(t)
	tap := newTap(client)
	n := newNode(t, client, newDatabase(1))
	before := runtime.NumGoroutine()
	var tooMany atomic.Int64
	tap.before.Store(new(func(string) {
		if started := runtime.NumGoroutine() - before; started > ids*3/4 {
			tooMany.Store(int64(started))
		}
	}))
	must(n.Many(ctx, span(1, ids)))
	if started := tooMany.Load(); started > 0 {
		t.Errorf("%d ids started %d goroutines", ids, started)
	}
	if stores := n.stats("Many").Stores; stores != ids {
		t.Errorf("%d of %d entries were stored", stores, ids)
	}
}

func TestLocksThatAnOutageLeavesBehindShareOneGoroutine(t *testing.T) {
	const ids = 200
	f, proxy := partitionable(t, newDatabase(1))
	f.db.onRead(func(context.Context, []int64) error {
		proxy.SetSilent(len(f.locks()) == ids)
		return nil
	})
	before := runtime.NumGoroutine()
	eventually(t, "Redis to be lost during a load", func() bool {
		check(t, f.nodes[1].Touch(ctx, span(1, ids)))
		must(f.nodes[0].Many(ctx, span(1, ids)))
		return len(f.locks()) == ids
	})
	eventually(t, "the goroutines to end", func() bool { return runtime.NumGoroutine()-before < ids/2 })
}
