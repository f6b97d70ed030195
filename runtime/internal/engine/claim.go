package engine

import (
	"context"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/lease"
	"github.com/cachegen/cachegen/runtime/internal/sender"
)

// claim is an item that a request is about to load.
type claim struct {
	item int
	key  string
	// flight is nil for a refresh, and for a caller that has run out of patience.
	flight *flight
	// lease is nil if the load will not be stored.
	lease *lease.Lease
	// fence is the start of the entry to replace. Without one, the lease is on the key itself.
	fence string

	answer *Answer      // nil if there is none, or it cannot be encoded
	entry  *entry.Entry // the answer with its versions; nil unless it may be stored
	write  *sender.Call
	writeArgs
	stored bool
}

// lead loads the items that nobody else is loading, and those that have waited enough. It returns the others, each with a flight to follow.
func (r *Request) lead(ctx context.Context, pending []int, guess bool) (waiting []int, err error) {
	f := r.newFill(len(pending))
	f.async = guess && r.method.filling() && !r.Durable && r.tier == nil && !r.cache.config.Embedded
	defer f.abandon(outcome{})

	for _, i := range pending {
		it := &r.items[i]
		if r.cache.flights.join(it) {
			f.claims = append(f.claims, claim{item: i, key: it.key, flight: it.flight})
		} else {
			waiting = append(waiting, i)
		}
	}

	taken := r.lock(ctx, f)
	if guess && len(taken) > 0 {
		// Probably filled rather than locked, which a lookup will tell.
		r.method.endStreak()
		r.cache.flights.land(taken[0].flight, outcome{})
	} else {
		r.park(ctx, taken)
	}
	for _, c := range taken {
		waiting = append(waiting, c.item)
	}

	waiting = slices.DeleteFunc(waiting, func(i int) bool {
		it := &r.items[i]
		impatient := r.impatient(it)
		if impatient {
			f.mu.Lock()
			f.claims = append(f.claims, claim{item: i, key: it.key})
			f.mu.Unlock()
		}
		return impatient
	})
	if len(f.claims) == 0 {
		return waiting, nil
	}
	if err := r.load(ctx, f); err != nil {
		return waiting, r.forgive(ctx, itemsOf(f.all()), err)
	}
	return waiting, nil
}

// lock takes a lease for each claim, and in the same round trip reads the versions that its entry will depend on. Since a lock is only
// granted on an empty key, this is also the double-check. The claims that somebody else got to first are removed and returned.
func (r *Request) lock(ctx context.Context, f *fill) (taken []claim) {
	calls := make([]*sender.Call, 0, len(f.claims))
	var versions []string
	for n := range f.claims {
		c := &f.claims[n]
		it := &r.items[c.item]
		if it.offline || lease.IsToken(it.found) {
			continue
		}
		if c.fence = it.fence; c.fence == "" && it.found != "" {
			calls = append(calls, discardScript.Call([]string{c.key}, it.found[:min(len(it.found), 32)], len(it.found)))
		}
		c.lease = r.cache.issuer.Lease(r.lockKey(c))
		calls = append(calls, c.lease.Obtain)
		versions = append(versions, it.tags...)
		for _, tag := range it.oldTags {
			versions = append(versions, tag.Key)
		}
	}
	if len(calls) > 0 {
		f.renewal.Start(r.cache.config.LockTTL, f.renew)
		f.versions = r.readVersions(ctx, append(versions, f.epochs...), calls...)
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	replaced := r.replacedMeanwhile(ctx, f)
	kept := f.claims[:0]
	for _, c := range f.claims {
		it := &r.items[c.item]
		switch {
		case it.offline:
		case c.lease == nil, replaced[c.key]:
			taken = append(taken, c)
			continue
		case c.lease.Obtain.OK():
			r.miss(ctx, it)
			if it.found == "" && it.waits == 0 && !r.Batch && !r.method.filling() {
				r.method.emptyStreak.Add(1)
			}
		case c.lease.Obtain.Err() == nil, sender.IsWrongType(c.lease.Obtain.Err()):
			taken = append(taken, c)
			continue
		default:
			if c.lease.Obtain.Uncertain() {
				r.cache.janitor.Abandon(c.lease)
			}
			c.lease = nil
			r.goOffline(ctx, it)
		}
		kept = append(kept, c)
	}
	f.claims = kept
	return taken
}

// lockKey is the entry's own key or, while an old entry occupies that, a side key. The fence in its name keeps a leftover lock from holding
// up the next entry's refresh.
func (r *Request) lockKey(c *claim) string {
	if c.fence == "" {
		return c.key
	}
	return r.cache.space.Side(c.key, "refresh:"+hex.EncodeToString([]byte(c.fence[len(c.fence)-8:])))
}

// replacedMeanwhile is the double-check for side locks. It releases those whose entry another process has just replaced, and returns their keys.
func (r *Request) replacedMeanwhile(ctx context.Context, f *fill) map[string]bool {
	var locked []claim
	var reads []sender.Read
	for _, c := range f.claims {
		if c.fence != "" && c.lease != nil && c.lease.Obtain.OK() {
			locked, reads = append(locked, c), append(reads, sender.Read{Key: c.key})
		}
	}
	if len(reads) == 0 {
		return nil
	}
	r.cache.sender.Get(ctx, reads, r.bulky(reads))
	replaced := make(map[string]bool)
	var needless []claim
	for n, read := range reads {
		if read.Err == nil && !strings.HasPrefix(read.Value, locked[n].fence) {
			replaced[read.Key], needless = true, append(needless, locked[n])
		}
	}
	r.cache.release(needless)
	return replaced
}

// park hands over the flights of keys that another process has locked, after asking that process for a wake-up.
func (r *Request) park(ctx context.Context, taken []claim) {
	if len(taken) == 0 {
		return
	}
	cache := r.cache
	watches := make([]*sender.Call, len(taken))
	for n := range taken {
		c := &taken[n]
		watches[n] = watchScript.Call([]string{r.lockKey(c), cache.space.Waiters(c.key)}, lease.Marker, cache.process, c.fence == "")
	}
	cache.sender.Run(ctx, watches...)

	var waited time.Duration
	if !r.deadline.IsZero() {
		waited = cache.config.MaxWait - time.Until(r.deadline)
	}
	for n, c := range taken {
		if holder := watches[n].Text(); holder != "" {
			cache.flights.park(c.flight, holder, cache.wakeups.pollAfter(waited))
		} else {
			cache.flights.land(c.flight, outcome{})
		}
	}
	for n, c := range taken {
		if watches[n].Err() != nil {
			r.goOffline(ctx, &r.items[c.item])
		}
	}
}
