package engine

import (
	"cmp"
	"context"
)

// ambient is what a context carries. Reads on a context that has one skip the cache, so a hit needs a single look at its context.
type ambient struct {
	tx    *transaction
	locks *heldLock
	// joined are the locks that were held around a tx method's callback.
	joined *heldLock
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

// InTx reports whether ctx is in a transaction.
func InTx(ctx context.Context) bool { return ambientOf(ctx).tx != nil }

// Join puts ctx in the transaction of txCtx, and under its locks.
func Join(ctx, txCtx context.Context) context.Context { return join(ctx, ambientOf(txCtx)) }

func join(ctx context.Context, other *ambient) context.Context {
	a := ambientOf(ctx)
	if other.tx == nil || a == other {
		return ctx
	}
	return context.WithValue(ctx, ambientKey{}, &ambient{tx: other.tx, locks: a.locks, joined: cmp.Or(other.locks, other.joined, a.joined)})
}
