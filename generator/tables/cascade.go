package tables

import (
	"fmt"
	"maps"
	"slices"
)

// A Step is a change that a write makes, itself or through cascades. The New of
// an Update has every value that is known, set or not.
type Step struct {
	Change
	// Via lists the tables whose cascades led here, from the one that is written.
	Via []string

	derived bool // its values come from SQL
	setsAny bool // it may set any column that is not stable
	soft    bool // a declared delete, which may really be an update
}

// IsDerived reports whether the step's values come from SQL, and not from a directive.
func (s *Step) IsDerived() bool { return s.derived }

// stable reports whether an update leaves a column as it was.
func (s *Step) stable(column string) bool {
	if slices.Contains(s.Set, column) {
		return false
	}
	_, known := s.Old[column]
	return known || !s.setsAny
}

// maySet reports whether an update may change one of the columns.
func (s *Step) maySet(columns []string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return !s.stable(column) })
}

// Steps returns a write's own changes, and then all that follow from them.
func (s *Schema) Steps(write Statement) []*Step {
	var steps []*Step
	seen := map[string]bool{}
	add := func(step *Step) {
		// A cycle of cascades ends here, since values are only ever copied or lost.
		identity := fmt.Sprint(step.Op, step.Table, step.Old, step.New, step.Set, step.setsAny)
		if !seen[identity] {
			seen[identity] = true
			steps = append(steps, step)
		}
	}
	for _, change := range write.Changes {
		add(s.firstStep(change, write.Derived && !change.Declared))
	}
	for i := 0; i < len(steps); i++ {
		for _, cascade := range s.Cascades {
			if cascade.Parent != steps[i].Table {
				continue
			}
			for _, next := range s.follow(steps[i], cascade) {
				add(next)
			}
		}
	}
	return steps
}

func (s *Schema) firstStep(change Change, derived bool) *Step {
	step := &Step{Change: change, derived: derived, soft: !derived && change.Op == Delete}
	if change.Op != Update {
		return step
	}
	if !derived {
		step.Set, step.setsAny = slices.Concat(change.Set, change.New.Columns()), true
	}
	return s.completeUpdate(step)
}

// completeUpdate adds the generated columns to Set, and the values that do not
// change to New.
func (s *Schema) completeUpdate(step *Step) *Step {
	step.Set = slices.Clone(step.Set)
	if table := s.Tables[step.Table]; table != nil && !step.setsAny {
		for _, column := range table.Columns {
			if overlap(column.Inputs, step.Set) {
				step.Set = append(step.Set, column.Name)
			}
		}
	}
	kept := maps.Clone(step.Old)
	maps.DeleteFunc(kept, func(column string, _ Value) bool { return !step.stable(column) })
	step.New = kept.with(step.New)
	return step
}

// follow returns what a step on a cascade's parent does to its child.
func (s *Schema) follow(parent *Step, c Cascade) []*Step {
	action := NoAction
	switch {
	case parent.Op == Delete:
		action = c.OnDelete
	case parent.Op == Update && parent.maySet(c.ParentColumns):
		action = c.OnUpdate
	}
	if action == NoAction {
		return nil
	}
	child := Step{
		Change:  Change{Op: Update, Table: c.Child, Old: c.inChild(parent.Old)},
		Via:     append(slices.Clone(parent.Via), parent.Table),
		derived: parent.derived,
	}
	deleted := child
	deleted.Op = Delete
	switch {
	case action == DeleteOrChange:
		child.setsAny = true
		return []*Step{&deleted, s.completeUpdate(&child)}
	case action == Follow && parent.Op == Delete:
		return []*Step{&deleted}
	}

	child.Set, child.New = c.ChildColumns, Values{}
	if parent.Op == Delete && c.SetColumns != nil {
		child.Set = c.SetColumns
	}
	switch action {
	case Follow:
		child.New = c.inChild(parent.New)
	case SetNull:
		for _, column := range child.Set {
			child.New[column] = Null
		}
	}
	if table := s.Tables[c.Child]; table != nil {
		child.Set = slices.Concat(child.Set, table.Triggered)
		for _, column := range table.Triggered {
			delete(child.New, column)
		}
	}
	return []*Step{s.completeUpdate(&child)}
}

// inChild renames the values of a parent's row to the columns that refer to them.
func (c Cascade) inChild(parent Values) Values {
	child := Values{}
	for i, column := range c.ParentColumns {
		if value, known := parent[column]; known {
			child[c.ChildColumns[i]] = value
		}
	}
	return child
}

// CascadesInto returns the cascades by which a write to another table can change
// this one.
func (s *Schema) CascadesInto(table string) []Cascade {
	var found []Cascade
	reached := []string{table}
	for i := 0; i < len(reached); i++ {
		for _, c := range s.Cascades {
			if c.Child != reached[i] || c.OnDelete == NoAction && c.OnUpdate == NoAction {
				continue
			}
			found = append(found, c)
			if !slices.Contains(reached, c.Parent) {
				reached = append(reached, c.Parent)
			}
		}
	}
	return found
}
