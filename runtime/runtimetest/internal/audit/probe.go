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
)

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
	recorder := &keyRecorder{Context: c.context, all: &a.contexts}
	ctx, cancel := context.WithTimeout(recorder, maxLoadTime)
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
	c.read.usesContext = c.read.usesContext || recorder.found.Load()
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
