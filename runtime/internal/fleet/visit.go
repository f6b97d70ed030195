package fleet

import (
	"context"

	"github.com/cachegen/cachegen/runtime/internal/store"
)

// Visitor evicts and sweeps for an operator's command. It has no heartbeat, so it is not one of
// the namespace's processes, and announces no build.
type Visitor struct{ fleet *Fleet }

// Visit needs the config's Space, Process and Logger.
func Visit(config Config, s store.Store, state *store.State) Visitor {
	config.Evicted, config.Woken = func(string) {}, func(string) {}
	f := New(config)
	f.view.Store(&View{kept: learnKept(state.Kept, nil)})
	f.attach(s)
	return Visitor{f}
}

// Sweep is [Fleet.Sweep].
func (v Visitor) Sweep(ctx context.Context, sweep store.Sweep) error {
	return v.fleet.Sweep(ctx, sweep)
}

// Evict deletes one key, and waits for the processes that keep local copies of it.
func (v Visitor) Evict(key string) error {
	return v.fleet.evict(store.Eviction{Targets: []store.Target{{Key: key}}}, true)
}

// Close gives up on an eviction that has failed.
func (v Visitor) Close(ctx context.Context) { v.fleet.workers.Stop(ctx) }
