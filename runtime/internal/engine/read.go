package engine

import (
	"context"

	"github.com/cachegen/cachegen/runtime/observe"
)

// Run gives every item an answer, or returns the origin's error or the context's.
func (r *Request) Run(ctx context.Context) error {
	items := r.all()
	if r.shadow {
		return r.runInShadow(ctx, items)
	}
	defer r.countWaits(ctx)
	for len(items) > 0 {
		misses := r.serveHits(ctx, items)       // entries and null entries in Redis
		misses = r.dropKnownAbsent(ctx, misses) // the Bloom filter
		if len(misses) == 0 {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return r.serveStaleOnError(ctx, misses, err)
		}

		// A lock is granted only on an empty key, so taking it is also the double-check.
		mine, others := r.lock(ctx, misses)
		// Load, and store with jitter if the lock has survived. That comes before any waiting, or two
		// batches could wait for each other.
		if err := r.fill(ctx, mine); err != nil {
			return err
		}
		var err error
		if items, err = r.wait(ctx, others); err != nil { // those that get no answer look again
			return err
		}
	}
	return nil
}

// dropKnownAbsent leaves out the items that the Bloom filter refuses, before anything is written
// for them.
func (r *Request) dropKnownAbsent(ctx context.Context, misses []*Item) []*Item {
	if r.method.Bloom == nil || len(misses) == 0 || r.filtered {
		return misses
	}
	r.filtered = true
	r.method.Bloom.Check(ctx, r, misses)
	admitted := misses[:0]
	for _, item := range misses {
		if !item.Refused {
			admitted = append(admitted, item)
		}
	}
	r.Count(ctx, observe.BloomRefusal, len(misses)-len(admitted))
	return admitted
}
