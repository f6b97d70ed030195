package engine

import (
	"context"
	"slices"
	"time"
)

// A refresh may take this long, or MaxWait if that is longer.
const refreshLimit = 30 * time.Second

// refresh reloads, in the background, the items that were just served stale. One process in the
// fleet gets each entry's side lock.
func (r *Request) refresh(ctx context.Context, items []*Item) {
	keys := make([]string, len(items))
	for i, item := range items {
		keys[i] = item.Key
	}
	free := r.Cache.Reserve(keys)
	if free == nil {
		return
	}
	for i, at := range free {
		items[i], keys[i] = items[at], keys[at]
	}

	detached, ctx := r.Detach(ctx, items[:len(free)])
	r.Cache.Start(ctx, Task{
		What: "a refresh", Method: r.method.Name, Keys: keys[:len(free)],
		Limit: max(refreshLimit, r.Cache.Config.MaxWait), Run: detached.reload,
	})
}

func (r *Request) reload(ctx context.Context) TaskResult {
	l := r.lockWithoutWaiting(ctx, r.all())
	l.claims = slices.DeleteFunc(l.claims, func(c claim) bool { return c.lock == nil })
	if len(l.claims) == 0 {
		return TaskSkipped
	}
	if res, err := r.loadAndStore(ctx, l); res == nil || err != nil || res.private {
		return TaskFailed
	}
	return TaskDone
}

// lockWithoutWaiting returns a load of all the items, which has the locks that were free.
func (r *Request) lockWithoutWaiting(ctx context.Context, items []*Item) *load {
	claims := make([]claim, len(items))
	for i, item := range items {
		claims[i] = r.newClaim(item)
	}
	l := r.newLoad()
	taken := r.obtain(ctx, l, claims)
	l.claims = append(l.claims, taken...)
	return l
}
