package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/mutex"
	"github.com/cachegen/cachegen/runtime/observe"
)

var errClosed = errors.New("cachegen: cannot take the lock: the cache is closed")

// Lock is a lock that a write needs.
type Lock struct {
	Key  string
	Wait time.Duration
}

// heldLock is a lock of a lock directive. Those that a context holds form a list, which is what makes them re-entrant.
type heldLock struct {
	key   string
	held  mutex.Held
	outer *heldLock
	// released stops a context that outlives its call from re-entering.
	released atomic.Bool
}

func (l *heldLock) release() (lost bool) {
	l.released.Store(true)
	return l.held.Release()
}

// holding returns the lock at key if the context holds it, or else nil.
func (a *ambient) holding(key string) *heldLock {
	for _, first := range []*heldLock{a.locks, a.joined} {
		for l := first; l != nil; l = l.outer {
			if l.key == key && !l.released.Load() {
				return l
			}
		}
	}
	if a.tx == nil {
		return nil
	}
	return a.tx.holding(key)
}

// lock takes the locks that ctx does not hold yet, in the order of their keys, and adds them to owed. It returns the origin's context,
// which is cancelled if one is lost, and a function to call when the origin has returned.
func (c *Cache) lock(ctx context.Context, counters *counters, locks []Lock, owed *effects) (context.Context, func(), error) {
	if len(locks) == 0 {
		return ctx, func() {}, nil
	}
	inner, cancel := context.WithCancelCause(ctx)
	unlink := func() { cancel(nil) }
	a := *ambientOf(ctx)
	tx := a.tx
	if tx != nil {
		// A bound wrapper's calls need not have the transaction's context, which is what a loss cancels.
		stop := context.AfterFunc(tx.ctx, func() {
			if cause := context.Cause(tx.ctx); errors.Is(cause, mutex.ErrLost) {
				cancel(cause)
			}
		})
		unlink = func() { stop(); cancel(nil) }
	}
	lost := func() {
		cancel(mutex.ErrLost)
		if tx != nil {
			tx.cancel(mutex.ErrLost)
		}
	}

	slices.SortFunc(locks, func(a, b Lock) int { return cmp.Compare(a.Key, b.Key) })
	for _, lock := range locks {
		if outer := a.holding(lock.Key); outer != nil {
			if outer.held.Lost() {
				return nil, unlink, mutex.ErrLost
			}
			continue
		}
		if c.closed.Load() {
			return nil, unlink, errClosed
		}
		began := time.Now()
		held, err := c.locks.Acquire(inner, lock.Key, lock.Wait, lost)
		if err == nil {
			a.locks = &heldLock{key: lock.Key, held: held, outer: a.locks}
			owed.locks = append(owed.locks, a.locks)
		}
		c.count(ctx, counters, observe.LockWait, 1, time.Since(began))
		if err != nil {
			return nil, unlink, lostLock(inner, owed.locks, err)
		}
	}
	if err := lostLock(inner, owed.locks, nil); err != nil {
		return nil, unlink, err
	}
	return context.WithValue(inner, ambientKey{}, &a), unlink, nil
}

// lostLock adds ErrLost to the outcome of a call that may not have been alone under its locks, even to a success. It asks the locks too,
// since a process that was paused can get here before their timers fire.
func lostLock(ctx context.Context, locks []*heldLock, err error) error {
	lost := func(l *heldLock) bool { return l.held.Lost() }
	if len(locks) > 0 && (errors.Is(context.Cause(ctx), mutex.ErrLost) || slices.ContainsFunc(locks, lost)) {
		return withLoss(err)
	}
	return err
}

func withLoss(err error) error {
	if err == nil || errors.Is(err, mutex.ErrLost) {
		return cmp.Or(err, mutex.ErrLost)
	}
	return fmt.Errorf("%w: %w", mutex.ErrLost, err)
}
