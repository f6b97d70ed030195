package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/internal/store"
	"github.com/cachegen/cachegen/runtime/observe"
)

// load is one call of the origin, from the locks to the store. Gets, batches, puts and refreshes
// all go through it.
type load struct {
	cache  *Cache
	claims []claim
	first  [1]claim
	// versions were all read before the origin was called, or are known to be as good.
	versions store.Versions
	renewal  clock.Renewal
	// end is the store or the abandonment, whichever comes first.
	end sync.Once
}

// result is what a load leaves for those who waited for it. Nobody changes it.
type result struct {
	// order is when the origin was called, in the cache's order.
	order       uint64
	fingerprint uint64
	batch       bool
	items       int

	// answers has one for each claim, or nil where it cannot be encoded.
	answers []*Answer
	err     error
	// private is set if neither the answers nor the error may reach another caller.
	private bool
	lacked  string
}

func (r *Request) newLoad() *load {
	l := &load{cache: r.Cache}
	l.claims = l.first[:0]
	return l
}

// addVersions keeps the older of two readings, since only that one is from before all the locks.
func (l *load) addVersions(versions store.Versions) {
	if versions != nil {
		maps.Copy(versions, l.versions)
		l.versions = versions
	}
}

func (l *load) items() []*Item {
	items := make([]*Item, len(l.claims))
	for i, c := range l.claims {
		items[i] = c.item
	}
	return items
}

// fill loads the claimed items and stores them. If that fails, staleiferror= may answer instead.
func (r *Request) fill(ctx context.Context, l *load) error {
	if len(l.claims) == 0 {
		return nil
	}
	if _, err := r.loadAndStore(ctx, l); err != nil {
		return r.serveStaleOnError(ctx, l.items(), err)
	}
	return nil
}

// Reload fills those of a detached request's items whose locks are free. It reports whether there were
// any, and whether their answers could be used.
func (r *Request) Reload(ctx context.Context) (tried, succeeded bool) {
	l := r.lockWithoutWaiting(ctx, r.all())
	l.claims = slices.DeleteFunc(l.claims, func(c claim) bool { return c.lock == nil })
	if len(l.claims) == 0 {
		return false, false
	}
	res, err := r.loadAndStore(ctx, l)
	return true, res != nil && err == nil && !res.private
}

// loadAndStore calls the origin on this goroutine, and stores its answers if their locks survive.
//
// That last condition wins the race that makes a cache written by hand serve old rows:
//
//  1. A reader misses, and reads the old row from the database.
//  2. A writer commits the new row, and deletes the key.
//  3. The reader stores the old row, which is then served until it expires.
//
// Here the reader's lock lies at that very key from before step 1. So step 2 deletes the lock, and
// step 3, which only ever replaces the reader's own lock, is refused.
func (r *Request) loadAndStore(ctx context.Context, l *load) (*result, error) {
	defer l.abandon(nil) // after a panic or Goexit
	l.renewLocks()
	if ctx.Done() != nil {
		// The others take over as soon as this caller is cancelled, even if the origin does not notice.
		defer context.AfterFunc(ctx, func() { l.abandon(nil) })()
	}

	res, err := r.callOrigin(ctx, l.items())
	switch {
	case res == nil || hasEnded(ctx):
		// An origin that was cut short may have returned part of its answer without an error.
		l.abandon(nil)
		return nil, err
	case err != nil || res.private:
		l.abandon(res)
	default:
		r.store(ctx, l, res)
	}
	return res, err
}

// hasEnded also sees a deadline that a connection has noticed just before the context has.
func hasEnded(ctx context.Context) bool {
	deadline, set := ctx.Deadline()
	return ctx.Err() != nil || set && !time.Now().Before(deadline)
}

func (l *load) renewLocks() {
	if !slices.ContainsFunc(l.claims, func(c claim) bool { return c.lock != nil }) {
		return
	}
	l.renewal.Start(l.cache.Config.LockTTL, func() bool {
		var locks []store.Lock
		for _, c := range l.claims {
			if c.lock != nil {
				locks = append(locks, c.lock)
			}
		}
		return l.cache.Store.Renew(locks)
	})
}

// callOrigin loads and encodes the items. The result is nil if the origin was never called.
func (r *Request) callOrigin(ctx context.Context, items []*Item) (*result, error) {
	if !r.shadow {
		if err := r.Cache.loads.acquire(ctx, r.method, r.Cache.Config.MaxWait); err != nil {
			return nil, err
		}
		defer r.Cache.loads.release(r.method)
	}
	res := &result{order: r.Cache.Tick(), fingerprint: r.method.Fingerprint, batch: r.Batch, items: len(items)}
	observed, finish := r.observeLoad(ctx)
	failed := true
	defer func() { finish(failed) }()

	watch := guard.NewWatch(observed)
	inner := InLoad(watch)
	filledArguments, err := r.Source.Load(inner, items)
	irregular := errors.Is(err, ErrIrregular)
	res.err, failed = err, err != nil && !irregular
	if err == nil {
		res.answers = r.encode(inner, items)
	}

	finding := r.method.guard.Judge(watch, r.Source.Vouch)
	res.lacked = finding.Lacked
	res.private = irregular || filledArguments || finding.Leak != ""
	if finding.Leak != "" {
		r.ReportLeak(ctx, finding.Leak)
	}
	if filledArguments {
		r.reportFilledArguments(ctx)
	}
	return res, err
}

func (r *Request) encode(ctx context.Context, items []*Item) []*Answer {
	answers := make([]*Answer, len(items))
	for i, item := range items {
		if answer, ok := r.Source.Encode(ctx, item.Index); ok && len(answer.ResultTags) <= entry.MaxTags {
			answers[i] = &answer
		} else {
			r.Count(ctx, observe.Uncacheable, 1)
		}
	}
	return answers
}

// abandon releases the locks and tells those who wait, unless the load has ended. It can run on
// another goroutine than the request's, so it must not touch the items.
func (l *load) abandon(res *result) {
	l.end.Do(func() {
		var releases []store.Fill
		for _, c := range l.claims {
			if c.lock != nil {
				releases = append(releases, store.Fill{Key: c.key, Lock: c.lock})
			}
		}
		l.finish(releases, res)
	})
}

func (l *load) finish(fills []store.Fill, res *result) {
	l.renewal.Stop()
	if fills != nil {
		l.cache.Store.Fill(fills)
	}
	for i, c := range l.claims {
		if c.flight != nil {
			l.cache.flights.finish(c.flight, res, i)
		}
	}
}
