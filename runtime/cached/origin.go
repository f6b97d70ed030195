package cached

import (
	"context"

	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/internal/engine"
)

// Origin is a wrapper's only state, so that making a wrapper for each transaction is cheap.
type Origin[O any] struct {
	// Next is the implementation that the wrapper forwards to.
	Next O
	// root stands in for Next outside the binding's transaction.
	root O
	binding
}

type binding struct {
	cache engine.Engine
	// tx is the transaction's context, in the wrapper that a tx method hands to its callback.
	tx context.Context
}

// AnyOrigin is a pointer to an Origin. Reads use it in place of a type parameter, because the compiler spells out all of an interface's
// methods each time that it instantiates something with it, which is quadratic.
type AnyOrigin interface {
	bound() *binding
	outsideTx() AnyOrigin
}

// NewOrigin returns the state of a new wrapper.
func NewOrigin[O any](next O, cache *runtime.Cache) Origin[O] {
	if cache == nil {
		panic("cachegen: a wrapper was made with a nil *runtime.Cache")
	}
	return Origin[O]{Next: next, root: next, binding: binding{cache: (*engine.Handle)(cache).Engine()}}
}

// Bind returns the state of a wrapper around next, whose calls belong to the transaction of txCtx whatever their own contexts say.
func (o *Origin[O]) Bind(txCtx context.Context, next O) Origin[O] {
	return Origin[O]{Next: next, root: o.root, binding: binding{cache: o.cache, tx: txCtx}}
}

func (o *Origin[O]) outsideTx() AnyOrigin {
	return &Origin[O]{Next: o.root, root: o.root, binding: binding{cache: o.cache}}
}

func (b *binding) bound() *binding { return b }

func (b *binding) join(ctx context.Context) context.Context {
	if b.tx == nil {
		return ctx
	}
	return JoinTx(ctx, b.tx)
}

// JoinTx puts ctx, which an origin may have made from nothing, in the transaction of txCtx.
func JoinTx(ctx, txCtx context.Context) context.Context {
	return engine.Join(ctx, txCtx)
}

// Loader makes a ReadSpec's Load. Inlined into a package's initialiser, it would take quadratic time to compile.
//
//go:noinline
func Loader[O, A, R any](load func(ctx context.Context, next O, args A) (R, error)) func(context.Context, AnyOrigin, A) (R, error) {
	return func(ctx context.Context, origin AnyOrigin, args A) (R, error) {
		return load(ctx, origin.(*Origin[O]).Next, args)
	}
}

// Lister makes a Bloom's List.
func Lister[O, A any](list func(ctx context.Context, next O, add func(A)) error) func(context.Context, AnyOrigin, func(A)) error {
	return func(ctx context.Context, origin AnyOrigin, add func(A)) error {
		return list(ctx, origin.(*Origin[O]).Next, add)
	}
}
