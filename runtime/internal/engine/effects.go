package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/store"
	"github.com/cachegen/cachegen/runtime/observe"
)

// effects is what is owed once a write, or a whole transaction, has ended.
type effects struct {
	evictions []*eviction
	unlocks   []Unlock
	refills   []func(context.Context)
}

// eviction is one write's part of that.
type eviction struct {
	Plan
	cache    *Cache
	counters *counters
	records  []string
	outcome  fleet.Outcome
	// inUntoldTx is set if the write ran in a transaction whose end the cache will not see.
	inUntoldTx bool
}

// distinctTargets drops the repeats that come from evaluating targets before and after a call.
func (e *eviction) distinctTargets() []store.Target {
	slices.SortFunc(e.Targets, func(a, b store.Target) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Member, b.Member))
	})
	e.Targets = slices.Compact(e.Targets)
	return e.Targets
}

type settlement struct {
	lockLost bool
	// err says that an eviction failed. The backlog has it, so a write does not return this.
	err error
}

// settle evicts before it unlocks, so that the next holder of a lock cannot read what this write
// replaced. The outcome is that of the transaction around the writes, if there is one.
func (e *effects) settle(ctx context.Context, tx fleet.Outcome) (s settlement) {
	for rest := e.evictions; len(rest) > 0; {
		cache, n := rest[0].cache, 1
		for n < len(rest) && rest[n].cache == cache {
			n++
		}
		s.err = errors.Join(s.err, cache.evict(rest[:n], tx))
		rest = rest[n:]
	}
	for _, unlock := range slices.Backward(e.unlocks) {
		s.lockLost = unlock() || s.lockLost
	}
	for _, ev := range e.evictions {
		ev.cache.count(ctx, ev.counters, observe.Event{Kind: observe.Eviction, Count: len(ev.Targets)})
	}
	if tx == fleet.Succeeded && !bypassed(ctx) {
		for _, refill := range e.refills {
			refill(ctx)
		}
	}
	return s
}

// evict sends several writes' evictions together.
func (c *Cache) evict(evictions []*eviction, tx fleet.Outcome) error {
	defer c.writes.Add(-int64(len(evictions)))
	w := fleet.Write{Outcome: tx}
	for _, e := range evictions {
		w.Records = append(w.Records, e.records...)
		w.Targets = append(w.Targets, e.distinctTargets()...)
		if e.outcome == fleet.Unsettled {
			w.Unknown = append(w.Unknown, e.Unknown...)
		}
		w.Outcome = max(w.Outcome, e.outcome)
		if e.inUntoldTx {
			w.Outcome = fleet.Unsettled
		}
	}
	if c.Config.Auditor != nil {
		c.Config.Auditor.Evicted(c.Space, w)
	}
	if len(w.Records)+len(w.Targets) == 0 {
		return nil
	}
	return c.Fleet.Finish(w)
}
