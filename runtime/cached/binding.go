package cached

import (
	"context"

	"github.com/cachegen/cachegen/internal/methodkey"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// Binding ties a wrapper to its cache and its origin. It is small, so that making a wrapper for each
// transaction is cheap.
type Binding struct {
	// cache is nil in a wrapper that only forwards.
	cache *engine.Cache
	next  any
	// outside stands in for next once its transaction has ended. It is nil if nothing can.
	outside any
	// bound is the context of the transaction or Bypass that all the wrapper's calls belong to, or nil.
	bound context.Context
	// holdsTx is set if the origin holds a database transaction, whose rows must never be cached.
	holdsTx bool
	// audit is nil outside tests.
	audit Audit
}

// Bind returns the binding of a new wrapper around next.
func Bind(next any, cache *runtime.Cache) Binding {
	b := Binding{next: next}
	b.cache, b.bound = (*engine.Handle)(cache).Open()
	b.holdsTx = b.cache != nil && guard.HoldsTx(next)
	if !b.holdsTx && b.bound == nil {
		b.outside = next
	}
	return b
}

// InTx returns the binding of a wrapper around next, whose calls belong to the transaction of txCtx
// whatever their own contexts say.
func (b *Binding) InTx(txCtx context.Context, next any) Binding {
	return Binding{cache: b.cache, next: next, outside: b.outside, bound: txCtx, audit: b.audit}
}

// InTransaction reports whether a call on ctx runs in a transaction.
func (b *Binding) InTransaction(ctx context.Context) bool {
	return b.holdsTx || engine.TxOf(engine.Join(ctx, b.bound)) != nil
}

// JoinTx puts ctx, which an origin may have made from nothing, in the transaction of txCtx.
func JoinTx(ctx, txCtx context.Context) context.Context {
	if engine.TxOf(txCtx) == nil {
		return ctx // the wrapper has no cache
	}
	return engine.Join(ctx, txCtx)
}

// Scope is the function that scope= names.
type Scope = func(context.Context) (string, error)

func resolve(ctx context.Context, scope Scope) (keys.Scope, error) {
	if scope == nil {
		return "", nil
	}
	tenant, err := scope(ctx)
	if err != nil {
		return "", err
	}
	return keys.NewScope(tenant), nil
}

// Wrapper says how a generated wrapper caches, so that builds can tell whether they agree.
type Wrapper struct {
	// Name has the import path and the interface.
	Name    string
	Digests []Digest
	// Batches has the getter of each batch with of=, by their names.
	Batches map[string]string
}

// Digest covers all that decides whether an eviction reaches a read.
type Digest struct {
	Name, Package string
	Sum           uint64
}

// Link adds a wrapper to those that this program announces. Its result only lets a declaration call it.
func Link(w Wrapper) bool {
	digests := make(map[keys.Method]uint64, len(w.Digests))
	for _, d := range w.Digests {
		digests[keys.Method(methodkey.New(d.Name, d.Package))] = d.Sum
	}
	fleet.Link(w.Name, digests)
	for batch, getter := range w.Batches {
		engine.Declare(engine.Declaration{Name: batch, Getter: getter})
	}
	return true
}
