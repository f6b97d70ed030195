// Package audit finds the reads that a write forgets to evict.
//
// Before a write, it calls cached reads on the origin and keeps the entries that a cache would have
// stored (round.go; plan.go chooses the calls). Afterwards it loads again those that the write did
// not evict, and reports the ones that differ (check.go). Its entries never reach Redis.
package audit

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// Auditor watches the wrappers of one cache.
type Auditor struct {
	suite *Suite
	fail  func(message string)

	// mu is held while the audit calls the origin, which keeps other goroutines' writes out. It is
	// never held while a call of the test's runs.
	mu       sync.Mutex
	wrappers []*wrapper
	values   pool
	contexts contexts
	span     *span
	rounds   int
	// deferred are the findings of the last method without a directive. Its caller may be about to
	// call an Evict method.
	deferred []staleEntry

	probing   atomic.Bool
	evictions evictions
}

// NewAuditor returns an auditor that gives its findings to fail.
func (s *Suite) NewAuditor(fail func(message string)) *Auditor {
	return &Auditor{suite: s, fail: fail}
}

// wrapperAudit is the [cached.Audit] of one wrapper.
type wrapperAudit struct {
	*Auditor
	outliner cached.Outliner
	// outline has a wrapper around the same origin. It is nil if that belongs to a transaction.
	outline *cached.Outline
}

// Wrap implements [cached.Auditor].
func (a *Auditor) Wrap(outliner cached.Outliner, next any, binding cached.Binding) cached.Audit {
	t := &wrapperAudit{Auditor: a, outliner: outliner}
	if next == nil || currentProbe() != nil {
		return t
	}
	t.outline = new(outliner.Outline(next, cached.AuditedBy(binding, t)))
	a.mu.Lock()
	defer a.mu.Unlock()
	if t.wrapper() == nil {
		a.wrappers = append(a.wrappers, a.newWrapper(outliner, t.outline))
	}
	return t
}

// wrapper returns what is known of the wrapped interface, or nil. Of several wrappers of one
// interface, the audit calls the one that was used last.
func (t *wrapperAudit) wrapper() *wrapper {
	at := slices.IndexFunc(t.wrappers, func(w *wrapper) bool { return w.outliner == t.outliner })
	if at < 0 {
		return nil
	}
	if t.outline != nil {
		t.wrappers[at].receiver = reflect.ValueOf(t.outline.Wrapper)
	}
	return t.wrappers[at]
}

// Read implements [cached.Audit].
func (t *wrapperAudit) Read(ctx context.Context, l *cached.Lookup) context.Context {
	if p := currentProbe(); p != nil {
		return p.intercept(ctx, l)
	}
	if t.isInsideProbe(ctx) {
		return ctx
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	w := t.wrapper()
	if w == nil || w.owners[l.Read] == nil {
		return ctx
	}
	r := w.owners[l.Read]
	args := cloneAll(r.argumentsOf(l.Call))
	t.values.add(harvest(r.params, args))
	if t.outline == nil || engine.Bypassed(ctx) {
		return ctx
	}
	c := t.callOf(r, t.contexts.add(ctx), args)
	r.noteTestCall(c)
	if t.span == nil {
		t.reportDeferred()
		t.checkRead(c)
	}
	return ctx
}

// isInsideProbe recognises the goroutines that an origin starts for one of the audit's own calls.
// They must not wait for mu.
func (a *Auditor) isInsideProbe(ctx context.Context) bool {
	return a.probing.Load() && engine.Bypassed(ctx) && engine.TxOf(ctx) == nil
}

// Write implements [cached.Audit].
func (t *wrapperAudit) Write(ctx context.Context, name string, values []any, holdsTx bool) (end func()) {
	if v := reflect.ValueOf(ctx); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		ctx = context.Background() // a method that is only forwarded may be given none
	}
	if currentProbe() != nil || t.isInsideProbe(ctx) {
		return func() {}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var w *write
	if wrapper := t.wrapper(); wrapper != nil && wrapper.writes[name] != nil {
		w = newWrite(wrapper.writes[name], values)
	}
	return t.begin(ctx, w, holdsTx)
}

// Tx implements [engine.Auditor].
func (a *Auditor) Tx(ctx context.Context) (end func()) {
	return (&wrapperAudit{Auditor: a}).Write(ctx, "", nil, false)
}

// Evicted implements [engine.Auditor].
func (a *Auditor) Evicted(space keys.Space, w fleet.Write) { a.evictions.add(space, w) }

// Finish reports the findings that were held back.
func (a *Auditor) Finish() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.reportDeferred()
}

func (a *Auditor) reads() (all []*read) {
	for _, w := range a.wrappers {
		for _, r := range w.reads {
			if !r.skipped {
				all = append(all, r)
			}
		}
	}
	return all
}
