package tables

import "slices"

// A Family is a way for a tag to tie entries to rows. They are kept apart so
// that a new book does not evict every entry that merely shows its author.
type Family string

// The families.
const (
	Matches Family = "where"  // the arguments select rows with these values
	Shows   Family = "shows"  // the result shows, or looked up, a row with these values
	Absent  Family = "absent" // the entry says that there is no such row
	All     Family = "all"    // every entry of the read
)

// A Link is one tag by which a step reaches a read.
type Link struct {
	Family Family
	// Read and Write give the same columns, as each side knows them.
	Read, Write Values
}

// A Reason is why a step evicts all of a read's entries.
type Reason int

// The reasons.
const (
	Narrow     Reason = iota // no reason: it evicts by value, or not at all
	Unbound                  // the read gives no value for the table
	OldUnknown               // the write does not say which rows it changes
	NewUnknown               // the write does not say what the rows become
	Aggregates               // as OldUnknown, and the result does not show every row that counts
	SkipsRows                // as OldUnknown, and rows on earlier pages shift this one
	OuterJoin                // as OldUnknown, and a row that goes leaves nulls behind
	MayJoin                  // a new row may bring rows into a list that does not show them yet
	SharedTag                // the table has too many kinds of read to keep them all apart
)

// An Outcome is what one step does to one occurrence. Without links or a
// reason, it does nothing.
type Outcome struct {
	Links []Link
	Whole Reason
}

// maxColumns limits the columns of one tag, since a write evicts it once for
// each subset of them that a read may have left blank.
const maxColumns = 6

// link ties the columns that both sides know, or gives the reason if there are none.
func link(family Family, read, write Values, otherwise Reason) Outcome {
	columns := read.only(write.Columns()).Columns()
	if len(columns) == 0 {
		return Outcome{Whole: otherwise}
	}
	columns = columns[:min(len(columns), maxColumns)]
	return Outcome{Links: []Link{{family, read.only(columns), write.only(columns)}}}
}

// and returns an outcome that does all that both do.
func (a Outcome) and(b Outcome) Outcome {
	switch {
	case a.Whole != Narrow:
		return a
	case b.Whole != Narrow:
		return b
	}
	for _, added := range b.Links {
		same := func(l Link) bool { return l.Family == added.Family && l.Write.String() == added.Write.String() }
		if !slices.ContainsFunc(a.Links, same) {
			a.Links = append(slices.Clip(a.Links), added)
		}
	}
	return a
}

// outcome decides what a step does to one occurrence of its table in a read.
func (s *Schema) outcome(read *Statement, o *Occurrence, step *Step) Outcome {
	var outcome Outcome
	switch {
	case read.Derived && step.soft:
		update := &Step{Change: Change{Op: Update, Table: step.Table, Old: step.Old, New: step.Old}, setsAny: true}
		outcome = s.derived(o, step).and(s.derived(o, update))
	case read.Derived:
		outcome = s.derived(o, step)
	case len(o.Bound) == 0 && len(o.Shown) > 0:
		outcome = s.decorating(read, o, step)
	default:
		outcome = declared(o, step)
	}
	if outcome.Whole != Narrow && len(o.Bound)+len(o.Shown)+len(o.Lookup) == 0 {
		outcome.Whole = Unbound
	}
	return outcome
}

// declared is the rule for a table that a reads= option binds to arguments. Such
// a read may count or page, so the row shown helps only if it is the only one.
func declared(o *Occurrence, step *Step) Outcome {
	arriving := link(Matches, o.Bound, step.New, NewUnknown)
	if step.Op == Insert {
		return arriving
	}
	leaving := link(Matches, o.Bound, step.Old, OldUnknown)
	if step.Op == Update && leaving.Whole == Narrow && !step.maySet(o.Bound.only(step.New.Columns()).Columns()) {
		return leaving
	}
	if overlap(o.Shown.Columns(), step.Old.Columns()) {
		leaving = link(Shows, o.Bound.with(o.Shown), step.Old, OldUnknown)
	}
	if step.Op == Delete {
		return leaving
	}
	return leaving.and(arriving)
}

// decorating is the rule for a table that a reads= option binds only to ret.
func (s *Schema) decorating(read *Statement, o *Occurrence, step *Step) Outcome {
	var leaving Outcome
	if step.Op != Insert {
		leaving = link(Shows, o.Shown, step.Old, OldUnknown)
	}
	if step.Op == Delete || step.Op == Update && !step.maySet(o.Shown.only(step.New.Columns()).Columns()) {
		return leaving
	}
	// An inner join drops the rows that have no partner yet, so a list has no tag
	// for them. A foreign key rules such rows out.
	isList := o.Shown.some(func(v Value) bool { return v.Each })
	if isList && !s.followsForeignKey(read, o) {
		return leaving.and(Outcome{Whole: MayJoin})
	}
	return leaving.and(link(Shows, o.Shown, step.New, NewUnknown))
}

// derived is the rule for a read whose SQL is known. A changed row matters to
// the entries that it leaves and to those that it arrives in.
func (s *Schema) derived(o *Occurrence, step *Step) Outcome {
	if step.Op == Update && !step.maySet(o.Mentions) {
		return Outcome{}
	}
	if len(o.Lookup) > 0 {
		byLookup := lookedUp(o, step)
		if byLookup.Whole == Narrow || len(o.Bound) == 0 {
			return byLookup
		}
	}
	moves := step.Op != Update || step.maySet(o.Filters)
	var outcome Outcome
	if step.Op != Insert {
		outcome = s.leaving(o, step, moves)
	}
	if step.Op != Delete && moves {
		outcome = outcome.and(s.arriving(o, step))
	}
	return outcome
}

// lookedUp serves a join that only decorates rows, by the keys that it looked up.
func lookedUp(o *Occurrence, step *Step) Outcome {
	var outcome Outcome
	if step.Op != Insert {
		outcome = link(Shows, o.Lookup, step.Old, OldUnknown)
	}
	newKey := step.Op == Insert || step.Op == Update && step.maySet(o.Lookup.Columns())
	if newKey && !o.Referenced {
		outcome = outcome.and(link(Shows, o.Lookup, step.New, NewUnknown))
	}
	return outcome
}

// leaving finds the entries that depend on a row as it was.
func (s *Schema) leaving(o *Occurrence, step *Step, moves bool) Outcome {
	obstacle := OldUnknown
	switch {
	case o.Aggregated:
		obstacle = Aggregates
	case moves && o.Offset:
		obstacle = SkipsRows
	case moves && o.Nullable:
		obstacle = OuterJoin
	}
	// Tags from arguments come first: they cost a hit no second round trip.
	byValue := link(Matches, o.Bound, step.Old, obstacle)
	if obstacle != OldUnknown || s.pins(o, step.Old) {
		return byValue
	}
	shown := o.Shown.only(step.Old.Columns())
	if key := s.keyWithin(o.Table, shown.Columns()); key != nil {
		return link(Shows, shown.only(key), step.Old, OldUnknown)
	}
	if byValue.Whole == Narrow {
		return byValue
	}
	return link(Shows, shown, step.Old, OldUnknown)
}

// arriving finds the entries that may depend on a row as it becomes.
func (s *Schema) arriving(o *Occurrence, step *Step) Outcome {
	// If a row had that unique key, a write has taken it away and evicted its
	// entry. So only entries that found no row can be wrong now.
	if o.Unique && !o.Aggregated && !o.Nullable && !s.pins(o, step.New) {
		return Outcome{Links: []Link{{Family: Absent}}}
	}
	return link(Matches, o.Bound, step.New, NewUnknown)
}

// pins reports whether a row's values pick entries as finely as the arguments do.
func (s *Schema) pins(o *Occurrence, row Values) bool {
	common := o.Bound.only(row.Columns()).Columns()
	return len(common) > 0 && (len(common) == len(o.Bound) || s.keyWithin(o.Table, common) != nil)
}
