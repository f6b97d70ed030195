package tables

import "slices"

// A Remedy is a way for a write to learn more about the rows that it changes.
type Remedy int

// The remedies.
const (
	NoRemedy      Remedy = iota
	Returning            // add the columns to RETURNING
	ReturningMany        // the same, and return every changed row
	OldValues            // say what the columns were before the call
	NewValues            // say what the columns are after the call
)

// Advice is a change to a write that would let it evict less.
type Advice struct {
	Remedy  Remedy
	Columns []string
}

// Advise looks for a change to the write that would make the effect narrower. It
// runs the rules on each candidate, so what it suggests is safe and does help.
func (e *Effect) Advise() Advice {
	if e.Step.Via != nil || e.Whole == SharedTag {
		return Advice{}
	}
	o := e.Occurrence
	candidates := [][]string{o.Bound.Columns(), o.Lookup.Columns(), e.schema.keyWithin(o.Table, o.Shown.Columns())}
	remedies := []Remedy{Returning, OldValues}
	if e.Step.CannotReturn {
		remedies = []Remedy{OldValues}
	}
	if !e.Step.derived {
		remedies = []Remedy{NewValues, OldValues}
	}
	if !e.Read.Derived {
		candidates = append(candidates, o.Shown.Columns())
	}
	for _, remedy := range remedies {
		for _, columns := range candidates {
			step, added := e.Step.knowing(remedy, columns)
			if e.precision(e.schema.outcome(&e.Read.Statement, o, step)) <= e.precision(e.Outcome) {
				continue
			}
			if remedy == Returning && step.FirstRowOnly {
				remedy = ReturningMany
			}
			return Advice{remedy, added}
		}
	}
	return Advice{}
}

// precision ranks an outcome: whole, by some of the bound columns, or by all.
func (e *Effect) precision(outcome Outcome) int {
	partial := func(l Link) bool { return l.Family == Matches && !e.schema.pins(e.Occurrence, l.Write) }
	switch {
	case outcome.Whole != Narrow:
		return 0
	case slices.ContainsFunc(outcome.Links, partial):
		return 1
	}
	return 2
}

// knowing returns the step as it would be after a remedy, and the columns that
// this told it something about.
func (s *Step) knowing(remedy Remedy, columns []string) (*Step, []string) {
	step := *s
	step.Old, step.New, step.Set = s.Old.with(nil), s.New.with(nil), slices.Clone(s.Set)
	var added []string
	learn := func(values Values, column string) {
		if _, known := values[column]; !known {
			values[column] = Value{Expr: column}
			added = append(added, column)
		}
	}
	for _, column := range columns {
		returnsOld := remedy == Returning && (s.Op == Delete || s.stable(column))
		if s.Op != Insert && (remedy == OldValues || returnsOld) {
			learn(step.Old, column)
		}
		if s.Op != Delete && (remedy != OldValues || step.stable(column)) {
			learn(step.New, column)
		}
		if remedy == NewValues && !s.stable(column) {
			step.Set = append(step.Set, column)
		}
	}
	return &step, slices.Compact(added)
}
