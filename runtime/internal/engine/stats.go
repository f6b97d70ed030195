package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/observe"
)

type counters struct {
	name   string
	counts [observe.Kinds]atomic.Uint64
	times  [observe.Kinds]atomic.Int64
}

func (c *Cache) count(ctx context.Context, of *counters, kind observe.Kind, n int, took time.Duration) {
	if n == 0 {
		return
	}
	of.counts[kind].Add(uint64(n))
	if took > 0 {
		of.times[kind].Add(int64(took))
	}
	if c.config.Observer != nil {
		c.config.Observer.Event(ctx, observe.Event{Method: of.name, Kind: kind, Count: n, Duration: took})
	}
}

// Stats is runtime.Cache.Stats.
func (c *Cache) Stats() observe.Stats {
	stats := observe.Stats{Methods: make(map[string]observe.MethodStats), OpenBreakers: c.sender.ServersDown()}
	stats.Backlog, stats.Sweeping = c.evictor.Backlog()
	for _, found := range c.methods.counters.Range {
		of := found.(*counters)
		n := func(kind observe.Kind) uint64 { return of.counts[kind].Load() }
		stats.Methods[of.name] = observe.MethodStats{
			Hits:            n(observe.Hit),
			LocalHits:       n(observe.LocalHit),
			NullHits:        n(observe.NullHit),
			StaleHits:       n(observe.StaleHit),
			Misses:          n(observe.Miss),
			Bypasses:        n(observe.Bypass),
			Fallbacks:       n(observe.Fallback),
			BloomRefusals:   n(observe.BloomRefusal),
			Loads:           n(observe.Load),
			LoadErrors:      n(observe.LoadError),
			LoadTime:        time.Duration(of.times[observe.Load].Load()),
			LockWaits:       n(observe.LockWait),
			LockWaitTime:    time.Duration(of.times[observe.LockWait].Load()),
			RefusedStores:   n(observe.RefusedStore),
			Uncacheable:     n(observe.Uncacheable),
			Evictions:       n(observe.Eviction),
			AuditMismatches: n(observe.AuditMismatch),
		}
	}
	return stats
}
