package cached

import (
	"context"

	"github.com/cachegen/cachegen/runtime/internal/engine"
)

// This file is where runtimetest.Audit attaches. Only that package calls an Outliner, so the
// linker leaves those out of a service.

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

// AuditRead is [Audit.Read], for a wrapper that is audited.
func (b *Binding) AuditRead(ctx context.Context, l *Lookup) context.Context {
	return b.audit.Read(ctx, l)
}

// Pass tells the audit of a method that goes straight to the origin, since it may be a write whose
// directive was forgotten.
func (b *Binding) Pass(ctx context.Context, name string, args ...any) (end func()) {
	return b.audit.Write(engine.Join(ctx, b.bound), name, args, b.holdsTx)
}

// Lookup is one call of a cached read, or the first id of a batch.
type Lookup struct {
	Read    *Read
	Binding *Binding
	Call    Call
	// Name and Loader are those of the batch, if it is one.
	Name   string
	Loader Loader
}
