package cached

import (
	"context"
	"errors"
	"time"

	"github.com/cachegen/cachegen/internal/methodkey"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/observe"
)

// Forever is the value of ttl=forever and stale=forever.
const Forever = engine.Forever

// ResultTag is the name of tags that use the result.
type ResultTag = engine.ResultTag

// Policy is a cached method's options, with the defaults filled in. A duration of zero is off.
type Policy struct {
	Name string
	// Package is the import path, which keeps packages of one name apart. It is empty with name=, so
	// that keys survive a move.
	Package string
	// Fingerprint covers everything that decides what an entry's bytes mean.
	Fingerprint uint64

	TTL, NullTTL, Stale, StaleIfError time.Duration
	Jitter                            float64

	// These come from packages local and bloom, which only their users link.
	Local engine.Local
	Bloom engine.Filter

	Secret bool
	// Grouped is set if a write evicts all the method's entries.
	Grouped bool
	// NoError is set if the method cannot return an error, and so must not be cut short by its context.
	NoError bool
	// IgnoreContext is ignore=ctx.
	IgnoreContext bool

	// TagNames are the tags made from arguments.
	TagNames   []string
	ResultTags []ResultTag
	Scope      Scope

	// NotFound is asked at each call, since a package may assign its errors late.
	NotFound   func() []error
	IsNotFound func(error) bool
}

// Read is a cached method. It belongs to no cache.
type Read struct {
	policy *Policy
	method engine.Method
}

// NewRead prepares a method. Inlined into a package's initialiser, it would be slow to compile.
//
//go:noinline
func NewRead(p *Policy) *Read {
	r := &Read{policy: p, method: engine.Method{
		Name: p.Name, Key: keys.Method(methodkey.New(p.Name, p.Package)), Fingerprint: p.Fingerprint,
		TTL: p.TTL, NullTTL: p.NullTTL, Stale: p.Stale, StaleIfError: p.StaleIfError, Jitter: p.Jitter,
		Tagged:   p.Grouped || len(p.TagNames)+len(p.ResultTags) > 0,
		TagNames: p.TagNames, ResultTags: p.ResultTags, Local: p.Local, Filter: p.Bloom,
	}}
	if p.Local != nil {
		fleet.LinkKept(r.method.Families())
	}
	engine.DeclareRead(&r.method, p.Grouped)
	return r
}

// Get is a get method. It leaves the results in call, and returns the error.
func (r *Read) Get(ctx context.Context, b *Binding, call Call) error {
	if b.cache == nil {
		return call.(getter).Load(ctx, b.next)
	}
	if b.audit != nil {
		if ctx = b.audit.Read(ctx, &Lookup{Read: r, Call: call, binding: b}); ctx == nil {
			return nil
		}
	}
	scope, err := resolve(ctx, r.policy.Scope)
	if err != nil {
		return err
	}
	q := newRequest(r, b, scope, false)
	defer q.recycle()
	if reason := q.begin(ctx, r.policy.Name, call); reason != observe.NoReason {
		q.CountBypass(ctx, reason, 1)
		return call.(getter).Load(ctx, b.next)
	}

	key, ok := q.entryKey(ctx, call)
	if ok {
		if kept := q.keptLocally(ctx, key, call); kept != nil {
			return r.errorOf(ctx, call, kept.notFound)
		}
	}
	if !ok || !q.add(ctx, string(key), call) {
		q.Count(ctx, observe.Uncacheable, 1)
		return call.(getter).Load(ctx, b.next)
	}

	err = q.Run(ctx)
	a := &q.answers[0]
	switch {
	case err != nil && !a.loaded && r.policy.NoError:
		return call.(getter).Load(ctx, b.next)
	case err != nil:
		return err
	case q.Items[0].Refused:
		return r.refusal(ctx, b, call)
	case a.loaded:
		return a.err
	}
	return r.errorOf(ctx, call, a.notFound)
}

// RebuildBloom builds the method's Bloom filter now, on the caller's goroutine. The call has no arguments.
func (r *Read) RebuildBloom(ctx context.Context, b *Binding, call Call) error {
	if b.cache == nil {
		return nil
	}
	scope, err := resolve(ctx, r.policy.Scope)
	if err != nil {
		return err
	}
	if b.holdsTx || engine.TxOf(engine.Join(ctx, b.bound)) != nil {
		return errors.New("cachegen: a Bloom filter cannot be built inside a transaction, " +
			"which does not see all committed rows")
	}
	q := newRequest(r, b, scope, false)
	defer q.recycle()
	q.Begin(ctx, b.cache, &r.method, r.policy.Name)
	q.answers = append(q.answers, answer{call: call})
	return r.policy.Bloom.Rebuild(ctx, &q.Request)
}
