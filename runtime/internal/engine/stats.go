package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/observe"
)

const stripes = 8

var lastStripe atomic.Uint32

type counters struct {
	name string
	// Each stripe has cache lines of its own, so that hits on many cores do not fight over one.
	counts [stripes][(observe.Kinds + 7) &^ 7]atomic.Uint64
	times  [observe.Kinds]atomic.Int64
}

func (c *Cache) count(ctx context.Context, of *counters, kind observe.Kind, n int, took time.Duration) {
	c.countIn(ctx, 0, of, kind, n, took)
}

func (c *Cache) countIn(ctx context.Context, stripe uint32, of *counters, kind observe.Kind, n int, took time.Duration) {
	if n == 0 {
		return
	}
	of.counts[stripe%stripes][kind].Add(uint64(n))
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
		n := func(kind observe.Kind) (sum uint64) {
			for stripe := range of.counts {
				sum += of.counts[stripe][kind].Load()
			}
			return sum
		}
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
