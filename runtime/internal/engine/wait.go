package engine

import (
	"context"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/internal/store"
	"github.com/cachegen/cachegen/runtime/observe"
)

// longestPoll is the longest that a waiting caller goes without a look at Redis. Its flight may be
// overtaking a load that has been stored meanwhile.
const longestPoll = 250 * time.Millisecond

// waiting is what an item has been through while it waited for other callers' loads.
type waiting struct {
	flight *flight
	// following is set until the flight has finished.
	following bool
	// alone is set if the origin's answers cannot be shared, so that each caller must ask for itself.
	alone   bool
	counted bool

	// holder is the last lock of another process that was seen, and holders counts the different ones.
	holder      string
	holderSeen  time.Duration
	holders     int
	emptyRounds int
}

func (w *waiting) noteHolder(holder string) {
	switch holder {
	case "":
		w.emptyRounds++
	case w.holder:
	default:
		w.holders++
		w.holderSeen = clock.Now()
	}
	w.holder = holder
}

// holderAge is how long the holder's load has been running.
func (w *waiting) holderAge() time.Duration {
	age := clock.Now() - w.holderSeen
	if since, ok := store.LockedSince(w.holder); ok {
		return max(age, time.Since(since))
	}
	return age
}

// wait waits for the items' flights, and takes what it may of their results. It returns the items
// that must look again, or the error of a load that was as good as this caller's own.
func (r *Request) wait(ctx context.Context, items []*Item) (again []*Item, err error) {
	if len(items) == 0 {
		return nil, nil
	}
	r.awaitFlights(ctx, items)

	var failed []*Item
	failures := make(map[*result]int)
	for _, item := range items {
		if item.following {
			again = append(again, item)
			continue
		}
		res := item.flight.result
		switch {
		case res != nil && res.err != nil && !res.private:
			failed = append(failed, item)
			failures[res]++
		case !r.share(ctx, item):
			again = append(again, item)
		}
	}
	if failed == nil {
		return again, nil
	}

	if failed[0].mayServeStale {
		failed = r.serveStale(ctx, failed)
	}
	for _, item := range failed {
		// The error of a batch may be due to an id that this caller did not ask for.
		if res := item.flight.result; r.mayShare(ctx, res) && res.batch == r.Batch && failures[res] == res.items {
			return nil, res.err
		}
	}
	return append(again, failed...), nil
}

// awaitFlights returns when the items' flights have finished, or it is time to look again.
func (r *Request) awaitFlights(ctx context.Context, items []*Item) {
	began, patience := clock.Now(), longestPoll
	for _, item := range items {
		patience = min(patience, item.flight.overdue-began)
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()

	patient := true
	for _, item := range items {
		f := item.flight
		if patient {
			select {
			case <-f.done:
			case <-timer.C:
				patient = false
			case <-ctx.Done():
				patient = false
			}
		}
		select {
		case <-f.done:
			item.following = false
			if f.holder != "" {
				item.noteHolder(f.holder)
			}
		default:
			item.following = true
		}
		if !item.counted {
			item.counted = true
			r.waits.Count++
		}
	}
	r.waits.Duration += clock.Now() - began
}

// countWaits counts all of a call's waiting as one event.
func (r *Request) countWaits(ctx context.Context) {
	if r.waits.Count > 0 {
		r.waits.Kind = observe.LockWait
		r.Cache.count(ctx, r.counters, r.waits)
		r.waits = observe.Event{}
	}
}

// share gives the item its flight's answer, if it may have it. Every caller decodes a copy of its own.
func (r *Request) share(ctx context.Context, item *Item) bool {
	res := item.flight.result
	if res == nil {
		return false
	}
	if res.private || res.answers[item.flight.index] == nil {
		item.alone = true
		return false
	}
	answer := res.answers[item.flight.index]
	return r.mayShare(ctx, res) && r.decode(item, answer.Kind, answer.Payload)
}

// mayShare reports whether a load is as good as one of the caller's own. One that began before the
// call did is not: it may have read a row that a write has replaced since, and has returned.
func (r *Request) mayShare(ctx context.Context, res *result) bool {
	return res.order > r.order && res.fingerprint == r.method.Fingerprint &&
		r.method.guard.Admits(ctx, res.lacked) == guard.Shared
}
