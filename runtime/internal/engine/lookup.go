package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/internal/store"
	"github.com/cachegen/cachegen/runtime/observe"
)

// state is what a lookup found.
type state int

const (
	missing     state = iota // nothing
	fresh                    // an entry to serve
	stale                    // an entry past its ttl, which no write has evicted
	locked                   // somebody's load
	evicted                  // an entry, one of whose tags has been evicted
	unusable                 // garbage, or an entry of another build
	withheld                 // an entry for callers that lack a context value which this one has
	unavailable              // no answer from Redis; the call does not ask again
)

var missReasons = [...]observe.Reason{
	missing: observe.NotStored, stale: observe.Expired, locked: observe.Loading, evicted: observe.TagEvicted,
	unusable: observe.Unreadable, withheld: observe.DependsOnContext, unavailable: observe.Unavailable,
}

// serveHits answers the items that Redis has, and returns the others in their place.
func (r *Request) serveHits(ctx context.Context, items []*Item) (misses []*Item) {
	r.lookUp(ctx, items)
	var tally hitTally
	var toRefresh, toAudit []*Item
	misses = items[:0]
	for _, item := range items {
		refreshable := r.refreshable(item)
		switch {
		case item.state != fresh && !refreshable || !r.serve(item, &tally):
			r.countMiss(ctx, item)
			misses = append(misses, item)
		case refreshable:
			toRefresh = append(toRefresh, item)
		case r.audited:
			toAudit = append(toAudit, item)
		}
	}
	r.countHits(ctx, tally)
	if toRefresh != nil {
		r.method.Stale.Refresh(ctx, r, toRefresh)
	}
	if toAudit != nil {
		r.audit(ctx, toAudit)
	}
	return misses
}

// refreshable reports whether stale= lets the item's entry be served while it is loaded again.
func (r *Request) refreshable(item *Item) bool {
	window := r.method.Stale.For
	return item.state == stale && window > 0 && r.overdue(item) <= window && !r.Foreground
}

// serve makes the entry that was found the item's answer.
func (r *Request) serve(item *Item, tally *hitTally) bool {
	if !r.decode(item, item.entry.Kind, item.entry.Payload) {
		item.state = unusable
		return false
	}
	tally.add(item)
	if item.state == fresh {
		r.keepLocally(item, &item.entry)
	}
	return true
}

// serveStaleOnError returns nil in place of err if staleiferror= can answer all the items.
func (r *Request) serveStaleOnError(ctx context.Context, items []*Item, err error) error {
	cannot := func(item *Item) bool { return !item.mayServeStale }
	if errors.Is(err, ErrIrregular) || errors.Is(ctx.Err(), context.Canceled) || slices.ContainsFunc(items, cannot) {
		return err
	}
	if len(r.serveStale(ctx, items)) > 0 {
		return err
	}
	return nil
}

// serveStale answers the items that staleiferror= covers, and returns the others. It looks again,
// since an entry may have been evicted meanwhile. It does so even past the caller's deadline:
// hanging until then is a common way for a database to fail.
func (r *Request) serveStale(ctx context.Context, items []*Item) (unanswered []*Item) {
	r.lookUp(context.WithoutCancel(ctx), items)
	var tally hitTally
	for _, item := range items {
		covered := item.state == fresh || item.state == stale && r.overdue(item) <= r.method.StaleIfError
		if !covered || !r.serve(item, &tally) {
			unanswered = append(unanswered, item)
		}
	}
	r.countHits(ctx, tally)
	return unanswered
}

// lookUp sets each item's state. It reads the entries and their tags' versions in one round trip,
// and takes another only for result tags that it could not foresee.
func (r *Request) lookUp(ctx context.Context, items []*Item) {
	reads := &r.reads
	defer reads.reset()
	for _, item := range items {
		reads.addEntry(r, item)
	}
	for _, item := range items {
		if item.state == unavailable {
			continue
		}
		if item.likelyTags == nil && r.method.ResultTags != nil {
			item.likelyTags = r.Cache.hints.get(item.Key)
		}
		reads.addVersions(r, item.Tags)
		reads.addVersions(r, item.likelyTags)
	}
	reads.send(ctx, r)

	for i, item := range items {
		item.found = reads.all[i].Value
		item.state = r.classify(ctx, item, reads.all[i])
		if item.state == fresh || item.state == stale {
			reads.addVersions(r, item.likelyTags)
		}
	}
	reads.send(ctx, r)

	for _, item := range items {
		if item.state == fresh || item.state == stale {
			item.state = reads.checkTags(item)
		}
		if item.state == stale && r.overdue(item) <= r.method.StaleIfError {
			item.mayServeStale = true
		}
		if item.state == unavailable && ctx.Err() != nil {
			item.state = missing // it was only the caller's context that failed
		}
	}
}

// want adds a read, which fails at once if Redis may still hold what this process has evicted there.
func (r *Request) want(reads []store.Read, key string) []store.Read {
	read := store.Read{Key: key}
	if r.Cache.Fleet.Pending(key) {
		read.Err = store.ErrDown
	}
	return append(reads, read)
}

// get fills in the reads. If they lose their connection, the next one may lead to a replica that has
// missed evictions, so they wait for a heartbeat to find out.
func (r *Request) get(ctx context.Context, reads []store.Read) {
	r.Cache.Store.Get(ctx, reads, r.Began)
	again := false
	for i := range reads {
		if errors.Is(reads[i].Err, store.ErrDisconnected) {
			reads[i].Err, again = nil, true
		}
	}
	if again {
		r.Cache.Fleet.Await(ctx, clock.Now())
		r.Cache.Store.Get(ctx, reads, r.Began)
	}
}

// classify judges the value at an item's key, apart from its tags.
func (r *Request) classify(ctx context.Context, item *Item, read store.Read) state {
	e := &item.entry
	switch {
	case read.Err != nil:
		return unavailable
	case read.Value == "":
		return missing
	case store.IsLock(read.Value):
		return locked
	case !r.Cache.Config.Keyring.Unmarshal(e, item.Key, r.method.Fingerprint, read.Value):
		return unusable
	case e.Expires != 0 && r.Cache.now().UnixMilli() >= e.Expires:
		return unusable
	}
	r.noteResultTags(item, e.ResultTags)
	switch r.method.guard.Admits(ctx, e.Lacked) {
	case guard.Unlearnt:
		return unusable
	case guard.Withheld:
		return withheld
	}
	if r.overdue(item) > 0 {
		return stale
	}
	return fresh
}

// overdue is how long ago the item's entry stopped being fresh.
func (r *Request) overdue(item *Item) time.Duration {
	if !item.entry.Lingers {
		return 0
	}
	return r.Cache.now().Sub(time.UnixMilli(item.entry.FreshUntil))
}
