package cached_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime/batches"
	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/refresh"
)

// unlessCall is one id of a batch with unless=. It tells what that expression was given.
type unlessCall struct {
	getCall
	given *atomic.Value
}

func (c *unlessCall) Unless(context.Context) bool {
	c.given.Store(c.ret)
	return false
}

func TestRefreshOfADeletedRowDoesNotReadTheCallersResult(t *testing.T) {
	w := newWrapper(origin{}, newCache(t, redistest.Addr(t)), func(p *cached.Policy) {
		p.TTL, p.Stale = time.Millisecond, refresh.StaleFor(time.Minute)
	})
	var given atomic.Value
	batch := batches.Batch[unlessCall, int64, string]{
		Name: w.policy.Name, Read: w.read, Like: unlessCall{given: &given},
		Parts: func(c *unlessCall) (*int64, *string) { return &c.id, &c.ret },
	}
	read := func(inOrigin map[int64]string) map[int64]string {
		rows, err := batches.Map(t.Context(), &w.binding, batch, []int64{1},
			func(context.Context, *unlessCall, []int64) (map[int64]string, error) { return inOrigin, nil })
		if err != nil {
			t.Fatal(err)
		}
		return rows
	}

	read(map[int64]string{1: "row"})
	redistest.Eventually(t, 10*time.Second, "the refresh", func() bool { return len(read(nil)) == 0 })
	if row := given.Load(); row != "" {
		t.Errorf("the refresh gave unless= the caller's %q", row)
	}
}
