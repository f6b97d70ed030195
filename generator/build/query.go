package build

import (
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/expr"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/tables"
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

// buildDerived compiles the values of a query. One that cannot be used is left
// out, which is always safe.
func (m *method) buildDerived() {
	if m.query == nil || m.Read == nil && m.query.Changes == nil {
		return
	}
	m.startTables(m.pos())
	m.Tables.Derived, m.Tables.Implied = true, m.implied
	m.Tables.SQLChecksum = m.query.Checksum
	unreported := &diag.List{Fset: m.w.program.Fset}
	e := m.tablesEnv(expr.NewCompiler(m.w.program, m.w.pkg, unreported).Env(m.w.decl.site))
	for _, o := range m.query.Occurrences {
		if m.Read == nil {
			break // what a write reads is of no concern
		}
		o.Bound = m.derivedValues(e, o.Table, o.Bound)
		o.Shown = m.derivedValues(e, o.Table, o.Shown)
		key := o.Lookup
		o.Lookup = m.derivedValues(e, o.Table, key)
		if len(o.Lookup) < len(key) {
			o.Lookup = nil // Only a whole key names the row that was looked up.
		}
		m.Tables.Occurrences = append(m.Tables.Occurrences, o)
		m.useTable(o.Table, "", model.TableRead, m.pos(), "")
	}
	for _, change := range m.query.Changes {
		change.Old = m.derivedValues(e, change.Table, change.Old)
		change.New = m.derivedValues(e, change.Table, change.New)
		m.Tables.Changes = append(m.Tables.Changes, change)
		m.useTable(change.Table, "", model.TableWritten, m.pos(), "")
	}
}

func (m *method) derivedValues(e *expr.Env, table string, given tables.Values) tables.Values {
	values := tables.Values{}
	for _, name := range given.Columns() {
		column := m.database().column(table, name)
		if column == nil || column.Kind == tables.Incomparable {
			continue
		}
		if given[name] == tables.Null {
			values[name] = tables.Null
			continue
		}
		text := given[name].Expr
		if field, ok := strings.CutPrefix(text, "each(ret)"); ok && m.Batch != nil {
			text = "ret" + field // Each row of a batch is an entry of its own.
		}
		source := e.ColumnValue(directive.Word{Text: text, Pos: m.pos()}, &m.Tables.Loops)
		if source == nil {
			continue
		}
		value, kind := m.newColumnValue(source, name)
		if value == nil || !kind.Meets(column.Kind) || m.Read != nil && m.ignoredIn(value) >= 0 {
			continue
		}
		// A type's own Value method need not give back what was scanned: encryption does not.
		// For a key it must, or no row could be found.
		if kind == "" && value.Late && !m.database().isKey(table, name) {
			continue
		}
		value.Fillable = false
		m.Tables.Values[value.Source] = value
		values[name] = plainValue(value, true)
	}
	return values
}

// isKey reports whether a column is part of a unique key or a foreign key.
func (db *database) isKey(table, column string) bool {
	inKey := func(key []string) bool { return slices.Contains(key, column) }
	refers := func(c tables.Cascade) bool { return c.Child == table && inKey(c.ChildColumns) }
	return slices.ContainsFunc(db.Schema.Tables[table].Keys, inKey) || slices.ContainsFunc(db.Schema.Cascades, refers)
}
