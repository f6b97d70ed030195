package audit

import (
	"cmp"
	"reflect"
	"slices"
)

// This file chooses the calls that a round makes of one read.

// aimed makes calls from the write's values, and for the id that a new row would get.
func (o *round) aimed(r *read) []*call {
	bases := o.bases(r)
	var ranked ranking[*call]
	if len(r.slots) != 1 {
		for _, base := range bases {
			ranked.add(sameSubject, o.callOf(r, o.context, base))
		}
	}
	for _, s := range r.slots {
		add := func(a affinity, v value) { ranked.add(a, o.callOf(r, o.context, s.with(bases[0], v))) }
		for _, v := range s.choose(o.aims, unrelated) {
			add(affinityOf(s.name, v.name), v)
		}
		for _, v := range s.successors(r, o.values[classOf(s.plain)]) {
			add(bothIDs, v)
		}
		if s.isPaging {
			add(bothIDs, valueOf(1))
		}
	}
	calls := ranked.likeliestFirst()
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
		bases = append(bases, o.withWriteValues(r, rows[0].args))
	}
	if len(r.testCalls) > 0 {
		bases = append(bases, o.withWriteValues(r, r.testCalls[0].args))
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

// withWriteValues puts the write's values into the slots that have their names.
func (o *round) withWriteValues(r *read, args []reflect.Value) []reflect.Value {
	for _, s := range r.slots {
		if chosen := s.choose(o.aims, sameSubject); len(chosen) > 0 && !s.isEnum() {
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
		chosen := s.choose(seen, sameSubject)
		if all || len(s.path) == 0 {
			chosen = slices.Concat(s.choose(unused, unrelated), s.choose(seen, unrelated), s.defaults())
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
				best = max(best, 1+int(affinityOf(v.name, aim.name)))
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
		named, others := s.choose(seen, bothIDs), s.choose(seen, unrelated)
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
