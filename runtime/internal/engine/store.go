package engine

import (
	"context"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/lease"
	"github.com/cachegen/cachegen/runtime/internal/sender"
	"github.com/cachegen/cachegen/runtime/observe"
)

// store ends a fill whose load succeeded, by replacing each lock with its entry.
func (r *Request) store(ctx context.Context, f *fill) {
	f.end.Do(func() {
		writes := make([]*sender.Call, 0, len(f.claims))
		for n := range f.claims {
			c := &f.claims[n]
			if c.write = f.writeOf(c); c.write != nil {
				writes = append(writes, c.write)
			}
		}
		if f.async && len(writes) == 1 {
			f.storeInBackground(ctx, writes[0])
			return
		}
		f.cache.sender.Run(context.Background(), writes...)
		f.settle(ctx)
	})
	if r.tier == nil {
		return
	}
	for n := range f.claims {
		if c := &f.claims[n]; c.stored {
			r.keepLocally(c.item, c.entry)
		}
	}
}

// storeInBackground queues the write at once, so that it shares a round trip with the caller's next lock. Later callers in this process
// find the flight, and wait for it to land.
func (f *fill) storeInBackground(ctx context.Context, write *sender.Call) {
	f.cache.sender.Start(write)
	finish := func() {
		write.Wait(context.Background())
		f.settle(ctx)
	}
	if !f.cache.workers.Go(finish) {
		finish()
	}
}

// settle follows the writes: it releases the locks that they left, and lands the flights.
func (f *fill) settle(ctx context.Context) {
	f.renewal.Stop()
	var leftover []claim
	refused := 0
	for n := range f.claims {
		c := &f.claims[n]
		switch {
		case c.write == nil || c.fence != "" || c.write.Err() != nil:
			leftover = append(leftover, *c)
		case !c.write.OK():
			refused++
		}
		c.stored = c.write != nil && c.write.OK() && c.entry != nil
	}
	f.cache.release(leftover)
	for n := range f.claims {
		if c := &f.claims[n]; c.flight != nil {
			f.cache.flights.land(c.flight, outcome{started: f.started, answer: c.answer, fingerprint: f.method.Fingerprint})
		}
	}
	f.cache.count(ctx, f.counters, observe.RefusedStore, refused, 0)
}

// writeOf returns the call that stores a claim's entry, or nil if there is nothing to do but to release it.
func (f *fill) writeOf(c *claim) *sender.Call {
	if c.lease == nil {
		return nil
	}
	if c.entry != nil && c.entry.Kind != entry.Value && f.method.NullTTL == 0 {
		c.entry = nil
	}
	expected, stored, ttl := c.fence, "", int64(0)
	if c.entry != nil {
		fresh, kept := f.method.randomLifetimes(c.entry.Kind)
		c.entry.Lingers = kept > fresh
		if fresh != Forever && (c.entry.Lingers || f.method.Local > 0) {
			c.entry.FreshUntil = f.cache.now().Add(fresh).UnixMilli()
		}
		if kept != Forever {
			ttl = sender.Millis(kept)
		}
		stored = c.entry.Marshal(c.key, f.method.Fingerprint)
	}
	if c.fence == "" {
		if stored == "" {
			return nil
		}
		expected = c.lease.Token()
	}
	// With nothing to store, the old entry goes: it must not mask a row that is gone.
	c.writeArgs = writeArgs{expected, stored, ttl}
	return sender.Part(&f.cache.storer, c.key, len(stored), c)
}

// writeArgs are one entry's arguments of store.lua.
type writeArgs struct {
	expected, bytes string
	ttl             int64
}

// storer is the sender.Merger of stores.
type storer struct{ space keys.Space }

func (s *storer) Merge(parts []*sender.Call) *sender.Call {
	keys, args := make([]string, 2*len(parts)), append(make([]any, 0, 1+3*len(parts)), s.space.WakeChannel())
	for n, part := range parts {
		c := part.Data.(*claim)
		keys[n], keys[len(parts)+n] = c.key, s.space.Waiters(c.key)
		args = append(args, c.expected, c.bytes, c.ttl)
	}
	return storeScript.Call(keys, args...)
}

func (s *storer) Verdict(merged *sender.Call, n int) (ok, known bool) {
	verdicts := merged.Text()
	return n < len(verdicts) && verdicts[n] == '1', true
}

// abandon ends a fill without a store, unless it has ended.
func (f *fill) abandon(o outcome) {
	f.end.Do(func() {
		f.renewal.Stop()
		held := make([]claim, len(f.claims))
		for n := range f.claims {
			// The loader may still be writing the other fields.
			held[n] = claim{key: f.claims[n].key, lease: f.claims[n].lease, flight: f.claims[n].flight}
		}
		f.cache.release(held)
		for _, c := range held {
			if c.flight != nil {
				f.cache.flights.land(c.flight, o)
			}
		}
	})
}

// release gives up the claims' leases and wakes the processes that wait for them. It ignores the caller's context, which may be why.
func (c *Cache) release(claims []claim) {
	var held []*lease.Lease
	var calls []*sender.Call
	for _, claim := range claims {
		if claim.lease != nil {
			held = append(held, claim.lease)
			calls = append(calls, claim.lease.Release(), wakeScript.Call([]string{claim.key, c.space.Waiters(claim.key)}, c.space.WakeChannel()))
		}
	}
	c.sender.Run(context.Background(), calls...)
	for n, l := range held {
		if !calls[2*n].Answered() {
			c.janitor.Abandon(l)
		}
	}
}
