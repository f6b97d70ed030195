package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/cachegen/cachegen/runtime/internal/fleet"
)

// Tx collects what the writes in a transaction owe, for any number of caches.
type Tx struct {
	// Context is the one that the transaction's body gets. Cancel ends it when a lock is lost.
	Context context.Context
	Cancel  context.CancelCauseFunc
	// Locks belongs to package locks, which keeps each lock until the transaction ends.
	Locks sync.Map

	mu    sync.Mutex
	ended bool
	owed  effects
}

// RunTx is runtime.Cache.Tx.
func RunTx(ctx context.Context, body func(context.Context) error) (err error) {
	if outer := TxOf(ctx); outer != nil && outer.Running() {
		return body(ctx)
	}

	inner, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	tx := &Tx{Context: inner, Cancel: cancel}
	outcome := fleet.Unsettled // unless the body returns
	// A failure evicts too: the body may have committed before it failed.
	defer func() {
		tx.mu.Lock()
		tx.ended = true
		tx.mu.Unlock()
		lost := errors.Is(context.Cause(inner), ErrLockLost)
		if tx.owed.settle(ctx, outcome).lockLost || lost {
			err = WithLockLost(err)
		}
	}()
	err = body(withAmbient(inner, &ambient{tx: tx, bound: BoundOf(ctx)}))
	outcome = outcomeOf(inner, err)
	return err
}

// Running reports whether the transaction's body has not returned yet.
func (tx *Tx) Running() bool { return tx.take(effects{}) }

// KeepUntilEnd makes the transaction release a lock after its evictions. It reports false if the
// transaction has ended.
func (tx *Tx) KeepUntilEnd(unlock Unlock) bool { return tx.take(effects{unlocks: []Unlock{unlock}}) }

// take makes the effects the transaction's, or reports false if there is none or it has ended.
func (tx *Tx) take(e effects) bool {
	if tx == nil {
		return false
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.ended {
		return false
	}
	tx.owed.evictions = append(tx.owed.evictions, e.evictions...)
	tx.owed.unlocks = append(tx.owed.unlocks, e.unlocks...)
	tx.owed.refills = append(tx.owed.refills, e.refills...)
	return true
}
