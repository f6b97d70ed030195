package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/evictor"
	"github.com/cachegen/cachegen/runtime/observe"
)

// failureRepeat is when a failed write evicts once more, since the database may commit it after the caller has given up.
const failureRepeat = time.Second

// Plan is what a write does to the cache.
type Plan struct {
	Targets []evictor.Target
	// Refills run after the evictions, if the write and its transaction succeeded.
	Refills []func(context.Context)
}

// Write is one call of a write method.
type Write struct {
	Name  string
	Locks []Lock
	// Plan is asked before the call and again after it, however it ends. What it adds to the plan adds up.
	Plan func(plan *Plan, returned bool)
}

// effects is what is owed once a write, or a whole transaction, has ended.
type effects struct {
	evictions []eviction
	locks     []*heldLock
	refills   []refill
}

type eviction struct {
	cache    *Cache
	counters *counters
	targets  []evictor.Target
	failed   bool
}

type refill struct {
	cache *Cache
	run   func(context.Context)
}

// Write runs call under the write's locks. Then it evicts, unlocks and refills, or leaves that to the transaction that ctx is in.
func (c *Cache) Write(ctx context.Context, w Write, call func(context.Context) error) (err error) {
	var owed effects
	counters := c.methods.countersOf(w.Name)
	defer func() {
		if tx := ambientOf(ctx).tx; tx == nil || !tx.take(owed) {
			err = owed.settleCall(ctx, true, err)
		}
	}()

	inner, unlink, err := c.lock(ctx, counters, w.Locks, &owed)
	defer unlink()
	if err != nil {
		return err
	}
	if w.Plan == nil {
		return lostLock(inner, owed.locks, call(inner))
	}

	var plan Plan
	w.Plan(&plan, false)
	returned, succeeded := false, false
	c.writing.Add(1)
	defer func() {
		owed.evictions = []eviction{{cache: c, counters: counters, targets: plan.Targets, failed: !succeeded}}
		for _, run := range plan.Refills {
			if succeeded {
				owed.refills = append(owed.refills, refill{c, run})
			}
		}
	}()
	defer func() { w.Plan(&plan, returned) }()
	err = lostLock(inner, owed.locks, call(inner))
	returned, succeeded = true, err == nil
	return err
}

// Evict evicts targets for a write that happened elsewhere.
func (c *Cache) Evict(ctx context.Context, name string, targets []evictor.Target) error {
	c.writing.Add(1)
	owed := effects{evictions: []eviction{{cache: c, counters: c.methods.countersOf(name), targets: targets}}}
	if tx := ambientOf(ctx).tx; tx != nil && tx.take(owed) {
		return nil
	}
	_, err := owed.settle(ctx, true)
	return err
}

// settleCall returns the call's own error, since the backlog has the evictions that failed. Only a lost lock adds to it.
func (e *effects) settleCall(ctx context.Context, committed bool, err error) error {
	if lost, _ := e.settle(ctx, committed); lost {
		return withLoss(err)
	}
	return err
}

// settle evicts before it unlocks, so that the next holder of the lock cannot read what this write replaced.
func (e *effects) settle(ctx context.Context, committed bool) (lockLost bool, err error) {
	for rest := e.evictions; len(rest) > 0; {
		cache := rest[0].cache
		n := 1
		for n < len(rest) && rest[n].cache == cache {
			n++
		}
		err = errors.Join(err, cache.evict(rest[:n], committed))
		rest = rest[n:]
	}
	for _, lock := range slices.Backward(e.locks) {
		lockLost = lock.release() || lockLost
	}
	for _, ev := range e.evictions {
		ev.cache.count(ctx, ev.counters, observe.Eviction, len(ev.targets), 0)
	}
	if committed && !bypassed(ctx) {
		for _, refill := range e.refills {
			refill.contain(ctx)
		}
	}
	return lockLost, err
}

// evict sends several writes' evictions together.
func (c *Cache) evict(evictions []eviction, committed bool) error {
	defer c.writing.Add(-int64(len(evictions)))
	var targets []evictor.Target
	uncertain := !committed
	for n := range evictions {
		ev := &evictions[n]
		ev.targets = distinct(ev.targets)
		targets, uncertain = append(targets, ev.targets...), uncertain || ev.failed
	}
	if len(targets) == 0 {
		return nil
	}
	err := c.evictor.Evict(targets)
	if uncertain {
		c.evictor.Repeat(targets, failureRepeat+c.config.ReplicaLag)
	}
	if c.config.ReplicaLag > 0 {
		c.evictor.Repeat(targets, c.config.ReplicaLag)
	}
	return err
}

// distinct drops the repeats that come from evaluating targets before and after a call.
func distinct(targets []evictor.Target) []evictor.Target {
	slices.SortFunc(targets, func(a, b evictor.Target) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Member, b.Member))
	})
	return slices.Compact(targets)
}

// contain keeps a refill's panic from a write that has succeeded.
func (r refill) contain(ctx context.Context) {
	defer func() {
		if recover() != nil {
			r.cache.config.Logger.Warn("cachegen: the getter of a put panicked; its entry stays evicted")
		}
	}()
	r.run(ctx)
}
