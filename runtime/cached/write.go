package cached

import (
	"context"
	"errors"
	"slices"

	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// Write is a method's evict, put, lock and tx directives.
type Write struct {
	Name  string
	Scope Scope
	// Locks comes from package locks, which only its users link.
	Locks Locker
	// Targets is called twice before the origin and once after it, however that ends.
	Targets func(*Targets)
	Tx      bool
	// Handles are the arguments that are database handles, and so may be transactions.
	Handles []any
	// Values is for the audit in tests: the arguments, and then pointers to the results.
	Values []any
}

// Locker takes the locks of one call.
type Locker interface {
	Lock(ctx context.Context, c *engine.Cache, method string, scope keys.Scope) (context.Context, engine.Unlock, error)
}

var errNoCache = errors.New("cachegen: cannot take the lock: the wrapper has a nil cache")

// Write runs call as w says.
func (b *Binding) Write(ctx context.Context, w Write, call func(context.Context) error) error {
	if b.audit != nil {
		holdsTx := b.holdsTx || slices.ContainsFunc(w.Handles, guard.HoldsTx)
		defer b.audit.Write(engine.Join(ctx, b.bound), w.Name, w.Values, holdsTx)()
	}
	switch {
	case b.cache == nil && w.Locks != nil:
		return errNoCache
	case b.cache == nil:
		return call(ctx)
	case w.Tx:
		return engine.RunTx(engine.Join(ctx, b.bound), func(ctx context.Context) error { return b.write(ctx, w, call) })
	}
	return b.write(engine.Join(ctx, b.bound), w, call)
}

func (b *Binding) write(ctx context.Context, w Write, call func(context.Context) error) error {
	scope, err := resolve(ctx, w.Scope)
	if err != nil {
		return err
	}
	write := engine.Write{Name: w.Name, HoldsTx: b.holdsTx || slices.ContainsFunc(w.Handles, guard.HoldsTx)}
	if w.Locks != nil {
		write.Lock = func(ctx context.Context) (context.Context, engine.Unlock, error) {
			return w.Locks.Lock(ctx, b.cache, w.Name, scope)
		}
	}
	if w.Targets == nil {
		return b.cache.Write(ctx, write, call)
	}

	targets := b.newTargets(ctx, scope)
	write.Plan = func(plan *engine.Plan, pass engine.Pass) { targets.collect(w.Targets, plan, pass) }
	return b.cache.Write(ctx, write, func(ctx context.Context) error {
		err := call(ctx)
		targets.failed = err != nil
		return err
	})
}

func (b *Binding) newTargets(ctx context.Context, scope keys.Scope) *Targets {
	return &Targets{ctx: ctx, binding: b, space: b.cache.Space, scope: scope}
}

// Evict is an Evict method. An error other than the scope's means that the eviction will be replayed.
func (b *Binding) Evict(ctx context.Context, w Write) error {
	if b.cache == nil {
		return nil
	}
	ctx = engine.Join(ctx, b.bound)
	scope, err := resolve(ctx, w.Scope)
	if err != nil {
		return err
	}
	var plan engine.Plan
	b.newTargets(ctx, scope).collect(w.Targets, &plan, engine.Before)
	return b.cache.Evict(ctx, w.Name, plan.Targets)
}
