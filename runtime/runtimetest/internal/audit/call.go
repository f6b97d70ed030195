package audit

import (
	"reflect"
	"slices"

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
