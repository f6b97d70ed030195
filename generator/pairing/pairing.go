// Package pairing applies the rules of package tables to the models of a whole
// module: it gives each read its tags, and each write what it evicts.
package pairing

import (
	"slices"

	"github.com/cachegen/cachegen/generator/build"
	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
	"github.com/cachegen/cachegen/generator/tables"
)

// A method is one that names tables.
type method struct {
	*model.Method
	wrapper  *model.Wrapper
	problems *diag.List
}

func (m method) name() string {
	return m.wrapper.Interface.Pkg().Path() + "." + m.wrapper.Interface.Name() + "." + m.Name
}

// Packages pairs the writes and reads of each database.
func Packages(packages []build.Result) {
	byDatabase := map[*model.Database][]method{}
	for _, pkg := range packages {
		for _, w := range pkg.Model.Wrappers() {
			for _, m := range w.Methods {
				if m.Tables != nil {
					byDatabase[m.Tables.Database] = append(byDatabase[m.Tables.Database], method{m, w, pkg.Problems})
				}
			}
		}
	}
	for db, methods := range byDatabase {
		findChanged(db, methods)
		pair(db, slices.DeleteFunc(methods, func(m method) bool { return passThrough(m, packages) }))
	}
}

func findChanged(db *model.Database, methods []method) {
	db.Changed = map[string]bool{}
	for _, m := range methods {
		for _, step := range db.Schema.Steps(m.Tables.Statement) {
			db.Changed[step.Table] = true
		}
	}
}

// passThrough stops caching a query that nobody asked to cache, if no write here
// changes one of its tables. Whatever does change that table would evict nothing.
func passThrough(m method, packages []build.Result) bool {
	db := m.Tables.Database
	unwritten := slices.IndexFunc(m.Tables.Occurrences, func(o tables.Occurrence) bool {
		return !db.Changed[o.Table] && !db.ReadOnly[o.Table]
	})
	if unwritten < 0 || !m.Tables.Implied || isNamedByOthers(m) {
		return false
	}
	table := m.Tables.Occurrences[unwritten].Table
	m.NotCached = "nothing here writes " + table + "; if it never changes, write //cache:table " + table + " readonly"
	for _, pkg := range packages {
		pkg.Model.TableUses = slices.DeleteFunc(pkg.Model.TableUses, func(use model.TableUse) bool {
			return use.Wrapper == m.wrapper && use.Method == m.Method
		})
	}
	m.Read, m.Tables, m.Evictor = nil, nil, ""
	return true
}

func isNamedByOthers(getter method) bool {
	targets := func(t *model.Target) bool { return t.Getter == getter.Method }
	return slices.ContainsFunc(getter.wrapper.Methods, func(m *model.Method) bool {
		return m.Batch != nil && m.Batch.Owner == getter.Method ||
			m.Write != nil && slices.ContainsFunc(m.Write.Targets, targets)
	})
}

func pair(db *model.Database, methods []method) {
	var reads []*tables.Read
	var writes []*tables.Write
	getters := map[*tables.Read]method{}
	for _, m := range methods {
		if m.Read != nil {
			m.Tables.Read = &tables.Read{Name: m.name(), Statement: m.Tables.Statement, FilterKey: filterKey(m)}
			m.Read.Tables = m.Tables
			reads = append(reads, m.Tables.Read)
			getters[m.Tables.Read] = m
		} else {
			m.Tables.Write = &tables.Write{Name: m.name(), Statement: m.Tables.Statement}
			writes = append(writes, m.Tables.Write)
		}
	}
	tables.Pair(&db.Database, reads, writes)
	for _, m := range methods {
		if m.Tables.Write == nil {
			continue
		}
		for _, effect := range m.Tables.Write.Effects {
			getter := getters[effect.Read]
			if getter.wrapper != m.wrapper && !slices.Contains(m.wrapper.Evicts, getter.Read) {
				m.wrapper.Evicts = append(m.wrapper.Evicts, getter.Read)
			}
		}
		for _, change := range m.Tables.Write.Filters {
			keepFilter(m, getters[change.Read], change)
		}
	}
}

// filterKey returns the text by which a read's tables name the argument that its
// Bloom filter holds.
func filterKey(m method) string {
	bloom := m.Read.Bloom
	if bloom == nil {
		return ""
	}
	for _, o := range m.Tables.Occurrences {
		for _, column := range o.Bound.Columns() {
			if value := m.Tables.Values[o.Bound[column].Expr]; value != nil && isArgument(value.Code, bloom.Param) {
				return value.Source
			}
		}
	}
	return m.Params[bloom.Param].Name
}

func isArgument(code model.Code, index int) bool {
	return slices.Equal(code, model.Code{{Kind: model.Argument, Index: index}})
}

func keepFilter(write, getter method, change tables.FilterChange) {
	read := getter.Read
	kept := model.FilterChange{Getter: read, Scoped: getter.wrapper.Scope != nil}
	if kept.Scoped && !write.Tables.Database.Scoped[change.Table] {
		getter.problems.Addf(read.Bloom.Pos, "%s has a Bloom filter for each scope, but a new row of %s may belong "+
			"in all of them; write //cache:table %[2]s scoped if that is not so, or remove bloom=",
			getter.Name, change.Table)
	}
	if change.Member != nil && len(read.Key) == 1 && isArgument(read.Key[0].Code, read.Bloom.Param) {
		if member := write.Tables.Values[change.Member.Expr]; member != nil && sameKey(member.Key, read.Key[0].Shape) {
			kept.Member = member
		}
	}
	if !slices.Contains(write.Tables.Filters, kept) {
		write.Tables.Filters = append(write.Tables.Filters, kept)
	}
}

// sameKey reports whether equal values of two shapes make one entry's key.
func sameKey(a, b *shape.Shape) bool {
	isInteger := func(s *shape.Shape) bool { return s.Kind == shape.Int || s.Kind == shape.Uint }
	return a != nil && (isInteger(a) && isInteger(b) || a.Describe() == b.Describe())
}
