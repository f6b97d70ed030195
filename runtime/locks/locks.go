// Package locks is the lock directive: a distributed lock around a method. Generated code imports it
// where a directive needs it; nothing else should.
package locks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

var errClosed = errors.New("cachegen: cannot take the lock: the cache is closed")

// Take adds the locks that one call needs to a set.
type Take func(*Set)

// Set is the locks of one call.
type Set struct{ wanted []*wanted }

type wanted struct {
	name string
	args codec.Key
	wait time.Duration
	key  string
}

// Add adds a lock. Its arguments go to the returned key.
func (s *Set) Add(name string, wait time.Duration) *codec.Key {
	w := &wanted{name: name, wait: wait}
	s.wanted = append(s.wanted, w)
	return &w.args
}

// holding is a lock that a call holds. Those of a context form a list, so that a call which is nested
// inside the holder enters again.
type holding struct {
	key   string
	outer *holding
	lost  func() bool
	leave engine.Unlock
	// left stops a context that outlives its call from entering again.
	left atomic.Bool
}

type holdingKey struct{}

func holdingsOf(ctx context.Context) *holding {
	h, _ := ctx.Value(holdingKey{}).(*holding)
	return h
}

// find returns the lock at key if ctx is inside a call that holds it, or else nil.
func find(ctx context.Context, key string) *holding {
	lists := []*holding{holdingsOf(ctx)}
	if bound := engine.BoundOf(ctx); bound != nil {
		lists = append(lists, holdingsOf(bound))
	}
	for _, h := range lists {
		for ; h != nil; h = h.outer {
			if h.key == key && !h.left.Load() {
				return h
			}
		}
	}
	return nil
}

// Lock implements cached.Locker. It takes the locks in the order of their keys, so that two calls
// cannot wait for each other. The returned context is cancelled if one is lost.
func (take Take) Lock(
	ctx context.Context, c *engine.Cache, method string, scope keys.Scope,
) (context.Context, engine.Unlock, error) {
	var set Set
	take(&set)
	for _, w := range set.wanted {
		if err := w.args.Err(); err != nil {
			return nil, nil, fmt.Errorf("cachegen: cannot take the lock %s: %w", w.name, err)
		}
		w.key = c.Space.Lock(w.name, scope, w.args.Bytes())
	}
	slices.SortFunc(set.wanted, func(a, b *wanted) int { return cmp.Compare(a.key, b.key) })

	call := newCall(ctx, c)
	for _, w := range set.wanted {
		if err := call.lock(w, method); err != nil {
			if call.unlock() {
				err = engine.WithLockLost(err)
			}
			return nil, nil, err
		}
	}
	if call.anyLost() {
		call.unlock()
		return nil, nil, engine.ErrLockLost
	}
	return engine.Bypass(call.ctx), call.unlock, nil
}

// call is the locks that one call has taken so far.
type call struct {
	cache  *engine.Cache
	tx     *engine.Tx // or nil
	ctx    context.Context
	cancel context.CancelCauseFunc
	taken  []*holding
	// unlink stops listening to the transaction.
	unlink func() bool
}

func newCall(ctx context.Context, cache *engine.Cache) *call {
	c := &call{cache: cache, unlink: func() bool { return false }}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	if tx := engine.TxOf(ctx); tx != nil && tx.Running() {
		// A bound wrapper's calls need not have the transaction's context, which is what a loss cancels.
		c.tx = tx
		c.unlink = context.AfterFunc(tx.Context, func() {
			if cause := context.Cause(tx.Context); errors.Is(cause, engine.ErrLockLost) {
				c.cancel(cause)
			}
		})
	}
	return c
}

func (c *call) lock(w *wanted, method string) error {
	if outer := find(c.ctx, w.key); outer != nil {
		if outer.lost() {
			return engine.ErrLockLost
		}
		return nil
	}
	if c.cache.Closed() {
		return errClosed
	}

	began := time.Now()
	h := &holding{key: w.key, outer: holdingsOf(c.ctx)}
	table := engine.Extension(c.cache, newTable)
	var err error
	if c.tx != nil {
		err = h.lockInTx(c.ctx, c.tx, table, w.wait)
	} else {
		var lock held
		lock, err = table.acquire(c.ctx, w.key, w.wait, func() { c.cancel(engine.ErrLockLost) })
		h.lost, h.leave = lock.lost, lock.release
	}
	if err == nil {
		c.taken = append(c.taken, h)
		c.ctx = context.WithValue(c.ctx, holdingKey{}, h)
	}
	c.cache.CountLockWait(c.ctx, method, time.Since(began))
	return err
}

// anyLost asks the locks too, since a process that was paused can get here before their timers fire.
func (c *call) anyLost() bool {
	isLost := func(h *holding) bool { return h.lost() }
	return errors.Is(context.Cause(c.ctx), engine.ErrLockLost) || slices.ContainsFunc(c.taken, isLost)
}

func (c *call) unlock() (lost bool) {
	lost = c.anyLost()
	for _, h := range slices.Backward(c.taken) {
		h.left.Store(true)
		lost = h.leave() || lost
	}
	c.unlink()
	c.cancel(nil)
	return lost
}
