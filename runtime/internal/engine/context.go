package engine

import "context"

// ambient is what a context carries. Reads on a context that has one skip the cache, so a hit needs a single look at its context.
type ambient struct {
	tx    *Tx
	locks *heldLock
}

type ambientKey struct{}

var bypassOnly = &ambient{}

func ambientOf(ctx context.Context) *ambient {
	if a, ok := ctx.Value(ambientKey{}).(*ambient); ok {
		return a
	}
	return bypassOnly
}

func bypassed(ctx context.Context) bool { return ctx.Value(ambientKey{}) != nil }

// Bypass is runtime.Bypass.
func Bypass(ctx context.Context) context.Context {
	if bypassed(ctx) {
		return ctx
	}
	return context.WithValue(ctx, ambientKey{}, bypassOnly)
}

// TxOf returns the transaction that ctx is in, or nil.
func TxOf(ctx context.Context) *Tx { return ambientOf(ctx).tx }

// WithTx puts ctx in a transaction, unless tx is nil.
func WithTx(ctx context.Context, tx *Tx) context.Context {
	a := ambientOf(ctx)
	if tx == nil || a.tx == tx {
		return ctx
	}
	return context.WithValue(ctx, ambientKey{}, &ambient{tx: tx, locks: a.locks})
}
