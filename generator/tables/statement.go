package tables

import (
	"maps"
	"slices"
	"strings"
)

// A Value is a Go expression in directive syntax: arg.AuthorID, each(ids),
// ret.ID, each(ret).ID or a constant.
type Value struct {
	Expr string
	// Optional is set for a value that may be absent although the method's other
	// values are there: a nullable field, or one from ret.
	Optional bool
	// Indirect is set for a value that is reached through a pointer or a list,
	// which may be nil or be filled by the origin.
	Indirect bool
	// Each is set when the expression has each(x).
	Each bool
}

// Null is what ON DELETE SET NULL writes.
var Null = Value{Expr: "nil"}

// Values gives some columns of a row. Leaving one out is always safe.
type Values map[string]Value

// Columns returns the names, sorted.
func (v Values) Columns() []string { return slices.Sorted(maps.Keys(v)) }

// only returns the values of those columns that are among names.
func (v Values) only(names []string) Values {
	kept := Values{}
	for _, name := range names {
		if value, ok := v[name]; ok {
			kept[name] = value
		}
	}
	return kept
}

// with returns v and more together. Where both have a column, more wins.
func (v Values) with(more Values) Values {
	all := Values{}
	maps.Copy(all, v)
	maps.Copy(all, more)
	return all
}

func (v Values) some(test func(Value) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(v)), test)
}

// String writes the values as a directive does: author_id=b.AuthorID,id=b.ID.
func (v Values) String() string {
	var parts []string
	for _, column := range v.Columns() {
		parts = append(parts, column+"="+v[column].Expr)
	}
	return strings.Join(parts, ",")
}

// A Statement is what one method does to the database. It is a write if it has
// Changes, and otherwise a read.
type Statement struct {
	// Derived is set when the facts come from SQL. They are then complete, and
	// NULL and zero are values like any other.
	Derived     bool
	Occurrences []Occurrence
	Changes     []Change
}

// An Occurrence is one mention of a table in a read. A self-join has two.
type Occurrence struct {
	Table string
	// Bound has values from the arguments. Rows with others do not matter.
	Bound Values
	// Shown has values from the result: the table's own columns, in the rows
	// that the result shows.
	Shown Values

	// The rest is for derived reads only.

	// Mentions is every column that the query uses, in any clause.
	Mentions []string
	// Filters is those of them that filter, join, group or order.
	Filters []string
	// Aggregated is set when rows can affect the result without being shown:
	// by an aggregate, DISTINCT, a window, a set operation or a subquery.
	Aggregated bool
	// Offset is set when the query skips rows.
	Offset bool
	// Nullable is set on the side of an outer join that may have no row.
	Nullable bool
	// Unique is set when the query returns one row or a not-found error, and
	// equalities with parameters or constants fix a whole unique key of this
	// table. That key need not be in Bound.
	Unique bool
	// Lookup is set for a join that only decorates rows chosen elsewhere. It
	// gives the unique key that is looked up, from the result. On a LEFT JOIN
	// without a foreign key, those must be the other table's columns.
	Lookup Values
	// Referenced is set when the Lookup follows a foreign key, so that a new row
	// cannot be one that is looked up already.
	Referenced bool
}

// An Op is a kind of change.
type Op string

// The kinds of change. An upsert is an Insert and an Update.
const (
	Insert Op = "insert"
	Update Op = "update"
	Delete Op = "delete"
)

// A Change is what a write does to the rows of one table. Pair adds the changes
// that cascades make, and the generated columns that an update recomputes.
type Change struct {
	Op    Op
	Table string
	// Old is what every changed row had before an Update or a Delete.
	Old Values
	// New is what every row has after an Insert. For an Update it need only give
	// the columns that are set, since the others keep their Old values.
	New Values
	// Set is every column that a derived Update may change, by a trigger too.
	// A declared one may also change any column that Old lacks.
	Set []string
	// Declared is set for a change that a directive adds to a derived write.
	Declared bool
	// FirstRowOnly is set when the method returns one row although several may
	// change, so that adding RETURNING would not be enough.
	FirstRowOnly bool
	// CannotReturn is set when RETURNING is not allowed, or would not reach the result.
	CannotReturn bool
}
