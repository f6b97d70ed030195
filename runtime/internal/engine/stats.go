package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/observe"
)

// counters are those of one method name.
type counters struct {
	name    string
	counts  [observe.Kinds]atomic.Uint64
	times   [observe.Kinds]atomic.Int64
	reasons [observe.Reasons]atomic.Uint64
	bytes   atomic.Uint64
	// reported has the misuses that were reported.
	reported sync.Map
}

func (c *Cache) countersOf(name string) *counters {
	found, ok := c.counters.Load(name)
	if !ok {
		found, _ = c.counters.LoadOrStore(name, &counters{name: name})
	}
	return found.(*counters)
}

func (c *Cache) count(ctx context.Context, of *counters, event observe.Event) {
	if event.Duration != 0 {
		of.times[event.Kind].Add(int64(event.Duration))
	}
	if event.Count == 0 {
		return
	}
	of.counts[event.Kind].Add(uint64(event.Count))
	if event.Reason != observe.NoReason {
		of.reasons[event.Reason].Add(uint64(event.Count))
	}
	if event.Bytes > 0 {
		of.bytes.Add(uint64(event.Bytes))
	}
	if c.Config.Observer != nil {
		event.Method = of.name
		c.Config.Observer.Event(ctx, event)
	}
}

// CountLockWait counts the wait of a lock method.
func (c *Cache) CountLockWait(ctx context.Context, method string, took time.Duration) {
	c.count(ctx, c.countersOf(method), observe.Event{Kind: observe.LockWait, Count: 1, Duration: took})
}

// Count counts occurrences for the request's method.
func (r *Request) Count(ctx context.Context, kind observe.Kind, n int) {
	if n > 0 {
		r.Cache.count(ctx, r.counters, observe.Event{Kind: kind, Count: n})
	}
}

// CountBypass counts entries for which the call skips the cache.
func (r *Request) CountBypass(ctx context.Context, reason observe.Reason, n int) {
	r.Cache.count(ctx, r.counters, observe.Event{Kind: observe.Bypass, Reason: reason, Count: n})
}

// countMiss counts an item's first miss.
func (r *Request) countMiss(ctx context.Context, item *Item) {
	if item.missed {
		return
	}
	item.missed = true
	r.Cache.count(ctx, r.counters, observe.Event{Kind: observe.Miss, Reason: missReasons[item.state], Count: 1})
	if item.state == unavailable {
		r.Count(ctx, observe.Fallback, 1)
	}
}

func (r *Request) countStore(ctx context.Context, size int) {
	r.Cache.count(ctx, r.counters, observe.Event{Kind: observe.Store, Count: 1, Bytes: size})
}

// hitTally adds up the hits of one lookup, so that a batch is one event of each kind.
type hitTally struct{ hits, nulls, stales int }

func (t *hitTally) add(item *Item) {
	if item.state == stale {
		t.stales++
	}
	if item.missed {
		return
	}
	t.hits++
	if item.entry.Kind != entry.Value {
		t.nulls++
	}
}

func (r *Request) countHits(ctx context.Context, t hitTally) {
	r.Count(ctx, observe.Hit, t.hits)
	r.Count(ctx, observe.NullHit, t.nulls)
	r.Count(ctx, observe.StaleHit, t.stales)
}

// observeLoad returns the origin's context, and the function that ends the load.
func (r *Request) observeLoad(ctx context.Context) (_ context.Context, finish func(failed bool)) {
	observed, end := ctx, func(bool) {}
	if observer := r.Cache.Config.Observer; observer != nil {
		observed, end = observer.Load(ctx, r.counters.name)
	}
	began := clock.Now()
	return observed, func(failed bool) {
		took := clock.Now() - began
		if int64(took) > r.method.slowest.Load() {
			r.method.slowest.Store(int64(took))
		}
		r.Cache.count(ctx, r.counters, observe.Event{Kind: observe.Load, Count: 1, Duration: took})
		if failed {
			r.Count(ctx, observe.LoadError, 1)
		}
		end(failed)
	}
}

// Stats is runtime.Cache.Stats.
func (c *Cache) Stats() observe.Stats {
	stats := observe.Stats{Methods: make(map[string]observe.MethodStats), OpenBreakers: c.Store.ServersDown()}
	stats.Backlog, stats.Sweeping = c.Fleet.Backlog()
	for _, found := range c.counters.Range {
		of := found.(*counters)
		stats.Methods[of.name] = of.snapshot()
	}
	return stats
}

func (of *counters) snapshot() observe.MethodStats {
	count := func(kind observe.Kind) uint64 { return of.counts[kind].Load() }
	took := func(kind observe.Kind) time.Duration { return time.Duration(of.times[kind].Load()) }
	stats := observe.MethodStats{
		Hits:               count(observe.Hit),
		LocalHits:          count(observe.LocalHit),
		NullHits:           count(observe.NullHit),
		StaleHits:          count(observe.StaleHit),
		Misses:             count(observe.Miss),
		Bypasses:           count(observe.Bypass),
		Fallbacks:          count(observe.Fallback),
		BloomRefusals:      count(observe.BloomRefusal),
		Loads:              count(observe.Load),
		LoadErrors:         count(observe.LoadError),
		LoadTime:           took(observe.Load),
		LockWaits:          count(observe.LockWait),
		LockWaitTime:       took(observe.LockWait),
		Stores:             count(observe.Store),
		StoredBytes:        of.bytes.Load(),
		RefusedStores:      count(observe.RefusedStore),
		Uncacheable:        count(observe.Uncacheable),
		Evictions:          count(observe.Eviction),
		AuditMismatches:    count(observe.AuditMismatch),
		ShadowHits:         count(observe.ShadowHit),
		ShadowTimeSaved:    took(observe.ShadowHit),
		ShadowMismatches:   count(observe.ShadowMismatch),
		ContextLeaks:       count(observe.ContextLeak),
		FilledArguments:    count(observe.FilledArgument),
		UntoldTransactions: count(observe.UntoldTransaction),
	}
	for reason := range stats.Reasons {
		stats.Reasons[reason] = of.reasons[reason].Load()
	}
	return stats
}
