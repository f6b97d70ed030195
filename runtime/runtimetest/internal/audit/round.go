package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/cachegen/cachegen/runtime/internal/engine"
)

// How many calls of each read a round makes, at most. These decide both what the audit finds and
// what it costs; the command examples/tracker/mutants measures the two.
const (
	// maxAimed is for calls that are made from the write's own values.
	maxAimed = 8
	// maxRows is for calls that gave a row before.
	maxRows = 5
	// maxRepeated is for the calls that the test has made.
	maxRepeated = 4
	// maxExplored is for calls that were never tried, in each pass. A pass uses the values that the
	// one before has found, so that it gets from a project to its issues, and on to their comments.
	maxExplored = 3
	passes      = 3
	// maxRetried is for calls that gave no row before, which a fixture may have changed.
	maxRetried = 1
	// fullReads is how many reads get these in full. With more, each gets a smaller share.
	fullReads = 40
)

// round is the entries that the audit holds for one write, or for one read of the test's.
type round struct {
	*Auditor
	number  int
	context *seenContext
	// aims are the write's values. near are the values in the answers of calls that showed one of those.
	aims, near []value
	// share is the percentage of the limits that each read gets.
	share int

	held  []held
	tried map[*call]bool
}

// held is a call and the entry that a cache would hold for it.
type held struct {
	*call
	entry *Entry
	aimed bool
}

func (a *Auditor) newRound(ctx *seenContext, aims []value) *round {
	a.rounds++
	share := 100 * fullReads / max(fullReads, len(a.reads()))
	return &round{Auditor: a, number: a.rounds, context: ctx, aims: aims, share: share, tried: map[*call]bool{}}
}

// fill loads the entries that a write with these values is likeliest to make stale.
func (a *Auditor) fill(ctx context.Context, aims []value) *round {
	if engine.Bypassed(ctx) {
		ctx = a.contexts.withoutBypass()
	}
	o := a.newRound(a.contexts.add(ctx), aims)
	for _, r := range a.reads() {
		if r.owner == r {
			o.try(o.aimed(r), maxAimed, true)
			o.try(o.withRows(r), maxRows, false)
			o.try(r.testCalls, maxRepeated, false)
			o.try(o.withoutRows(r), maxRetried, false)
		}
	}
	for range passes {
		known := len(o.held)
		for _, r := range a.reads() {
			if r.owner == r {
				o.try(o.untried(r), maxExplored, false)
			}
		}
		if !slices.ContainsFunc(o.held[known:], held.hasRow) {
			break
		}
	}
	for _, r := range a.reads() {
		o.tryTwins(r)
	}
	o.checkKeys()
	return o
}

// try loads the first calls that this round lacks.
func (o *round) try(calls []*call, limit int, aimed bool) {
	limit = max(1, limit*o.share/100)
	for _, c := range calls {
		c = cmp.Or(c.read.byID[c.id], c)
		if limit > 0 && !o.tried[c] && !c.dropped {
			o.hold(c, aimed)
			limit--
		}
	}
}

func (o *round) hold(c *call, aimed bool) {
	r := c.read
	r.remember(c)
	o.tried[c], c.tried, c.promising = true, o.number, false
	e := o.load(c)
	if r.hasRow(e) && !sameAnswer(e, c.last) && !sameAnswer(e, o.load(c)) {
		o.drop(c)
		return
	}
	o.learn(c, e)
	if e != nil {
		o.held = append(o.held, held{c, e, aimed})
	}
	if c.hasRow() && (aimed || o.relevance(c) > 0) {
		for _, v := range c.shows {
			isRepeat := func(old value) bool { return old.id == v.id && old.name == v.name }
			if len(o.near) < maxPooled && !slices.ContainsFunc(o.near, isRepeat) {
				o.near = append(o.near, v)
			}
		}
	}
}

// learn keeps a call's answer, and the values in it.
func (a *Auditor) learn(c *call, e *Entry) {
	unchanged := sameAnswer(e, c.last)
	c.last = e
	if unchanged {
		return
	}
	c.shows = harvest(c.read.params, c.args)
	if c.hasRow() {
		shown := harvest(nil, c.read.resultsOf(e))
		c.shows = append(c.shows, shown...)
		a.values.add(shown)
		a.suite.note(c.read.owner.name, gaveRow)
	}
}
