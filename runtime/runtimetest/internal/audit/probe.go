package audit

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/entry"
)

// call is a read with its arguments and context, and what the audit remembers of it.
type call struct {
	read    *read
	context *seenContext
	args    []reflect.Value
	id      string

	byTest bool
	// tried is the round in which it was last loaded, or 0.
	tried int
	last  *Entry
	// shows has the values in its arguments and its last answer.
	shows []value
	// promising is set if a write that it was aimed at has evicted it since, so it may have a row now.
	promising bool
	// dropped is set if it panicked, or its answer differed when it was repeated.
	dropped bool
}

func (c *call) String() string {
	args := slices.Clone(c.args)
	if at := slices.Index(c.read.params, c.read.IDs); at >= 0 {
		args[at] = sliceOf(reflect.SliceOf(args[at].Type()), args[at])
	}
	return c.read.label + renderArguments(args)
}

// callOf returns the one call that has these arguments and an equivalent context.
func (a *Auditor) callOf(r *read, ctx *seenContext, args []reflect.Value) *call {
	if r.contextAt < 0 {
		ctx = noContext
	}
	id := a.contexts.signature(ctx) + identify(args...)
	if known := r.byID[id]; known != nil {
		return known
	}
	return &call{read: r, context: ctx, args: args, id: id}
}

const (
	maxCalls     = 512
	maxTestCalls = 64
)

func (r *read) remember(c *call) {
	if r.byID[c.id] != nil {
		return
	}
	if len(r.calls) == maxCalls {
		delete(r.byID, r.calls[0].id)
		r.calls = r.calls[1:]
	}
	r.calls, r.byID[c.id] = append(r.calls, c), c
}

func (r *read) noteTestCall(c *call) {
	c.byTest = true
	r.remember(c)
	r.testCalls = slices.Insert(slices.DeleteFunc(r.testCalls, func(old *call) bool { return old == c }), 0, c)
	r.testCalls = r.testCalls[:min(len(r.testCalls), maxTestCalls)]
}

func (c *call) hasRow() bool { return c.read.hasRow(c.last) }

// hasRow is false for a missing row, and for results that are all empty or zero.
func (r *read) hasRow(e *Entry) bool {
	if e == nil || e.Failed || e.Kind != entry.Value {
		return false
	}
	return slices.ContainsFunc(r.resultsOf(e), func(v reflect.Value) bool { return !isEmpty(v) })
}

// maxLoadTime is how long the audit waits for one of its calls.
const maxLoadTime = 2 * time.Second

// probe is one call by the audit. It goes through the wrapper's own method, and is intercepted
// before it reaches the cache.
type probe struct {
	*call
	keyOnly     bool
	intercepted bool

	entry    *Entry
	panicked bool
}

// probes has the probe that each goroutine is running, since a method may have no context to carry it.
var probes sync.Map

func currentProbe() *probe {
	p, _ := probes.Load(goroutineID())
	current, _ := p.(*probe)
	return current
}

func goroutineID() string {
	header := make([]byte, 32)
	return strings.Fields(string(header[:runtime.Stack(header, false)]))[1]
}

func (p *probe) intercept(ctx context.Context, l *cached.Lookup) context.Context {
	if p.intercepted {
		return engine.Bypass(ctx) // the origin is calling another wrapper, which must store nothing
	}
	p.intercepted = true
	if !p.keyOnly {
		p.entry = entryOf(ctx, l, &p.read.guard)
	} else if key := keyOf(ctx, l); key != "" {
		p.entry = &Entry{Key: key}
	}
	return nil
}

// run returns nil if the call would not be cached, or has failed in a way that says nothing.
func (a *Auditor) run(c *call, keyOnly bool) (_ *Entry, timedOut bool) {
	a.probing.Store(true)
	defer a.probing.Store(false)
	spy := &spy{Context: c.context, all: &a.contexts}
	ctx, cancel := context.WithTimeout(spy, maxLoadTime)
	defer cancel()

	p, done := &probe{call: c, keyOnly: keyOnly, panicked: true}, make(chan struct{})
	in := c.inputs(ctx)
	go func() {
		id := goroutineID()
		probes.Store(id, p)
		defer close(done)
		defer probes.Delete(id)
		defer func() { _ = recover() }()
		if c.read.function.Type().IsVariadic() {
			c.read.function.CallSlice(in)
		} else {
			c.read.function.Call(in)
		}
		p.panicked = false
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil, true
	}
	c.dropped = c.dropped || p.panicked
	c.read.usesContext = c.read.usesContext || spy.found.Load()
	if p.panicked || p.entry != nil && p.entry.Failed && isBroken(p.entry.Err) {
		return nil, false
	}
	return p.entry, false
}

// isBroken reports whether an error comes from a database that is down or closed.
func isBroken(err error) bool {
	text := err.Error()
	return engine.Uncertain(err) ||
		strings.Contains(text, "database is closed") || strings.Contains(text, "closed pool")
}

// inputs clones the arguments, since an origin may change or keep them.
func (c *call) inputs(ctx context.Context) []reflect.Value {
	r := c.read
	in := append([]reflect.Value{r.wrapper.receiver}, cloneAll(c.args)...)
	ids := slices.Index(r.params, r.IDs) + 1
	if r.contextAt >= 0 {
		in = slices.Insert(in, r.contextAt, reflect.ValueOf(ctx))
		if ids >= r.contextAt {
			ids++
		}
	}
	if r.IDs != "" {
		in[ids] = sliceOf(r.function.Type().In(ids), in[ids])
	}
	return in
}

// load gives up on a read that runs out of time, so that a test waits for it only once.
func (a *Auditor) load(c *call) *Entry {
	if c.read.skipped || c.dropped {
		return nil
	}
	e, timedOut := a.run(c, false)
	if timedOut {
		c.read.skipped = true
		a.suite.note(c.read.owner.name, tooSlow)
	}
	return e
}

func (a *Auditor) keyOf(c *call) string {
	if e, _ := a.run(c, true); e != nil {
		return e.Key
	}
	return ""
}

// sameAnswer ignores how a missing row is said, and the bytes in which equal maps differ.
func sameAnswer(a, b *Entry) bool {
	switch {
	case a == nil || b == nil:
		return false
	case a.Failed || b.Failed:
		return a.Failed == b.Failed
	case a.Kind != entry.Value || b.Kind != entry.Value:
		return a.Kind != entry.Value && b.Kind != entry.Value
	}
	return a.Payload == b.Payload || a.Results != nil && reflect.DeepEqual(a.Results, b.Results)
}

// A finding is reported only if the origin gives the same answer this often. The order of a small
// Go map repeats seven times in eight, so a few repeats would not do.
const (
	confirmations   = 128
	maxConfirmation = 2 * time.Second
)

// isSteady drops a call whose answer varies without any write.
func (a *Auditor) isSteady(c *call, answer *Entry) bool {
	began := time.Now()
	for i := 0; i < confirmations && time.Since(began) < maxConfirmation; i++ {
		if !sameAnswer(answer, a.load(c)) {
			a.drop(c)
			return false
		}
	}
	return true
}

func (a *Auditor) drop(c *call) {
	c.dropped = true
	a.suite.note(c.read.owner.name, unsteady)
}
