package engine

import (
	"context"
	"slices"
	"sync"
)

// transaction collects what the writes in a transaction owe, for any number of caches.
type transaction struct {
	ctx    context.Context
	cancel context.CancelCauseFunc

	mu    sync.Mutex
	ended bool
	owed  effects
}

// RunTx is runtime.Cache.Tx.
func RunTx(ctx context.Context, body func(context.Context) error) (err error) {
	if outer := ambientOf(ctx).tx; outer != nil && outer.take(effects{}) {
		return body(ctx)
	}

	inner, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	tx, returned := &transaction{ctx: inner, cancel: cancel}, false
	// A failure evicts too: the body may have committed before it failed.
	defer func() {
		tx.mu.Lock()
		tx.ended = true
		tx.mu.Unlock()
		err = lostLock(inner, tx.owed.locks, err)
		err = tx.owed.settleCall(ctx, returned && err == nil, err)
	}()
	err = body(join(inner, &ambient{tx: tx}))
	returned = true
	return err
}

// take makes the effects the transaction's, or reports false if it has ended.
func (tx *transaction) take(e effects) bool {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.ended {
		return false
	}
	tx.owed.evictions = append(tx.owed.evictions, e.evictions...)
	tx.owed.locks = append(tx.owed.locks, e.locks...)
	tx.owed.refills = append(tx.owed.refills, e.refills...)
	return true
}

func (tx *transaction) holding(key string) *heldLock {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if i := slices.IndexFunc(tx.owed.locks, func(l *heldLock) bool { return l.key == key }); i >= 0 && !tx.ended {
		return tx.owed.locks[i]
	}
	return nil
}
