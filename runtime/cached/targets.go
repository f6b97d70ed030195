package cached

import (
	"context"
	"slices"

	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// Targets collects what a write evicts. A target whose arguments cannot be a key is dropped, since
// no read caches under it either.
type Targets struct {
	ctx     context.Context
	binding *Binding
	space   keys.Space
	scope   keys.Scope
	pass    engine.Pass
	failed  bool

	tags    Tags
	others  []store.Target
	later   []func(keys.Space, keys.Scope) (store.Target, bool)
	unknown []fleet.Whole
	refills []func(context.Context)
	scratch keyScratch
}

// collect runs a write's Targets function for one pass, and adds what it names to the plan.
func (t *Targets) collect(targets func(*Targets), plan *engine.Plan, pass engine.Pass) {
	t.pass, t.others, t.later, t.unknown, t.refills = pass, t.others[:0], nil, nil, nil
	t.tags.begin(t.space, t.scope, nil)
	defer func() { // what was named before a panic counts too
		named := t.end()
		plan.Refills = append(plan.Refills, t.refills...)
		if pass != engine.Unknown {
			plan.Targets = append(plan.Targets, named...)
			return
		}
		plan.Unknown = t.unknown
		known := make(map[store.Target]bool, len(plan.Targets))
		for _, target := range plan.Targets {
			known[target] = true
		}
		for _, target := range slices.DeleteFunc(named, func(target store.Target) bool { return known[target] }) {
			plan.Unknown = append(plan.Unknown, fleet.Whole(target.Key))
		}
	}()
	targets(t)
}

func (t *Targets) end() []store.Target {
	for _, later := range t.later {
		if target, ok := later(t.space, t.scope); ok {
			t.others = append(t.others, target)
		}
	}
	tags, _ := t.tags.end()
	for _, key := range tags {
		t.delete(key)
	}
	return t.others
}

func (t *Targets) delete(key string) { t.others = append(t.others, store.Target{Key: key}) }

// Later is for package bloom. It adds a target, if there is one, once generated code has written its arguments.
func (t *Targets) Later(target func(keys.Space, keys.Scope) (store.Target, bool)) {
	t.later = append(t.later, target)
}

// Returned reports whether the origin has returned, so that its result can be used.
func (t *Targets) Returned() bool { return t.pass == engine.Returned }

// Failed reports whether the origin has returned an error, so that its result is probably empty.
func (t *Targets) Failed() bool { return t.failed }

// Unknown reports whether this is the pass that asks what the targets which need the result could
// name. What is named only in this pass is evicted only if the write's outcome is never learnt.
func (t *Targets) Unknown() bool { return t.pass == engine.Unknown }

// Tag starts a tag. Its arguments go to the returned key, before the next tag.
func (t *Targets) Tag(name string) *codec.Key { return t.tags.Add(name) }

// UnscopedTag is Tag for a tag that crosses scopes.
func (t *Targets) UnscopedTag(name string) *codec.Key { return t.tags.AddUnscoped(name) }

// UnknownTag names a tag for all its arguments, in the Unknown pass.
func (t *Targets) UnknownTag(name string) {
	t.unknown = append(t.unknown, fleet.Whole(keys.TagFamily(name)))
}

// Evict is the target Getter(args).
func (r *Read) Evict(t *Targets, call Call) {
	key, ok := r.entryKey(t.ctx, &t.scratch, t.space, t.scope, call)
	if !ok {
		return
	}
	t.delete(string(key))
	if r.Bloom != nil {
		t.others = append(t.others, store.Target{Key: t.space.Bloom(r.Key, t.scope), Member: keys.MemberOf(key)})
	}
}

// EvictAll is the bare target Getter. It cannot say which rows are new, so a Bloom filter goes too.
func (r *Read) EvictAll(t *Targets) {
	t.delete(t.space.Group(r.Key, t.scope))
	if r.Bloom != nil {
		t.delete(t.space.Bloom(r.Key, t.scope))
	}
}

// EvictUnknown names all the getter's entries and its Bloom filter, in the Unknown pass.
func (r *Read) EvictUnknown(t *Targets) {
	t.unknown = append(t.unknown, fleet.Whole(r.Key.Family()))
}

// Put is the target of a put directive. It refills by an ordinary read, whose lock orders it against
// other writers. Storing the writer's own row could leave the older of two.
func (r *Read) Put(t *Targets, call Call) {
	r.Evict(t, call)
	if !t.Returned() || t.binding.outside == nil {
		return
	}
	outside, call := &Binding{cache: t.binding.cache, next: t.binding.outside}, Clone(call)
	t.refills = append(t.refills, func(ctx context.Context) {
		_ = r.Get(ctx, outside, call) // the write has succeeded, whatever becomes of this
	})
}
