package engine

import (
	"context"
	"slices"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/observe"
)

// runInShadow gives the caller the origin's answer for every item. Beside that it fills the cache,
// compares what was there, and times what a hit would have saved. It never waits for another's load.
func (r *Request) runInShadow(ctx context.Context, items []*Item) error {
	if len(items) == 0 {
		return nil
	}
	began := clock.Now()
	r.lookUp(ctx, items)
	var misses []*Item
	for _, item := range items {
		if !r.wouldHit(item) {
			r.countMiss(ctx, item)
			misses = append(misses, item)
		}
	}
	hits := len(items) - len(misses)
	needsOrigin := len(r.dropKnownAbsent(ctx, misses)) > 0
	lookupTime := clock.Now() - began

	var toStore, toCompare []*Item
	for _, item := range items {
		if item.Refused || item.state == withheld || item.state == fresh && !item.missed {
			toCompare = append(toCompare, item)
		} else {
			toStore = append(toStore, item)
		}
	}
	l := r.lockWithoutWaiting(ctx, toStore)
	for _, item := range toCompare {
		l.claims = append(l.claims, claim{item: item, key: item.Key})
	}

	began = clock.Now()
	res, err := r.loadAndStore(ctx, l)
	event := observe.Event{Kind: observe.ShadowHit, Count: hits}
	if !needsOrigin {
		event.Duration = clock.Now() - began - lookupTime
	}
	r.Cache.count(ctx, r.counters, event)
	if res != nil && slices.ContainsFunc(items, func(item *Item) bool { return !item.missed || item.Refused }) {
		r.compare(ctx, l.items(), res, observe.ShadowMismatch)
	}
	for _, item := range items {
		item.Refused = false // the caller gets the origin's answer, not the filter's
	}
	return err
}

// wouldHit reports whether the entry that was found would have been served.
func (r *Request) wouldHit(item *Item) bool {
	return (item.state == fresh || r.refreshable(item)) && r.accepts(item.entry.Kind)
}
