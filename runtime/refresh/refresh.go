// Package refresh is the stale= option: an entry that has expired is served while it is loaded again
// in the background. Generated code imports it where a directive needs it; nothing else should.
package refresh

import (
	"context"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/tasks"
)

// A refresh may take this long, or MaxWait if that is longer.
const timeLimit = 30 * time.Second

// StaleFor serves an entry for this long past its ttl.
func StaleFor(window time.Duration) engine.Stale { return engine.Stale{For: window, Refresh: start} }

// refreshes are one cache's.
type refreshes struct{ *tasks.Runner }

func newRefreshes(c *engine.Cache) refreshes { return refreshes{tasks.NewRunner(c, "a refresh")} }

// start reloads the items in the background. One process in the fleet gets each entry's side lock.
func start(ctx context.Context, r *engine.Request, items []*engine.Item) {
	keys := make([]string, len(items))
	for i, item := range items {
		keys[i] = item.Key
	}
	runner := engine.Extension(r.Cache, newRefreshes)
	free := runner.Reserve(keys)
	if free == nil {
		return
	}
	for i, at := range free {
		items[i], keys[i] = items[at], keys[at]
	}

	detached, ctx := r.Detach(ctx, items[:len(free)])
	runner.Start(ctx, tasks.Task{
		Method: r.Method().Name, Keys: keys[:len(free)], Limit: max(timeLimit, r.Cache.Config.MaxWait),
		Run: func(ctx context.Context) tasks.Result { return reload(ctx, detached) },
	})
}

func reload(ctx context.Context, r *engine.Request) tasks.Result {
	tried, succeeded := r.Reload(ctx)
	switch {
	case succeeded:
		return tasks.Done
	case tried:
		return tasks.Failed
	}
	return tasks.Skipped
}
