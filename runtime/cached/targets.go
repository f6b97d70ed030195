package cached

import (
	"context"

	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/evictor"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// Targets collects what a write evicts. A target whose arguments cannot be a key is dropped, since no read caches under it either.
type Targets struct {
	ctx      context.Context
	cache    engine.Engine
	scope    keys.Scope
	plan     *engine.Plan
	returned bool

	current named
	shared  bool
	scratch keyScratch
}

// Returned reports whether the origin has returned, so that its result can be used.
func (t *Targets) Returned() bool { return t.returned }

// Tag starts a tag. Its arguments go to the returned key, before the next target.
func (t *Targets) Tag(name string) *codec.Key {
	t.flush()
	t.shared = false
	return t.current.open(name)
}

// SharedTag is Tag for a tag that another program may keep local copies under.
func (t *Targets) SharedTag(name string) *codec.Key {
	key := t.Tag(name)
	t.shared = true
	return key
}

func (t *Targets) flush() {
	if name, args, err := t.current.close(); name != "" && err == nil {
		_, local := announced.Load(name)
		t.add(t.cache.TagTarget(name, t.scope, args, local || t.shared))
	}
}

func (t *Targets) add(target evictor.Target) { t.plan.Targets = append(t.plan.Targets, target) }

// Evict is the target Getter(args).
func (r *Read[A, R]) Evict(t *Targets, args A) {
	key, ok := r.entryKey(t.ctx, &t.scratch, t.cache.Space(), t.scope, args)
	if !ok {
		return
	}
	t.add(evictor.Target{Key: string(key), Announce: r.method.Local > 0})
	if r.method.Bloom != nil {
		t.add(t.cache.FilterTarget(&r.method, t.scope, key))
	}
}

// EvictAll is the bare target Getter. It cannot say which rows are new, so a Bloom filter goes too.
func (r *Read[A, R]) EvictAll(t *Targets) {
	t.add(evictor.Target{Key: t.cache.Space().Group(r.method.Stem, t.scope), Announce: r.method.Local > 0})
	if r.method.Bloom != nil {
		t.add(t.cache.FilterTarget(&r.method, t.scope, nil))
	}
}

// Put is the target of a put directive. It refills by an ordinary read, whose fence orders it against other writers; storing the
// writer's own row could leave the older of two.
func (r *Read[A, R]) Put(t *Targets, origin AnyOrigin, args A) {
	r.Evict(t, args)
	if !t.returned {
		return
	}
	outside, args := origin.outsideTx(), r.copyArgs(args)
	t.plan.Refills = append(t.plan.Refills, func(ctx context.Context) {
		_, _ = r.get(ctx, outside, args, true) // the write has succeeded, whatever becomes of this
	})
}
