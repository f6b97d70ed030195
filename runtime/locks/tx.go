package locks

import (
	"context"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/engine"
)

// txLock is a lock that a transaction keeps until it ends, since its writes are not visible before.
// The transaction's calls take turns at it, so that its goroutines exclude each other too.
type txLock struct {
	turn chan struct{}
	held *held // belongs to whoever has the turn
}

// lockInTx waits for the transaction's turn at the lock, and takes the lock itself if it is the first.
func (h *holding) lockInTx(ctx context.Context, tx *engine.Tx, t *table, wait time.Duration) error {
	found, _ := tx.Locks.LoadOrStore(h.key, &txLock{turn: make(chan struct{}, 1)})
	shared, deadline := found.(*txLock), time.Now().Add(wait)
	select {
	case shared.turn <- struct{}{}:
	case <-time.After(wait):
		return engine.ErrLockTimeout
	case <-ctx.Done():
		return ctx.Err()
	}

	release := func() bool { return false }
	if shared.held == nil || !tx.Running() {
		lock, err := t.acquire(ctx, h.key, time.Until(deadline), func() { tx.Cancel(engine.ErrLockLost) })
		if err != nil {
			<-shared.turn
			return err
		}
		shared.held = &lock
		if !tx.KeepUntilEnd(lock.release) {
			release = lock.release
		}
	}
	h.lost = shared.held.lost
	h.leave = func() bool {
		defer func() { <-shared.turn }()
		return release()
	}
	return nil
}
