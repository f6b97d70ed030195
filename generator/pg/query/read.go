package query

import (
	"slices"

	"github.com/cachegen/cachegen/generator/pg/schema"
	"github.com/cachegen/cachegen/generator/tables"
)

// read describes each occurrence of a table in the statement's own SELECT.
func (a *analyzer) read(q *selection) {
	if q.merges || q.windowed {
		q.hide()
	}
	if len(q.occurrences) == 0 {
		a.notCached("it reads no table")
	}
	for _, o := range q.occurrences {
		described := tables.Occurrence{
			Table:      o.table.TableName(),
			Bound:      o.values((*term).bound),
			Aggregated: o.hidden,
			Offset:     q.offset,
			Nullable:   o.nullable,
		}
		keepOneList(described.Bound)
		described.Mentions, described.Filters = o.usedColumns()
		if !o.hidden {
			described.Shown = o.values(func(t *term) string { return a.result(q.fields, t.reachable()) })
			described.Unique = a.call.FirstRow && !q.offset && !o.nullable && o.isSingleRow()
			described.Lookup, described.Referenced = a.lookup(o, q)
		}
		a.Occurrences = append(a.Occurrences, described)
	}
}

func (o *occurrence) usedColumns() (mentions, filters []string) {
	if !o.table.IsRoot() {
		// An update of any column might move a row into this partition, or out of it.
		all := schema.Names(o.table.Columns)
		return all, all
	}
	for _, t := range o.columns {
		if t.mentioned {
			mentions = append(mentions, t.column.Name)
		}
		if t.filters > 0 || t.orders {
			filters = append(filters, t.column.Name)
		}
	}
	return mentions, filters
}

// result returns the Go expression for the first of the terms that is a column of the result, or "".
func (a *analyzer) result(fields []field, terms []*term) string {
	for _, t := range terms {
		for i, f := range fields {
			if f.term == t && i < len(a.call.Results) && a.call.Results[i] != "" {
				return a.call.Results[i]
			}
		}
	}
	return ""
}

// lookup returns the key by which o is looked up, if it only decorates rows that were chosen
// elsewhere, and whether a foreign key promises that the row is there.
func (a *analyzer) lookup(o *occurrence, q *selection) (key tables.Values, referenced bool) {
	joined := o.key(func(t *term) bool {
		return t.filters == 1 && len(t.equals) == 1 && t.equals[0].column != nil &&
			t.equals[0].occurrence != o && t.equals[0].findsOne(t.typ)
	})
	if joined == nil || !o.table.IsRoot() {
		return nil, false
	}
	for _, t := range o.columns {
		if t.filters > 0 && !slices.Contains(joined, t) || t.orders && a.call.FirstRow {
			return nil, false
		}
	}
	referenced = followsForeignKey(joined)
	leftJoin := !slices.ContainsFunc(joined, func(t *term) bool { return !t.leftJoined })
	if !leftJoin && (!referenced || o.nullable) {
		return nil, false
	}
	key = tables.Values{}
	for _, t := range joined {
		// Where a LEFT JOIN finds nothing, only the other table's column says what was looked for.
		sources := []*term{t.equals[0]}
		if !o.nullable {
			sources = append(sources, t)
		}
		expression := a.result(q.fields, sources)
		if expression == "" {
			return nil, false
		}
		key[t.column.Name] = tables.Value{Expr: expression}
	}
	return key, referenced
}

// followsForeignKey reports whether the terms equal the columns of one foreign key that refers to them.
func followsForeignKey(key []*term) bool {
	child := key[0].equals[0].occurrence
	if child.hidden {
		return false
	}
	return slices.ContainsFunc(child.table.ForeignKeys, func(foreign *schema.ForeignKey) bool {
		if !foreign.Enforced() || len(foreign.References) != len(key) {
			return false
		}
		for _, t := range key {
			i := slices.Index(foreign.References, t.column)
			if i < 0 || t.equals[0] != child.term(foreign.Columns[i]) {
				return false
			}
			// The join may compare two kinds of text otherwise than the foreign key does.
			if t.typ.Kind == tables.Text && t.typ.Name != t.equals[0].typ.Name {
				return false
			}
		}
		return true
	})
}
