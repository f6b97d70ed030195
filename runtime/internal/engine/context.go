package engine

import (
	"cmp"
	"context"
)

// Ambient is what a context carries. Reads on a context that has one skip the cache, so a hit needs a single look at its context.
type Ambient struct {
	tx    *Tx
	locks *heldLock
	// joined are the locks that were held around a tx method's callback.
	joined *heldLock
}

type ambientKey struct{}

var bypassOnly = &Ambient{}

func ambientOf(ctx context.Context) *Ambient {
	if a, ok := ctx.Value(ambientKey{}).(*Ambient); ok {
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

// InTx returns what ctx carries if that includes a transaction, or else nil.
func InTx(ctx context.Context) *Ambient {
	if a := ambientOf(ctx); a.tx != nil {
		return a
	}
	return nil
}

// Join puts ctx in the transaction of another context, and under its locks. A nil other leaves ctx as it is.
func Join(ctx context.Context, other *Ambient) context.Context {
	a := ambientOf(ctx)
	if other == nil || a == other {
		return ctx
	}
	return context.WithValue(ctx, ambientKey{}, &Ambient{tx: other.tx, locks: a.locks, joined: cmp.Or(other.locks, other.joined, a.joined)})
}
