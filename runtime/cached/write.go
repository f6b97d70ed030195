package cached

import (
	"context"
	"fmt"
	"time"

	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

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
func (b *binding) Write(ctx context.Context, w Write, call func(context.Context) error) error {
	ctx = b.join(ctx)
	if w.Tx {
		w.Tx = false
		return engine.RunTx(ctx, func(ctx context.Context) error {
			inside := binding{cache: b.cache, tx: ctx}
			return inside.Write(ctx, w, call)
		})
	}
	scope, err := resolve(ctx, w.Scope)
	if err != nil {
		return err
	}

	write := engine.Write{Name: w.Name}
	if w.Locks != nil {
		locks := Locks{space: b.cache.Space(), scope: scope}
		w.Locks(&locks)
		if locks.flush(); locks.err != nil {
			return locks.err
		}
		write.Locks = locks.locks
	}
	if w.Targets != nil {
		targets := Targets{ctx: ctx, cache: b.cache, scope: scope}
		write.Plan = func(plan *engine.Plan, returned bool) {
			targets.plan, targets.returned = plan, returned
			w.Targets(&targets)
			targets.flush()
		}
	}
	return b.cache.Write(ctx, write, call)
}

// Evict is an Evict method. An error other than the scope's means that the eviction will be replayed.
func (b *binding) Evict(ctx context.Context, w Write) error {
	ctx = b.join(ctx)
	scope, err := resolve(ctx, w.Scope)
	if err != nil {
		return err
	}
	targets := Targets{ctx: ctx, cache: b.cache, scope: scope, plan: &engine.Plan{}}
	w.Targets(&targets)
	targets.flush()
	return b.cache.Evict(ctx, w.Name, targets.plan.Targets)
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
