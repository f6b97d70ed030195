package build

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/cachegen/cachegen/generator/sqlc"
)

// loadSQLSchema reads files and directories of migrations. It reports their problems.
func (b *builder) loadSQLSchema(pos token.Pos, paths []string) *sqlc.Database {
	db, problem := sqlc.Load(paths)
	switch {
	case problem == nil:
	case problem.Pos.IsValid():
		b.problems.Items = append(b.problems.Items, *problem)
	default:
		b.errorf(pos, "%s", problem.Message)
	}
	return db
}

// describeQuery returns nil for a method that sqlc did not generate.
func (m *method) describeQuery(db *sqlc.Database) *sqlc.Query {
	pkg := m.sqlcPackage()
	if pkg == nil {
		return nil
	}
	query, err := db.Describe(m.w.program.Dir(pkg.Path()), m.fn)
	if err != nil {
		m.errorf(m.pos(), "cannot follow %s: %v", m.Name, err)
		m.broken = true
	}
	if query != nil {
		// Adding makes the sum independent of the order of the methods.
		m.w.model.SQLChecksum += db.Checksum() ^ query.Checksum
	}
	return query
}

// sqlcPackage returns the package whose Queries has this very method, or nil. That is not always
// the method's own: an interface elsewhere may declare it again, to put a directive on it.
func (m *method) sqlcPackage() *types.Package {
	hasMethod := func(pkg *types.Package) bool {
		if pkg == nil {
			return false // The method is that of error.
		}
		// Of a package that is only imported indirectly, the types are complete after the next load.
		pkg, err := m.w.program.Import(pkg.Path())
		if err != nil {
			return false
		}
		queries, ok := pkg.Scope().Lookup("Queries").(*types.TypeName)
		if !ok {
			return false
		}
		found, _, _ := types.LookupFieldOrMethod(queries.Type(), true, pkg, m.Name)
		return found != nil && types.Identical(found.Type(), m.fn.Type())
	}
	if hasMethod(m.fn.Pkg()) {
		return m.fn.Pkg()
	}
	for _, other := range m.w.members {
		if other.fn.Pkg() != m.fn.Pkg() && hasMethod(other.fn.Pkg()) {
			return other.fn.Pkg()
		}
	}
	if m.fn.Pkg() == nil {
		return nil
	}
	imported := slices.Clone(m.fn.Pkg().Imports())
	imported = slices.DeleteFunc(imported, func(pkg *types.Package) bool { return !hasMethod(pkg) })
	if len(imported) == 1 {
		return imported[0]
	}
	return nil
}
