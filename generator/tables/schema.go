// Package tables works out which cached reads each write must evict, from what
// every method says about the tables that it touches.
//
// Directives and sqlc's SQL both come down to the same plain data: a Schema,
// Reads and Writes. Pair turns those into the tags that reads attach and writes
// evict. The package knows nothing of Go types or SQL syntax; a value is the
// text of a Go expression.
package tables

import "slices"

// A Schema is what is known about one database. Without a schema directive it
// holds only the tables that directives name, and no columns or keys.
type Schema struct {
	// Tables are by name. One outside the public schema is "schema.name".
	Tables map[string]*Table
	// Views gives the tables that each view reads, through other views too.
	Views    map[string][]string
	Cascades []Cascade
}

// A Table is a base table. Partitions and tables that inherit count as their root.
type Table struct {
	Columns []Column
	// Keys are the column sets that are unique over the whole table, the
	// primary key first. A partial or expression index is not a key.
	Keys [][]string
	// Triggered are the columns that a trigger may set on any update, and so on
	// one that a foreign key makes.
	Triggered []string
}

// A Column belongs to a table.
type Column struct {
	Name string
	Kind Kind
	// Inputs are the columns that a generated column is computed from.
	Inputs []string
}

// A Kind is a class of values that can be compared in a tag.
type Kind string

// The kinds. Text is compared without case, accents and trailing spaces, so it
// also serves citext and char(n).
const (
	Incomparable Kind = "" // equal values may differ in Go, as 1.0 and 1.00 do
	Integer      Kind = "integer"
	Text         Kind = "text" // enums too
	UUID         Kind = "uuid"
	Bytes        Kind = "bytes"
	Boolean      Kind = "boolean"
)

// Meets reports whether values of two kinds can be equal. A UUID may be spelt as
// text or bytes, and the kind of a Go value may not be known.
func (k Kind) Meets(other Kind) bool {
	isText := func(k Kind) bool { return k == Text || k == UUID || k == Bytes }
	return k == other || k == "" || other == "" || isText(k) && isText(other)
}

// A Cascade is a foreign key, or a cascade directive.
type Cascade struct {
	Parent, Child string
	// ChildColumns[i] refers to ParentColumns[i]. A directive may give none.
	ParentColumns, ChildColumns []string
	OnDelete, OnUpdate          Action
	// SetColumns is the list in ON DELETE SET NULL (...), or nil for all.
	SetColumns []string
	// Enforced is a validated foreign key: the parent of a row always exists.
	Enforced bool
}

// An Action is what happens to the rows of a child table.
type Action int

// The actions.
const (
	NoAction Action = iota // RESTRICT too
	Follow                 // CASCADE
	SetNull
	SetDefault
	DeleteOrChange // a cascade directive, which does not say which
)

// Column returns the column with this name, or nil.
func (t *Table) Column(name string) *Column {
	for i := range t.Columns {
		if t.Columns[i].Name == name {
			return &t.Columns[i]
		}
	}
	return nil
}

// keyWithin returns a unique key of the table that is among columns, or nil.
func (s *Schema) keyWithin(table string, columns []string) []string {
	if s.Tables[table] == nil {
		return nil
	}
	for _, key := range s.Tables[table].Keys {
		if len(key) > 0 && subset(key, columns) {
			return key
		}
	}
	return nil
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}
