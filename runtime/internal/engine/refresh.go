package engine

import (
	"context"
	"slices"
	"time"
)

// A refresh may take this long, or MaxWait if that is longer.
const refreshLimit = 30 * time.Second

// refresh reloads, in the background, the items that were just served stale. One process in the fleet gets each entry's side lock.
func (r *Request) refresh(ctx context.Context, stale []int) {
	keys := make([]string, len(stale))
	for n, i := range stale {
		keys[n] = r.items[i].key
	}
	free := r.cache.chores.reserve(keys)
	if len(free) == 0 {
		return
	}
	for n, at := range free {
		stale[n], keys[n] = stale[at], keys[at]
	}

	fork := r.fork(stale[:len(free)], true)
	limit := max(refreshLimit, r.cache.config.MaxWait)
	r.cache.startChore(ctx, "a refresh", r.method.Name, keys[:len(free)], limit, fork.reload)
}

func (r *Request) reload(ctx context.Context) choreResult {
	f := r.newFill(len(r.items))
	defer f.abandon(outcome{})
	for i, it := range r.items {
		f.claims = append(f.claims, claim{item: i, key: it.key})
	}
	r.lock(ctx, f)
	if !slices.ContainsFunc(f.claims, func(c claim) bool { return c.lease != nil }) {
		return choreTaken
	}
	if r.load(ctx, f) != nil || ctx.Err() != nil {
		return choreFailed
	}
	return choreDone
}
