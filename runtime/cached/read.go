package cached

import (
	"context"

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

// Policy is a cached method's options.
type Policy = engine.Policy

// Read is a cached method. It belongs to no cache.
type Read struct{ engine.Method }

// NewRead prepares a method. Inlined into a package's initialiser, it would be slow to compile.
//
//go:noinline
func NewRead(p *Policy) *Read {
	r := &Read{engine.Method{Policy: *p, Key: keys.Method(methodkey.New(p.Name, p.Package))}}
	if p.Local != nil {
		fleet.LinkKept(r.Families())
	}
	engine.Declare(engine.Declaration{
		Name: p.Name, Fingerprint: p.Fingerprint, Grouped: p.Grouped, Tags: p.TagNames, ResultTags: p.ResultTags,
	})
	return r
}

// Get is a get method. It leaves the results in call, and returns the error.
func (r *Read) Get(ctx context.Context, b *Binding, call Call) error {
	if b.audit != nil {
		if ctx = b.audit.Read(ctx, &Lookup{Read: r, Binding: b, Call: call}); ctx == nil {
			return nil
		}
	}
	q, err := r.NewRequest(ctx, b)
	if err != nil {
		return err
	}
	if q == nil {
		return call.(getter).Load(ctx, b.next)
	}
	defer q.Recycle()
	if reason := q.Begin(ctx, r.Name, call); reason != observe.NoReason {
		q.CountBypass(ctx, reason, 1)
		return call.(getter).Load(ctx, b.next)
	}

	key, ok := q.KeyOf(ctx, call)
	if ok {
		if kept, found := q.KeptLocally(ctx, key, call); found {
			return r.errorOf(ctx, call, kept.notFound)
		}
	}
	if !ok || !q.Add(ctx, string(key), call) {
		q.Count(ctx, observe.Uncacheable, 1)
		return call.(getter).Load(ctx, b.next)
	}

	err = q.Run(ctx)
	a := &q.Answers[0]
	switch {
	case err != nil && !a.loaded && r.NoError:
		return call.(getter).Load(ctx, b.next)
	case err != nil:
		return err
	case q.Items[0].Refused:
		return r.refusal(ctx, b, call)
	case a.loaded:
		return a.Err
	}
	return r.errorOf(ctx, call, a.notFound)
}
