package model

import (
	"go/token"
	"slices"

	"github.com/cachegen/cachegen/generator/shape"
	"github.com/cachegen/cachegen/generator/tables"
)

// A Database is the tables that the packages of one module share under one db=.
type Database struct {
	tables.Database
	HasSchema bool
	ReadOnly  map[string]bool
	// Changed has the tables that a write or its cascades change. Pairing sets it.
	Changed map[string]bool
}

// UsesTables reports whether a method of the package names a table.
func (p *Package) UsesTables() bool { return slices.ContainsFunc(p.Files, (*File).UsesTables) }

// UsesTables reports whether a method of the file names a table.
func (f *File) UsesTables() bool {
	return slices.ContainsFunc(f.Wrappers, func(w *Wrapper) bool {
		return slices.ContainsFunc(w.Methods, func(m *Method) bool { return m.Tables != nil })
	})
}

// Tables is what a method reads or changes.
type Tables struct {
	Database *Database
	Pos      token.Pos
	tables.Statement
	// Values has each value of the Statement, by its text.
	Values map[string]*ColumnValue
	// Loops is every each(x) of the method. The Element tokens of Values index it.
	Loops []Loop
	// Implied is set for a query that is cached without a directive of its own.
	Implied bool
	// SQLChecksum covers the SQL of a derived Statement.
	SQLChecksum uint64

	// Pairing sets one of these.
	Read  *tables.Read
	Write *tables.Write
	// Filters is the Write's Filters, with their getters.
	Filters []FilterChange
}

// A ColumnValue is an expression that gives a column's value. Pointers have been
// followed, so its type is not one.
type ColumnValue struct {
	*Expr
	Column string // a column that it is given for, to name a variable after
	Form   Form
	Loops  []int // those of the method's Loops that it needs, outermost first
	// Late is set when it comes from ret.
	Late bool
	// Fillable is set when the origin can change it, as Create sets an id.
	Fillable bool
	// Key is how it would be written in an entry's key, or nil.
	Key *shape.Shape
}

// A Form names the function of runtime/tables that converts a Go value.
type Form string

// The forms.
const (
	FormInt    Form = "Int"
	FormBool   Form = "Bool"
	FormText   Form = "Text"
	FormBytes  Form = "Bytes"
	FormUUID   Form = "UUID"
	FormDriver Form = "Driver"
)

// A FilterChange adds a key to a getter's Bloom filter. Without a Member, the
// write cannot name the key, and the filter is dropped.
type FilterChange struct {
	Getter *Read
	Scoped bool // the getter has a filter for each scope
	Member *ColumnValue
}

// A TableUse is one mention of a table or, with Column, of one of its columns.
type TableUse struct {
	Database      *Database
	Table, Column string
	Role          TableRole
	Pos           token.Pos
	Kind          tables.Kind // of the value, if that is known
	Wrapper       *Wrapper    // nil outside an interface
	Method        *Method
}

// A TableRole is the kind of directive that mentions a table.
type TableRole int

// The roles.
const (
	TableRead TableRole = iota
	TableWritten
	TableParent // of a cascade
	TableChild
	TableDeclared
)
