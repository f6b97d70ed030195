package query

import (
	"maps"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/pg/schema"
	"github.com/cachegen/cachegen/generator/tables"
)

// An occurrence is one mention of a table.
type occurrence struct {
	table   *schema.Relation
	columns []*term

	hidden   bool // its rows can affect the result without being shown
	nullable bool // it is on the side of an outer join that may have no row
}

// A term is the value of an expression in the rows of one query.
type term struct {
	typ schema.Type

	// For a column of a table:
	occurrence *occurrence
	column     *schema.Column
	mentioned  bool
	filters    int // how many conditions use it
	orders     bool
	leftJoined bool // the ON of an outer join looks its table up by it
	pinned     bool // a condition makes it equal to one value for the whole statement

	inputs []*term // the columns that the value depends on; for a column, itself
	equals []*term // the rows that matter have the same value as each of these

	value     string // the Go expression for a parameter or a constant
	untyped   bool   // it is a parameter or NULL, which takes the type of the other side
	invariant bool   // it has one value for the whole statement
}

// computed returns a term of which nothing is known but what it depends on.
func computed(from ...*term) *term {
	result := &term{}
	for _, t := range from {
		for _, input := range t.inputs {
			if !slices.Contains(result.inputs, input) {
				result.inputs = append(result.inputs, input)
			}
		}
	}
	return result
}

func (t *term) mention() {
	for _, input := range t.inputs {
		input.mentioned = true
	}
}

// filter records that the term decides which rows there are.
func (t *term) filter() {
	for _, input := range t.inputs {
		input.mentioned = true
		input.filters++
	}
}

func (t *term) order() {
	for _, input := range t.inputs {
		input.mentioned = true
		input.orders = true
	}
}

// comparesAs reports whether PostgreSQL's equality with a value of the type implies equal tags.
func (t *term) comparesAs(typ schema.Type) bool {
	return typ.Kind != tables.Incomparable && (t.untyped || t.typ.Kind == typ.Kind)
}

// equate records that only the rows in which t equals other can matter.
func (t *term) equate(other *term) {
	if other.comparesAs(t.typ) {
		t.equals = append(t.equals, other)
	}
	if other.invariant && other.findsOne(t.typ) {
		t.pinned = true
	}
}

// findsOne reports whether t can equal only one of the values that a unique index on the type tells apart.
func (t *term) findsOne(typ schema.Type) bool {
	if t.untyped || t.typ.Name == typ.Name && t.typ.Kind == typ.Kind {
		return true
	}
	// Comparing with char(n) ignores trailing spaces, which an index on varchar does not.
	return t.comparesAs(typ) && t.typ.Name != "bpchar" && typ.Name != "bpchar"
}

// reachable returns t and all that it equals, nearest first.
func (t *term) reachable() []*term {
	all := []*term{t}
	for i := 0; i < len(all); i++ {
		for _, other := range all[i].equals {
			if !slices.Contains(all, other) {
				all = append(all, other)
			}
		}
	}
	return all
}

// bound returns the Go expression for the value that t has in every row that matters, or "".
// It prefers one value to a list of them.
func (t *term) bound() string {
	var list string
	for _, other := range t.reachable() {
		switch {
		case other.value == "":
		case !isEach(other.value):
			return other.value
		case list == "":
			list = other.value
		}
	}
	return list
}

func isEach(expression string) bool { return strings.HasPrefix(expression, "each(") }

// keepOneList drops the values of all lists but one, since a tag for each combination of their
// elements could be far too many. It prefers the rows of the result.
func keepOneList(rows ...tables.Values) {
	list := func(value tables.Value) string {
		name, _, _ := strings.Cut(value.Expr, ")")
		return name
	}
	var kept string
	for _, row := range rows {
		for _, column := range row.Columns() {
			if isEach(row[column].Expr) && (kept == "" || list(row[column]) == "each(ret") {
				kept = list(row[column])
			}
		}
	}
	for _, row := range rows {
		maps.DeleteFunc(row, func(_ string, value tables.Value) bool {
			return isEach(value.Expr) && list(value) != kept
		})
	}
}

// key returns the columns of a unique key that all pass the test, or nil.
func (o *occurrence) key(test func(*term) bool) []*term {
	for _, key := range o.table.UniqueKeys() {
		var terms []*term
		for _, column := range key.Columns {
			if t := o.term(column); t != nil && test(t) {
				terms = append(terms, t)
			}
		}
		if len(terms) == len(key.Columns) {
			return terms
		}
	}
	return nil
}

// term returns nil for a column that was added after the view that reads the table.
func (o *occurrence) term(column *schema.Column) *term {
	for _, t := range o.columns {
		if t.column == column {
			return t
		}
	}
	return nil
}

// isSingleRow reports whether the conditions let at most one of the table's rows through.
func (o *occurrence) isSingleRow() bool {
	return o.key(func(t *term) bool { return t.pinned }) != nil
}

// values gives each column for which find returns an expression.
func (o *occurrence) values(find func(*term) string) tables.Values {
	values := tables.Values{}
	for _, t := range o.columns {
		if expression := find(t); expression != "" && t.typ.Kind != tables.Incomparable {
			values[t.column.Name] = tables.Value{Expr: expression}
		}
	}
	return values
}
