// Package tablemodel is the differential test of the table directives.
//
// From a seed it makes up a repository: methods with random filters, and the
// directives that a careful user would write for them, with random columns left
// out. The test generates its wrappers, and runs random writes on an in-memory
// database. After each, every read must give the same answer through its wrapper
// as around it.
package tablemodel

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// The columns that every table has.
var columns = []string{"id", "a", "b", "p", "s"}

// The tables. Deleting a parent deletes its children and their leaves, and sets p
// to NULL in its notes. Column b names a label, which need not exist. Each tenant
// has notes and drafts of its own.
var tableNames = []string{"parents", "children", "leaves", "labels", "notes", "drafts"}

func isScoped(table string) bool { return table == "notes" || table == "drafts" }

// A Shape is the kind of result that a read has.
type Shape int

// The shapes.
const (
	First    Shape = iota // the first matching row, or nil
	Shown                 // the same, with the row's id in its directive
	List                  // all matching rows
	Page                  // the second and third of them
	Count                 // their number
	AmongIDs              // those with one of some ids; none means any
	Batch                 // the first for each of some ids
	Filtered              // the first with an id, behind a Bloom filter
	shapes
)

// A Read is a cached method.
type Read struct {
	Name, Table string
	Shape       Shape
	Where       []string // a zero value means any
	Declared    []string // those of Where that its directive gives
	Joins       bool     // an inner join with labels
	Local       bool
	Scoped      bool // it is in the wrapper with scope=
}

// A Write is a method that changes one table.
type Write struct {
	Name, Table, Op       string
	Where, Set            []string // a nil value in Where means any
	Declared, DeclaredSet []string
	ManyIDs               bool     // it takes a list of ids; none means any
	Returned              []string // it changes one row, and its directive takes these from ret
	Scoped                bool
}

// A Spec is a whole repository.
type Spec struct {
	Reads  []Read
	Writes []Write
}

// NewSpec makes up the same repository for the same seed.
func NewSpec(seed uint64) *Spec {
	r := random{rand.New(rand.NewPCG(seed, 1))}
	spec := &Spec{}
	for _, table := range tableNames {
		for shape := range shapes {
			spec.Reads = append(spec.Reads, r.read(fmt.Sprint("R", len(spec.Reads)), table, shape))
		}
		for variant := range 9 {
			spec.Writes = append(spec.Writes, r.write(fmt.Sprint("W", len(spec.Writes)), table, variant))
		}
	}
	return spec
}

type random struct{ *rand.Rand }

func (r random) chance(percent int) bool { return r.IntN(100) < percent }

// some keeps each of the names with the given chance.
func (r random) some(names []string, percent int) []string {
	return slices.DeleteFunc(slices.Clone(names), func(string) bool { return !r.chance(percent) })
}

// pick returns n of the names.
func (r random) pick(names []string, n int) []string {
	names = slices.Clone(names)
	r.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names[:n]
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

func (r random) read(name, table string, shape Shape) Read {
	read := Read{Name: name, Table: table, Shape: shape, Local: r.chance(10), Scoped: isScoped(table) || r.chance(50)}
	read.Where = r.pick(columns[1:], 1+r.IntN(2))
	read.Declared = r.some(read.Where, 85)
	read.Joins = table != "labels" && (shape == First || shape == List || shape == Batch) && r.chance(60)
	if shape == Filtered {
		read.Where, read.Declared, read.Scoped = nil, nil, table == "drafts"
		if table == "notes" {
			// A cascade from a shared table reaches all scopes, so these can have no filter.
			read.Shape, read.Where, read.Declared, read.Scoped = Count, []string{"p"}, []string{"p"}, true
		}
	}
	return read
}

// write makes each operation in three variants: plain, from ret, and by many ids.
func (r random) write(name, table string, variant int) Write {
	w := Write{Name: name, Table: table, Scoped: isScoped(table) || r.chance(50)}
	w.Op = []string{"insert", "update", "delete"}[variant/3]
	returns, many := variant%3 == 1, variant%3 == 2
	if w.Op == "insert" {
		w.Declared = r.some(columns, 85)
		if returns {
			w.Declared, w.Returned = nil, w.Declared
		}
		return w
	}
	w.ManyIDs, w.Where = many, r.pick(columns[1:], r.IntN(2))
	if !many {
		w.Where = append(w.Where, r.pick(without(columns, w.Where), 1)...)
	}
	if !many && !slices.Contains(w.Where, "id") && r.chance(50) {
		w.Where = append(w.Where, "id")
	}
	if w.Op == "update" {
		w.Set = r.pick(columns, 1+r.IntN(3))
		w.DeclaredSet = r.some(w.Set, 80)
	}
	// A directive may give the old value of a column that changes only with its new one.
	silentlySet := without(w.Set, w.DeclaredSet)
	w.Declared = r.some(without(w.Where, silentlySet), 90)
	if returns {
		w.Returned = r.some(without(without(columns, silentlySet), w.Declared), 70)
	}
	if many && slices.Contains(silentlySet, "id") {
		w.DeclaredSet = append(w.DeclaredSet, "id")
	}
	return w
}
