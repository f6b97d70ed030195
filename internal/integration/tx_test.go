package integration

import (
	"context"
	"errors"
	"testing"
)

var errRollback = errors.New("roll back")

func TestTransactionReadsItsOwnWritesAndEvictsAfterTheCommit(t *testing.T) {
	for name, read := range readers {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 2, newDatabase(1))
			written := &Row{ID: 1}
			check(t, f.nodes[0].InTx(ctx, func(tx Rows) error {
				check(t, tx.InTx(ctx, func(nested Rows) error { return nested.Save(ctx, written) }))
				read.want(t, tx, 1, uncommitted)
				// An eviction made by now would let this read put the old row back for good.
				read.want(t, f.nodes[1], 1, 1)
				return nil
			}))
			read.want(t, f.nodes[1], 1, written.Version)
		})
	}
}

func TestRolledBackWriteNeverReachesTheCache(t *testing.T) {
	for name, end := range map[string]func() error{"error": func() error { return errRollback }, "panic": func() error { panic(errRollback) }} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 1, newDatabase(1))
			err := func() (err error) {
				defer func() {
					if recovered, ok := recover().(error); ok {
						err = recovered
					}
				}()
				return f.nodes[0].InTx(ctx, func(tx Rows) error {
					check(t, tx.Put(ctx, &Row{ID: 1}))
					get.want(t, tx, 1, uncommitted)
					return end()
				})
			}()
			wantError(t, err, errRollback)
			if keys := f.keys("*"); len(keys) > 0 {
				t.Errorf("Redis has %q", keys)
			}
			get.want(t, f.nodes[0], 1, 1)
		})
	}
}

func TestTxEvictsWhenTheOutermostReturnsEvenByPanic(t *testing.T) {
	f := newFleet(t, 2, newDatabase(1))
	n := f.nodes[0]
	get.want(t, n, 1, 1)
	func() {
		defer func() { _ = recover() }()
		_ = n.cache.Tx(ctx, func(ctx context.Context) error {
			check(t, n.cache.Tx(ctx, func(ctx context.Context) error { return n.Save(ctx, &Row{ID: 1}) }))
			get.want(t, f.nodes[1], 1, 1)
			if got := must(n.Get(ctx, 1)); got.Version != 2 {
				t.Errorf("the transaction read %+v", got)
			}
			panic("after the commit")
		})
	}()
	get.want(t, f.nodes[1], 1, 2)
}

func TestPutInATransactionRefillsAfterTheCommit(t *testing.T) {
	f := newFleet(t, 2, newDatabase(1))
	check(t, f.nodes[0].InTx(ctx, func(tx Rows) error { return tx.Put(ctx, &Row{ID: 1}) }))
	get.want(t, f.nodes[1], 1, 2)
	if stats := f.nodes[1].stats("Get"); stats.Hits != 1 {
		t.Errorf("counted %+v", stats)
	}
}

func TestWriteOnTheContextOfAnEndedTxStillEvicts(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1))
	n := f.nodes[0]
	var leaked context.Context
	check(t, n.cache.Tx(ctx, func(ctx context.Context) error { leaked = context.WithoutCancel(ctx); return nil }))
	get.want(t, n, 1, 1)
	check(t, n.Save(leaked, &Row{ID: 1}))
	get.want(t, n, 1, 2)
}
