package engine

import "context"

// ambient is what a context carries. Reads on a context that has one skip the cache, so a hit needs
// a single look at its context.
type ambient struct {
	tx *Tx
	// bound is the context that the wrapper was bound to, if that is not this one's parent.
	bound context.Context
}

type ambientKey struct{}

var bypassOnly = &ambient{}

func ambientOf(ctx context.Context) *ambient {
	if a, ok := ctx.Value(ambientKey{}).(*ambient); ok {
		return a
	}
	return bypassOnly
}

func withAmbient(ctx context.Context, a *ambient) context.Context {
	return context.WithValue(ctx, ambientKey{}, a)
}

func bypassed(ctx context.Context) bool { return ctx.Value(ambientKey{}) != nil }

// Bypass is runtime.Bypass.
func Bypass(ctx context.Context) context.Context {
	if bypassed(ctx) {
		return ctx
	}
	return withAmbient(ctx, bypassOnly)
}

// InLoad returns the origin's context for a load. Reads on it skip the cache, since one could bake in
// a stale value, or wait for this very load's lock.
func InLoad(ctx context.Context) context.Context { return withAmbient(ctx, bypassOnly) }

// TxOf returns the transaction that ctx is in, or nil.
func TxOf(ctx context.Context) *Tx { return ambientOf(ctx).tx }

// BoundOf returns the context that ctx was last joined to, or nil.
func BoundOf(ctx context.Context) context.Context { return ambientOf(ctx).bound }

// Join puts ctx in the transaction or the Bypass of bound, if that is not nil.
func Join(ctx, bound context.Context) context.Context {
	if bound == nil {
		return ctx
	}
	tx := TxOf(bound)
	if tx == nil {
		return Bypass(ctx)
	}
	return withAmbient(ctx, &ambient{tx: tx, bound: bound})
}

// Handle is the underlying type of runtime.Cache.
type Handle struct {
	cache *Cache
	// bound is the context that runtime.Cache.In was given.
	bound context.Context
}

// NewHandle returns a handle that is bound to nothing.
func NewHandle(c *Cache) *Handle { return &Handle{cache: c} }

// Open returns the cache, which is nil for a nil handle, and the context that it is bound to, or nil.
func (h *Handle) Open() (*Cache, context.Context) {
	if h == nil {
		return nil, nil
	}
	return h.cache, h.bound
}

// In is runtime.Cache.In.
func (h *Handle) In(ctx context.Context) *Handle {
	if h == nil || !bypassed(ctx) {
		return h
	}
	if TxOf(ctx) == nil {
		ctx = Join(ctx, h.bound)
	}
	return &Handle{cache: h.cache, bound: ctx}
}
