package promises

import (
	"bytes"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

// unconfirmedStore returns a node that has missed so often that its read of row 1 returned while the store is still held up.
func unconfirmedStore(t *testing.T) (f fleet, filling node, store *pause) {
	f, proxy := partitionable(t, newDatabase(1), runtime.WithTimeout(patience))
	filling = f.nodes[0]
	for id := range int64(1000) {
		_, _ = filling.Get(ctx, 100+id) // none exists
	}
	f.db.loads.Store(0)

	store = newPause(t)
	proxy.SetHook(func(request []byte) redistest.Fate {
		if bytes.Contains(request, []byte(emailOf(1))) {
			_ = store.hook(ctx, nil)
		}
		return redistest.Deliver
	})
	get.want(t, filling, 1, 1)
	store.await(t)
	if locks := f.locks(); len(locks) != 1 {
		t.Fatalf("the read returned with the locks %q, want that of its unconfirmed store", locks)
	}
	return f, filling, store
}

func wantStillWaiting[T any](t *testing.T, done <-chan T) {
	t.Helper()
	select {
	case <-done:
		t.Fatal("it did not wait for the store")
	case <-time.After(50 * time.Millisecond):
	}
}

func TestUnconfirmedStoreSparesLaterReadsALoad(t *testing.T) {
	f, filling, store := unconfirmedStore(t)
	later := async(func() (*Row, error) { return filling.Get(ctx, 1) })
	wantStillWaiting(t, later)
	store.open()
	check(t, await(t, later).err)
	f.wantLoads(t, 1)
}

func TestUnconfirmedStoreIsRefusedAfterAWrite(t *testing.T) {
	f, filling, store := unconfirmedStore(t)
	version := save(t, f.nodes[1], 1)
	later := async(func() (*Row, error) { return filling.Get(ctx, 1) })
	wantStillWaiting(t, later)
	store.open()
	if got := await(t, later); got.err != nil || got.value.Version != version {
		t.Fatalf("a read after the write gave %+v, %v, want version %d", got.value, got.err, version)
	}
	get.want(t, f.nodes[1], 1, version)
}

func TestUnconfirmedStoreHoldsUpClose(t *testing.T) {
	f, filling, store := unconfirmedStore(t)
	closed := asyncErr(filling.cache.Close)
	wantStillWaiting(t, closed)
	store.open()
	check(t, await(t, closed))
	get.want(t, f.nodes[1], 1, 1)
	f.wantLoads(t, 1)
}
