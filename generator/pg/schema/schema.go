// Package schema replays PostgreSQL DDL, to learn what decides which rows a query reads or changes.
//
// Where it cannot be exact, it errs towards more evictions: it may forget a key, but never a
// trigger or the action of a foreign key. A statement that it does not understand is an error.
package schema

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"
)

const defaultSchema = "public"

// A Schema is a database's definition after its last migration. Once loaded, it never changes.
type Schema struct {
	Relations []*Relation // in order of creation
	// Checksum covers the statements, without their comments and layout.
	Checksum uint64

	byName map[string][]*Relation // without the schema
	// These go by name without the schema. Where names clash, the worst case counts.
	functions        map[string][]*Function
	operators        map[string][]string // the functions behind each
	types            map[string]Type     // enums and domains
	nondeterministic map[string]bool     // collations

	casts        []cast
	searchPath   []string
	eventTrigger string // one that may run DDL of its own
}

// A Relation is a table, a view or the like.
type Relation struct {
	Schema, Name string
	Kind         Kind
	Columns      []*Column // none for a view
	Keys         []*Key
	ForeignKeys  []*ForeignKey
	Triggers     []*Trigger
	Rules        []*Rule
	Checks       []*ast.Node
	RowSecurity  bool
	Partitioned  bool
	View         *ViewBody
	// Incomplete is set if there may be more Columns, as after CREATE TABLE AS.
	Incomplete bool

	parents, children []*Relation // by partitioning or inheritance
	indexes           []string    // the names of those that are not Keys
}

// Kind is what sort of relation something is.
type Kind string

// The kinds, as messages name them.
const (
	Table            Kind = "table"
	View             Kind = "view"
	MaterializedView Kind = "materialised view"
	ForeignTable     Kind = "foreign table"
	TemporaryTable   Kind = "temporary table"
	Sequence         Kind = "sequence"
)

// A Column belongs to one relation.
type Column struct {
	Name     string
	Type     Type
	Default  *ast.Node // or the expression of a generated column
	Inputs   []*Column // of a generated column
	Implicit bool      // an INSERT that leaves it out may store something other than NULL
}

// A Key is a set of columns in which no two rows are ever equal.
type Key struct {
	Name    string
	Columns []*Column
	Primary bool
	// A Deferrable key cannot be relied on: it holds at the end of a transaction, at best.
	Deferrable bool
}

// A ForeignKey leads from Columns of Child to References of Parent.
type ForeignKey struct {
	Name                string
	Child, Parent       *Relation
	Columns, References []*Column
	OnDelete, OnUpdate  Action
	DeleteSets          []*Column // what ON DELETE SET NULL or SET DEFAULT sets
	Valid               bool      // every row is known to satisfy it
}

// An Action is what a foreign key does to the child's rows, in PostgreSQL's code.
type Action string

// The actions that change rows.
const (
	Cascade    Action = "c"
	SetNull    Action = "n"
	SetDefault Action = "d"
)

// Events is a set of kinds of write, in PostgreSQL's bits.
type Events int32

// The events.
const (
	OnInsert   Events = 1 << 2
	OnDelete   Events = 1 << 3
	OnUpdate   Events = 1 << 4
	OnTruncate Events = 1 << 5
)

// A Trigger runs a function. Disabled triggers are kept, since they can be enabled at any time.
type Trigger struct {
	Name     string
	Events   Events
	Before   bool // it runs before each row, so it may change NEW
	Function *Function
	When     *ast.Node
}

// A Rule rewrites statements.
type Rule struct {
	Name   string
	Events Events
}

// A ViewBody is a view's query.
type ViewBody struct {
	Query   *ast.SelectStmt
	Aliases []string
	Renames []Rename // of its columns, in order
	// Sources is what the query's names meant when it was created. As in
	// PostgreSQL, later renames and new columns do not change a view.
	Sources map[*ast.RangeVar]Source
}

// A Rename is a change of name.
type Rename struct{ From, To string }

// A Source is a relation with the columns that it had at some time.
type Source struct {
	Relation *Relation
	Columns  []*Column
	Names    []string // of Columns
	Renames  int      // how many of a view's renames had been made
}

// Source returns the relation as it is now.
func (r *Relation) Source() Source {
	source := Source{Relation: r, Columns: slices.Clone(r.Columns), Names: Names(r.Columns)}
	if r.View != nil {
		source.Renames = len(r.View.Renames)
	}
	return source
}

// Names returns the name of each column.
func Names(columns []*Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// String returns the relation's name, with its schema unless that is public.
func (r *Relation) String() string {
	if r.Schema == defaultSchema {
		return r.Name
	}
	return r.Schema + "." + r.Name
}

// Column returns the named column, or nil.
func (r *Relation) Column(name string) *Column {
	for _, column := range r.Columns {
		if column.Name == name {
			return column
		}
	}
	return nil
}

// Family returns all the relations that partitioning or inheritance links to r, and r itself.
// They share rows, so they count as one table, which goes by the name of the first.
func (r *Relation) Family() []*Relation {
	family := []*Relation{r}
	for i := 0; i < len(family); i++ {
		for _, relative := range slices.Concat(family[i].parents, family[i].children) {
			if !slices.Contains(family, relative) {
				family = append(family, relative)
			}
		}
	}
	first := 0
	for i, member := range family {
		if member.IsRoot() && (!family[first].IsRoot() || member.String() < family[first].String()) {
			first = i
		}
	}
	family[0], family[first] = family[first], family[0]
	return family
}

// IsRoot reports whether r is not a partition and inherits from no table.
func (r *Relation) IsRoot() bool { return len(r.parents) == 0 }

// UniqueKeys returns the keys that hold at all times, among all the rows that a query of r sees.
func (r *Relation) UniqueKeys() []*Key {
	if len(r.children) > 0 && !r.Partitioned {
		return nil // A key does not reach the tables that inherit.
	}
	return slices.DeleteFunc(slices.Clone(r.Keys), func(key *Key) bool { return key.Deferrable })
}

// Find returns the relation that a query means by a name, or nil. The schema may be empty.
func (s *Schema) Find(schema, name string) *Relation {
	if schema != "" {
		return s.exactly(schema, name)
	}
	for _, schema := range s.searchPath {
		if relation := s.exactly(schema, name); relation != nil {
			return relation
		}
	}
	// The connection may have a search path of its own, which can only lead here.
	if candidates := s.byName[name]; len(candidates) == 1 {
		return candidates[0]
	}
	return nil
}

func (s *Schema) exactly(schema, name string) *Relation {
	for _, relation := range s.byName[name] {
		if relation.Schema == schema {
			return relation
		}
	}
	return nil
}

// ReferencesTo returns the foreign keys that lead to any of the relations.
func (s *Schema) ReferencesTo(parents ...*Relation) []*ForeignKey {
	var keys []*ForeignKey
	for _, relation := range s.Relations {
		for _, key := range relation.ForeignKeys {
			if slices.Contains(parents, key.Parent) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
