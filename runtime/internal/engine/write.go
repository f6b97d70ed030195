package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

var (
	// ErrLockTimeout is runtime.ErrLockTimeout.
	ErrLockTimeout = errors.New("cachegen: timed out waiting for the lock")
	// ErrLockLost is runtime.ErrLockLost.
	ErrLockLost = errors.New("cachegen: the lock was lost")
)

// WithLockLost adds ErrLockLost to the outcome of a call, even to a success.
func WithLockLost(err error) error {
	switch {
	case err == nil:
		return ErrLockLost
	case errors.Is(err, ErrLockLost):
		return err
	}
	return fmt.Errorf("%w: %w", ErrLockLost, err)
}

// Write is one call of a write method.
type Write struct {
	Name string
	// Lock, if set, takes the method's locks and returns the context to go on with.
	Lock func(context.Context) (context.Context, Unlock, error)
	// Plan, if set, adds the method's targets. It is asked once for each [Pass].
	Plan func(*Plan, Pass)
	// HoldsTx is set if the origin or an argument holds a database transaction.
	HoldsTx bool
}

// Unlock releases locks, and reports whether somebody else may have had one of them meanwhile.
type Unlock func() (lost bool)

// Pass is one of the times at which a write's targets are evaluated.
type Pass int

// The passes.
const (
	// Before the call, targets have the values that it may change.
	Before Pass = iota
	// Unknown comes before the call too. It asks what the targets that need the result could name.
	Unknown
	// Returned is after the origin has returned, with or without an error.
	Returned
	// Panicked is in its place if the origin never returned.
	Panicked
)

// Plan is what a write does to the cache.
type Plan struct {
	Targets []store.Target
	// Unknown is evicted only if the write's outcome is never learnt.
	Unknown []fleet.Whole
	// Refills run after the evictions, if the write and its transaction succeeded.
	Refills []func(context.Context)
}

// Write locks, records its targets in the journal, and runs call. Then, however that ends, it evicts,
// unlocks and refills, or leaves that to the transaction that ctx is in.
func (c *Cache) Write(ctx context.Context, w Write, call func(context.Context) error) (err error) {
	var owed effects
	defer func() {
		if !TxOf(ctx).take(owed) && owed.settle(ctx, fleet.Succeeded).lockLost {
			err = WithLockLost(err)
		}
	}()

	inner := ctx
	if w.Lock != nil {
		var unlock Unlock
		if inner, unlock, err = w.Lock(ctx); err != nil {
			return err
		}
		if TxOf(ctx) != nil && TxOf(ctx).Running() {
			// The transaction keeps the locks themselves. This ends only the call's turn at them.
			defer func() { err = withLossOf(unlock, err) }()
		} else {
			owed.unlocks = []Unlock{unlock}
		}
	}
	if w.Plan == nil {
		return call(inner)
	}

	e := &eviction{cache: c, counters: c.countersOf(w.Name), outcome: fleet.Unsettled}
	w.Plan(&e.Plan, Before)
	w.Plan(&e.Plan, Unknown)
	c.writes.Add(1)
	owed.evictions = []*eviction{e}
	e.records = c.Fleet.Begin(ctx, e.distinctTargets(), e.Unknown)

	watched, foundTx := watchForTx(inner)
	pass := Panicked
	defer func() {
		e.planAfterCall(w, pass)
		if TxOf(ctx) == nil && (w.HoldsTx || foundTx()) {
			e.inUntoldTx = true
			c.reportUntoldTx(ctx, e.counters)
		} else if e.outcome == fleet.Succeeded {
			owed.refills = c.contained(e.Refills)
		}
	}()
	err = call(watched)
	pass, e.outcome = Returned, outcomeOf(inner, err)
	return err
}

func withLossOf(unlock Unlock, err error) error {
	if unlock() {
		return WithLockLost(err)
	}
	return err
}

// planAfterCall evaluates the targets again. One that uses the result may panic on what a failed
// write returns, which must not hide the origin's error.
func (e *eviction) planAfterCall(w Write, pass Pass) {
	defer func() {
		if recover() != nil && e.outcome == fleet.Succeeded {
			e.outcome = fleet.Unsettled
			e.cache.misuse(e.counters, "a target panicked on the write's result, so all that it could name is evicted",
				"let the target's expression accept every result")
		}
	}()
	w.Plan(&e.Plan, pass)
}

// watchForTx returns the origin's context, and a function that says whether the origin found a
// transaction in it.
func watchForTx(ctx context.Context) (_ context.Context, found func() bool) {
	if !watchable(ctx) || TxOf(ctx) != nil {
		return ctx, func() bool { return false }
	}
	watch := guard.NewWatch(ctx)
	return watch, watch.FoundTx
}

// watchable is false for an empty context, and for one of a framework's own type, which origins assert.
func watchable(ctx context.Context) bool {
	t := reflect.TypeOf(ctx)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	empty := ctx == context.Background() || ctx == context.TODO()
	return !empty && (t.PkgPath() == "context" || t == reflect.TypeFor[guard.Watch]())
}

// Evict evicts targets for a write that happened elsewhere.
func (c *Cache) Evict(ctx context.Context, name string, targets []store.Target) error {
	c.writes.Add(1)
	e := &eviction{cache: c, counters: c.countersOf(name), Plan: Plan{Targets: targets}}
	owed := effects{evictions: []*eviction{e}}
	if tx := TxOf(ctx); tx != nil {
		e.records = c.Fleet.Begin(ctx, targets, nil)
		if tx.take(owed) {
			return nil
		}
	}
	c.Fleet.Await(ctx, clock.Now())
	return owed.settle(ctx, fleet.Succeeded).err
}

// contained keeps the refills' panics from a write that has succeeded.
func (c *Cache) contained(refills []func(context.Context)) []func(context.Context) {
	for i, refill := range refills {
		refills[i] = func(ctx context.Context) {
			defer func() {
				if recover() != nil {
					c.Config.Logger.Warn("cachegen: the getter of a put panicked; its entry stays evicted")
				}
			}()
			refill(ctx)
		}
	}
	return refills
}
