package build

import (
	"go/types"
	"slices"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/sqlc"
)

// readQuery decides, under wrap sqlc, whether a method is a read, a write or passed
// through. A read that has no directive gets a plain get.
func (m *method) readQuery() {
	option, db := m.wrapOption("sqlc"), m.database()
	switch {
	case option == nil || m.hasVerb(directive.Pass):
		return
	case !db.HasSchema:
		m.errorf(option.Name.Pos, "sqlc needs the schema; add //cache:schema with the path of its file or migrations")
		fallthrough
	case db.invalid:
		m.broken = true
		return
	}
	m.query = m.describeQuery(db.sql)
	isRead, declares := m.hasVerb(directive.Get, directive.Batch), m.hasVerb(directive.TableVerbs...)
	switch q := m.query; {
	case q == nil:
	case q.Opaque != "" && !declares:
		m.errorf(m.pos(), "cannot tell what %s changes: %s; name its tables with //cache:insert, //cache:update "+
			"or //cache:delete, or write //cache:pass if nothing cached depends on them", m.Name, q.Opaque)
	case isRead && q.Changes != nil:
		m.errorf(m.directives[0].Pos, "%s changes %s, so it cannot be cached; remove this directive",
			m.Name, q.Changes[0].Table)
	case isRead && q.NotCached != "":
		m.errorf(m.directives[0].Pos, "%s is not safe to cache: %s; remove this directive, and it is passed through",
			m.Name, q.NotCached)
	case isRead && m.directives[0].Options["reads"] != nil:
		m.errorf(m.directives[0].Pos, "the tables of %s come from its SQL; remove reads=", m.Name)
	case q.Deferred && (q.Changes != nil || m.directives != nil):
		m.checkBatchWrite()
	case m.directives == nil && q.Changes == nil:
		m.implyGet()
	}
}

func (m *method) hasVerb(verbs ...directive.Verb) bool {
	has := func(d *directive.Directive) bool { return slices.Contains(verbs, d.Verb) }
	return slices.ContainsFunc(m.directives, has)
}

func (m *method) implyGet() {
	m.NotCached = m.query.NotCached
	if m.NotCached == "" {
		m.NotCached = m.whyNotKept()
	}
	if m.NotCached == "" {
		m.site, m.implied = m.w.decl.site, true
		m.directives = []*directive.Directive{{Verb: directive.Get, Pos: m.pos(), Text: string(directive.Get)}}
	}
}

// whyNotKept says what would make a get on the method an error, or returns "".
func (m *method) whyNotKept() string {
	if len(m.Results) == 0 {
		return "it returns nothing to cache"
	}
	for _, result := range m.Results {
		if _, refusal := m.w.shapes.Value(result); refusal != nil {
			return "its result cannot be kept exactly: " + m.w.explain(refusal)
		}
	}
	m.settings = m.settingsOf(&directive.Directive{})
	ignored := m.ignoredParams(m.Params)
	for i, param := range m.Params {
		if _, refusal := m.w.shapes.Key(param.Type); refusal != nil && !ignored[i] {
			return param.Name + " cannot be part of a key: " + m.w.explain(refusal)
		}
	}
	return ""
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
