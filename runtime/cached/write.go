package cached

import (
	"context"
	"fmt"
	"time"

	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// Origin is a wrapper's only state, so that making a wrapper for each transaction is cheap.
type Origin[O any] struct {
	// Next is the implementation that the wrapper forwards to.
	Next O

	cache engine.Engine
	// tx is the transaction's context, in the wrapper that a tx method hands to its callback. Outside that transaction, root stands in for Next.
	tx   context.Context
	root O
}

// NewOrigin returns the state of a new wrapper.
func NewOrigin[O any](next O, cache *runtime.Cache) Origin[O] {
	if cache == nil {
		panic("cachegen: a wrapper was made with a nil *runtime.Cache")
	}
	return Origin[O]{Next: next, cache: (*engine.Handle)(cache).Engine(), root: next}
}

// Bind returns the state of a wrapper around next, whose calls belong to the transaction of txCtx whatever their own contexts say.
func (o Origin[O]) Bind(txCtx context.Context, next O) Origin[O] {
	o.Next, o.tx = next, txCtx
	return o
}

func (o Origin[O]) join(ctx context.Context) context.Context {
	if o.tx == nil {
		return ctx
	}
	return JoinTx(ctx, o.tx)
}

// JoinTx puts ctx, which an origin may have made from nothing, in the transaction of txCtx.
func JoinTx(ctx, txCtx context.Context) context.Context {
	return engine.Join(ctx, txCtx)
}

// Write is a method's evict, put, lock and tx directives.
type Write struct {
	Name  string
	Scope Scope
	Locks func(*Locks)
	// Targets is called before the origin and again after it, however that ends.
	Targets func(*Targets)
	Tx      bool
}

// Write runs call as w says.
func (o Origin[O]) Write(ctx context.Context, w Write, call func(context.Context) error) error {
	ctx = o.join(ctx)
	if w.Tx {
		w.Tx = false
		return engine.RunTx(ctx, func(ctx context.Context) error {
			o.tx = ctx
			return o.Write(ctx, w, call)
		})
	}
	scope, err := resolve(ctx, w.Scope)
	if err != nil {
		return err
	}

	write := engine.Write{Name: w.Name}
	if w.Locks != nil {
		locks := Locks{space: o.cache.Space(), scope: scope}
		w.Locks(&locks)
		if locks.flush(); locks.err != nil {
			return locks.err
		}
		write.Locks = locks.locks
	}
	if w.Targets != nil {
		targets := Targets{ctx: ctx, cache: o.cache, scope: scope}
		write.Plan = func(plan *engine.Plan, returned bool) {
			targets.plan, targets.returned = plan, returned
			w.Targets(&targets)
			targets.flush()
		}
	}
	return o.cache.Write(ctx, write, call)
}

// Evict is an Evict method. An error other than the scope's means that the eviction will be replayed.
func (o Origin[O]) Evict(ctx context.Context, w Write) error {
	ctx = o.join(ctx)
	scope, err := resolve(ctx, w.Scope)
	if err != nil {
		return err
	}
	targets := Targets{ctx: ctx, cache: o.cache, scope: scope, plan: &engine.Plan{}}
	w.Targets(&targets)
	targets.flush()
	return o.cache.Evict(ctx, w.Name, targets.plan.Targets)
}

// Locks collects the locks of a call.
type Locks struct {
	current named
	wait    time.Duration
	space   keys.Space
	scope   keys.Scope
	locks   []engine.Lock
	err     error
}

// Add starts a lock. Its arguments go to the returned key, before the next Add.
func (l *Locks) Add(name string, wait time.Duration) *codec.Key {
	l.flush()
	l.wait = wait
	return l.current.open(name)
}

func (l *Locks) flush() {
	if name, args, err := l.current.close(); err != nil {
		l.err = fmt.Errorf("cachegen: cannot take the lock %s: %w", name, err)
	} else if name != "" {
		l.locks = append(l.locks, engine.Lock{Key: l.space.Lock(name, l.scope, args), Wait: l.wait})
	}
}
