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
