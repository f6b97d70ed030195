package cached

import (
	"context"
	"slices"

	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// This file is where runtimetest.Audit attaches. Only that package calls an Outliner, [KeyOf] and
// [EntryOf], so the linker leaves them out of a service.

// Outliner is generated for each wrapper. It makes a wrapper from the parts, and describes it.
type Outliner interface {
	Outline(next any, binding Binding) Outline
}

// Outline is what the audit cannot learn about a wrapper by reflection.
type Outline struct {
	Name    string
	Wrapper any
	Methods []Method
}

// Method is one method of an [Outline]. Its lists are separated by spaces.
type Method struct {
	Name string
	// Params leaves out the context.
	Params string
	// A cached method has a Read, and its method expression as Func.
	Read *Read
	Func any
	// IDs is the parameter that holds the ids of a batch.
	IDs string
	// Verb is a write's first directive, such as "evict" or "delete".
	Verb string
	// Tables are those that the method names, and Cascades those that a write reaches from them.
	Tables, Cascades string
}

// Auditor is the [engine.Auditor] of a cache, as wrappers see it.
type Auditor interface {
	// Wrap is told of each new wrapper. It is given a nil next for one that belongs to a transaction.
	Wrap(outliner Outliner, next any, binding Binding) Audit
}

// Audit is told of each call of one wrapper, before it runs.
type Audit interface {
	// Read returns the context to go on with, or nil if the call must end here without results.
	Read(ctx context.Context, l *Lookup) context.Context
	// Write gets the arguments, and then pointers to the results. End is called after the evictions.
	Write(ctx context.Context, name string, values []any, holdsTx bool) (end func())
}

// Outlined offers the wrapper to the cache's audit, if it has one.
func (b Binding) Outlined(outliner Outliner) Binding {
	if b.cache != nil && b.cache.Config.Auditor != nil {
		b.audit = b.cache.Config.Auditor.(Auditor).Wrap(outliner, b.outside, b)
	}
	return b
}

// AuditedBy returns the binding with another audit.
func AuditedBy(b Binding, audit Audit) Binding {
	b.audit = audit
	return b
}

// Audited reports whether the wrapper has an audit.
func (b *Binding) Audited() bool { return b.audit != nil }

// Pass tells the audit of a method that goes straight to the origin, since it may be a write whose
// directive was forgotten.
func (b *Binding) Pass(ctx context.Context, name string, args ...any) (end func()) {
	return b.audit.Write(engine.Join(ctx, b.bound), name, args, b.holdsTx)
}

// Lookup is one call of a cached read, or the first id of a batch.
type Lookup struct {
	Read *Read
	Call Call
	// Name is that of the batch, or "".
	Name string

	binding *Binding
	batch   batchLoader
}

// Entry is what the cache would store for a call.
type Entry struct {
	Key string
	// Versions are the keys, besides its own, whose eviction drops the entry.
	Versions []string
	Kind     entry.Kind
	Payload  string
	// Results is a call that holds the decoded results, or nil for an id that a batch left out.
	Results Call
	// Err is the origin's error, which may be a not-found.
	Err error
	// Failed is set if it is not. The entry then has only its Key.
	Failed bool
	// Stored is unset if the method's options keep this answer out of the cache.
	Stored bool
	// Lacked has the context values that the origin asked for in vain.
	Lacked string
	// Filter is the key of the method's Bloom filter, or "".
	Filter string
}

// PolicyOf returns a read's options.
func PolicyOf(r *Read) (*Policy, keys.Method) { return r.policy, r.method.Key }

// request returns a request with the call as its one item, or nil if the call would skip the cache.
func (l *Lookup) request(ctx context.Context) *request {
	b := l.binding
	scope, err := resolve(ctx, l.Read.policy.Scope)
	if err != nil || b.outside == nil || engine.Bypassed(ctx) || !allowed(ctx, l.Call) {
		return nil
	}
	if h, ok := l.Call.(handled); ok && slices.ContainsFunc(h.Handles(), guard.HoldsTx) {
		return nil
	}
	q := newRequest(l.Read, b, scope, l.batch != nil)
	q.batch = l.batch
	if key, ok := q.entryKey(ctx, l.Call); !ok || !q.add(ctx, string(key), l.Call) {
		return nil
	}
	return q
}

// KeyOf returns the call's key, or "" if it would skip the cache.
func KeyOf(ctx context.Context, l *Lookup) string {
	if q := l.request(ctx); q != nil {
		return q.Items[0].Key
	}
	return ""
}

// EntryOf loads the call from the origin, and stores nothing. It returns nil if the call would skip
// the cache, or its answer could never be shared.
func EntryOf(ctx context.Context, l *Lookup, g *guard.Guard) *Entry {
	q := l.request(ctx)
	if q == nil {
		return nil
	}
	item, policy, watch := &q.Items[0], l.Read.policy, guard.NewWatch(ctx)
	filledArguments, err := q.Load(engine.InLoad(watch), []*engine.Item{item})
	finding := g.Judge(watch, q.Vouch)
	if filledArguments || finding.Leak != "" {
		return nil
	}
	if err != nil {
		return &Entry{Key: item.Key, Err: err, Failed: true, Lacked: finding.Lacked}
	}
	encoded, ok := q.Encode(ctx, 0)
	if !ok {
		return nil
	}
	e := &Entry{
		Key: item.Key, Versions: slices.Concat(item.Tags, encoded.ResultTags),
		Kind: encoded.Kind, Payload: encoded.Payload, Err: q.answers[0].err, Lacked: finding.Lacked,
		Stored: q.Cache.WorthStoring(&l.Read.method, &encoded),
	}
	if encoded.Kind != entry.Value || encoded.Empty {
		e.Versions = append(e.Versions, l.Read.method.Epochs(q.space, q.scope, false)...)
	}
	if decoded, _ := q.Snapshot(0, e.Kind, e.Payload).(*answer); decoded != nil && !decoded.omitted {
		e.Results = decoded.call
	}
	if policy.Bloom != nil {
		e.Filter = q.space.Bloom(l.Read.method.Key, q.scope)
	}
	return e
}
