package explain

import (
	"maps"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/tables"
)

// An Effect is what a write does to some reads through one table.
type Effect struct {
	Table string   `json:"table"`
	Via   []string `json:"via,omitempty"` // the tables whose cascades lead there
	Reads []string `json:"reads"`
	// By has the values that pick the entries. Without any, all entries go, and Why says why.
	By     []string `json:"by,omitempty"`
	Why    string   `json:"why,omitempty"`
	Advice string   `json:"advice,omitempty"` // a safe change that would evict less

	reads []*Read
}

func rowText(table string, values tables.Values) string {
	if len(values) == 0 {
		return table
	}
	return table + "(" + values.String() + ")"
}

// describeTables lists what a read depends on, as a reads= option would.
func (r *Read) describeTables(t *model.Tables) {
	if t == nil {
		return
	}
	for _, o := range t.Occurrences {
		values := tables.Values{}
		maps.Copy(values, o.Lookup)
		maps.Copy(values, o.Bound)
		if !t.Derived { // a query shows many columns, of which few matter
			maps.Copy(values, o.Shown)
		}
		r.Tables = appendMissing(r.Tables, rowText(o.Table, values))
		r.tables = append(r.tables, o.Table)
	}
}

// describeChanges lists what a write changes, as its directives would, and what that evicts.
func (b builder) describeChanges(w *Wrapper, write *Write, t *model.Tables) {
	if t == nil {
		return
	}
	for _, step := range t.Database.Schema.Steps(t.Statement) {
		write.tables = append(write.tables, step.Table)
		if step.Via != nil {
			write.Cascades = appendMissing(write.Cascades, step.Table)
		}
	}
	for _, change := range t.Changes {
		write.Changes = append(write.Changes, changeText(change, t.Derived && !change.Declared))
	}
	for _, source := range t.Write.Effects {
		effect := write.addEffect(describeEffect(source))
		for _, read := range b.byPaired[source.Read] {
			effect.reads = appendMissing(effect.reads, read)
			effect.Reads = appendMissing(effect.Reads, read.fullName())
			read.EvictedBy = appendUnlessLast(read.EvictedBy, w.Interface+"."+write.Method)
		}
	}
	write.FallsBack = slices.ContainsFunc(t.Write.Evictions, func(e *tables.Eviction) bool { return e.Whole != nil })
	for _, change := range t.Filters {
		if change.Member == nil {
			write.DropsFilters = append(write.DropsFilters, change.Getter.Name)
		}
	}
}

func changeText(change tables.Change, derived bool) string {
	switch {
	case change.Op == tables.Insert:
		return "insert " + rowText(change.Table, change.New)
	case change.Op == tables.Update && derived:
		return "update " + rowText(change.Table, change.Old) + " of " + strings.Join(change.Set, ", ")
	case len(change.New) > 0:
		return "update " + rowText(change.Table, change.Old) + " " + rowText("set", change.New)
	}
	return string(change.Op) + " " + rowText(change.Table, change.Old)
}

// addEffect returns the write's effect that says the same, adding it if there is none.
func (w *Write) addEffect(effect *Effect) *Effect {
	for _, other := range w.Effects {
		sameWords := other.Why == effect.Why && other.Advice == effect.Advice && slices.Equal(other.By, effect.By)
		if sameWords && other.Table == effect.Table && slices.Equal(other.Via, effect.Via) {
			return other
		}
	}
	w.Effects = append(w.Effects, effect)
	return effect
}

func describeEffect(source *tables.Effect) *Effect {
	table := source.Step.Table
	effect := &Effect{Table: table, Via: source.Step.Via, Why: why(source), Advice: advice(source)}
	for _, link := range source.Links {
		switch link.Family {
		case tables.Absent:
			effect.By = append(effect.By, "those that found no row of "+table)
		case tables.Shows:
			effect.By = append(effect.By, "those that show "+rowText(table, link.Write))
		default:
			effect.By = append(effect.By, "those for "+rowText(table, link.Write))
		}
	}
	return effect
}

func why(e *tables.Effect) string {
	o, table := e.Occurrence, e.Step.Table
	columns := o.Bound.Columns()
	for _, others := range []tables.Values{o.Lookup, o.Shown} {
		if columns == nil && (!e.Read.Derived || len(o.Lookup) > 0) {
			columns = others.Columns()
		}
	}
	subject := "the write"
	if e.Step.Via != nil {
		subject = "the cascade"
	}
	lacks := func(age string) string {
		if columns == nil {
			return "no argument selects the rows of " + table
		}
		return subject + " does not give the " + age + " " + table + "." + strings.Join(columns, " or ")
	}
	switch e.Whole {
	case tables.Unbound:
		return "no argument selects the rows of " + table
	case tables.OldUnknown:
		return lacks("old")
	case tables.NewUnknown:
		return lacks("new")
	case tables.Aggregates:
		return lacks("old") + ", and rows count without being shown"
	case tables.SkipsRows:
		return lacks("old") + ", and OFFSET depends on rows that are not shown"
	case tables.OuterJoin:
		return lacks("old") + ", and " + table + " is on the nullable side of an outer join"
	case tables.MayJoin:
		return "a new row of " + table + " may bring in rows that the list does not show yet"
	case tables.SharedTag:
		return table + " has so many kinds of read that some share a tag"
	}
	return ""
}

func advice(e *tables.Effect) string {
	found, op := e.Advise(), string(e.Step.Op)
	columns := strings.Join(found.Columns, ", ")
	assignments := strings.Join(found.Columns, "=...,") + "=..."
	switch {
	case e.Whole == tables.MayJoin && e.Step.Op == tables.Insert:
		return "a foreign key to " + e.Step.Table + " in //cache:schema would rule that out"
	case found.Remedy == tables.NoRemedy:
		return ""
	case found.Remedy == tables.Returning:
		return "add RETURNING " + columns
	case found.Remedy == tables.ReturningMany:
		return "add RETURNING " + columns + ", and make the query :many"
	case e.Step.IsDerived():
		return "give the old " + columns + " in WHERE"
	case e.Step.Op != tables.Update:
		return "add " + assignments + " to the " + op
	case found.Remedy == tables.NewValues:
		return "add set(" + assignments + ") to the update"
	case !slices.ContainsFunc(found.Columns, func(column string) bool { return !slices.Contains(e.Step.Set, column) }):
		return "give the old " + assignments + " in the update, beside the new in set"
	}
	return "add " + assignments + " to the update; if it can change, give the old value there and the new in set"
}

func appendMissing[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
