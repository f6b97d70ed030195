package audit

import (
	"cmp"
	"context"
	"reflect"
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
	// aims are the write's values, and near those that this round's answers showed.
	aims, near []value
	// share is the percentage of the limits that each read gets.
	share int

	held  []held
	tried map[*call]bool
}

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

// aimed makes calls from the write's values, and for the id that a new row would get.
func (o *round) aimed(r *read) []*call {
	bases := o.bases(r)
	var byAffinity [3][]*call
	if len(r.slots) != 1 {
		for _, base := range bases {
			byAffinity[2] = append(byAffinity[2], o.callOf(r, o.context, base))
		}
	}
	for _, s := range r.slots {
		add := func(likelihood int, v value) {
			byAffinity[likelihood] = append(byAffinity[likelihood], o.callOf(r, o.context, s.with(bases[0], v)))
		}
		for _, v := range s.choose(o.aims, 0) {
			add(affinity(s.name, v.name), v)
		}
		for _, v := range s.successors(r, o.values[classOf(s.plain)]) {
			add(1, v)
		}
		if s.isPaging {
			add(1, valueOf(1))
		}
	}
	calls := slices.Concat(byAffinity[2], byAffinity[1], byAffinity[0])
	if r.contextAt >= 0 && len(calls) > 0 {
		// A write in one scope may change what another sees.
		for _, other := range o.contexts.others(o.context) {
			calls = slices.Insert(calls, min(2, len(calls)), o.callOf(r, other, calls[0].args))
		}
	}
	return calls
}

// bases are the arguments that are varied one slot at a time. There is always one.
func (o *round) bases(r *read) (bases [][]reflect.Value) {
	if rows := o.withRows(r); len(rows) > 0 && rows[0].hasRow() {
		bases = append(bases, o.steered(r, rows[0].args))
	}
	if len(r.testCalls) > 0 {
		bases = append(bases, o.steered(r, r.testCalls[0].args))
	}
	sparse := o.madeUp(r, false)
	bases = append(bases, sparse)
	for i, t := range r.types {
		// A struct that the test has used may have fields that the audit cannot set, or cannot guess.
		whole := slot{arg: i, declared: t, plain: t}
		if t.Kind() == reflect.Pointer {
			whole.plain = t.Elem()
		}
		if seen := o.values[whole.plain]; whole.plain.Kind() == reflect.Struct && len(seen) > 0 {
			bases = append(bases, whole.with(sparse, seen[0]))
		}
	}
	return append(bases, o.madeUp(r, true))
}

// steered puts the write's values into the slots that have their names.
func (o *round) steered(r *read, args []reflect.Value) []reflect.Value {
	for _, s := range r.slots {
		if chosen := s.choose(o.aims, 2); len(chosen) > 0 && !s.isEnum() {
			args = s.with(args, chosen[0])
		}
	}
	return args
}

// madeUp fills the slots that values have been seen for by name, or else all that it can. The others
// stay zero, which a filter takes for "any".
func (o *round) madeUp(r *read, all bool) []reflect.Value {
	args := make([]reflect.Value, len(r.types))
	for i, t := range r.types {
		args[i] = reflect.Zero(t)
	}
	unused := slices.Clone(o.aims)
	for _, s := range r.slots {
		seen := slices.Concat(unused, o.near, o.values[classOf(s.plain)])
		chosen := s.choose(seen, 2)
		if all || len(s.path) == 0 {
			chosen = slices.Concat(s.choose(unused, 0), s.choose(seen, 0), s.defaults())
		}
		switch {
		case s.isLimit:
			args = s.with(args, valueOf(10))
		case s.isPaging || s.isEnum() && !all && len(s.path) > 0:
			args = s.with(args, value{})
		case len(chosen) > 0:
			args = s.with(args, chosen[0])
			if at := slices.IndexFunc(unused, func(v value) bool { return v.id == chosen[0].id }); at >= 0 {
				unused = slices.Delete(unused, at, at+1)
			}
		}
	}
	return args
}

// relevance is greater for a call that shows more of the write's values.
func (o *round) relevance(c *call) (score int) {
	for _, aim := range o.aims {
		best := 0
		for _, v := range c.shows {
			if v.id == aim.id {
				best = max(best, 1+affinity(v.name, aim.name))
			}
		}
		score += best
	}
	return score
}

// withRows returns the calls that gave a row, the most relevant first, and then the least lately
// tried. Calls whose answer an earlier one has too come last.
func (o *round) withRows(r *read) []*call {
	var calls []*call
	scores := map[*call]int{}
	for _, c := range slices.Backward(r.calls) {
		if (c.hasRow() || c.promising) && !c.dropped {
			calls, scores[c] = append(calls, c), o.relevance(c)
		}
	}
	slices.SortStableFunc(calls, func(a, b *call) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a.tried, b.tried))
	})
	var distinct, repeats []*call
	payloads := map[string]bool{}
	for _, c := range calls {
		if c.hasRow() && payloads[c.last.Payload] {
			repeats = append(repeats, c)
			continue
		}
		distinct = append(distinct, c)
		if c.hasRow() {
			payloads[c.last.Payload] = true
		}
	}
	return append(distinct, repeats...)
}

func (o *round) withoutRows(r *read) []*call {
	calls := slices.DeleteFunc(slices.Clone(r.calls), (*call).hasRow)
	slices.SortStableFunc(calls, func(a, b *call) int { return cmp.Compare(a.tried, b.tried) })
	return calls
}

// maxCandidates bounds the values that are considered for one slot.
const maxCandidates = 16

// untried varies one slot at a time, and takes the slots in turn.
func (o *round) untried(r *read) (calls []*call) {
	if len(r.slots) == 0 {
		return nil
	}
	base := []reflect.Value{reflect.Zero(r.types[0])}
	if len(r.slots) > 1 || len(r.types) > 1 || len(r.slots[0].path) > 0 {
		base = o.bases(r)[0]
	}
	candidates := make([][]value, len(r.slots))
	for i, s := range r.slots {
		seen := slices.Concat(o.near, o.values[classOf(s.plain)])
		named, others := s.choose(seen, 1), s.choose(seen, 0)
		named = named[:min(len(named), maxCandidates/2)]
		candidates[i] = slices.Concat(named, s.successors(r, nil), s.defaults(), others[len(named):])
	}
	for n := 0; n < maxCandidates && len(calls) < maxExplored; n++ {
		for i, s := range r.slots {
			if n >= len(candidates[i]) {
				continue
			}
			c := o.callOf(r, o.context, s.with(base, candidates[i][n]))
			if c.tried == 0 && !slices.ContainsFunc(calls, func(old *call) bool { return old.id == c.id }) {
				calls = append(calls, c)
			}
		}
	}
	return calls
}
