package build

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/expr"
	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/tables"
)

// database returns the database that the nearest db= names, or the module's default one.
func (m *method) database() *database { return m.w.database(m.wrapOption("db")) }

func (m *method) startTables(pos token.Pos) {
	if m.Tables == nil {
		m.Tables = &model.Tables{Database: m.database().Database, Pos: pos, Values: map[string]*model.ColumnValue{}}
	}
}

// tablesEnv gives the names that the value of a column may use.
func (m *method) tablesEnv(e *expr.Env) *expr.Env {
	e.Method, e.ContextName, e.Params = m.Name, m.contextName, m.Params
	e.Results, e.NoResult = m.namedResults(), m.Name+" has no result other than an error"
	if m.Read != nil && m.Batch != nil {
		e.Params, e.PerID, e.Results = m.Read.Params, m.Batch.IDs, []model.Param{{Type: m.Batch.Elem}}
	}
	return e
}

// buildTables compiles what the method's directives, or its SQL, say of tables.
func (m *method) buildTables() {
	m.buildDerived()
	for _, d := range m.directives {
		// A batch with of= has no entries of its own, and its reads= was refused.
		if !d.NamesTables() || m.Read == nil && m.Write == nil {
			continue
		}
		m.startTables(d.Pos)
		before := len(m.w.problems.Items)
		for _, row := range d.Rows {
			if m.Read != nil {
				m.addOccurrence(row)
			} else {
				m.addChange(tables.Op(d.Verb), row)
			}
		}
		if len(m.w.problems.Items) > before {
			m.w.refuse(d.Text)
		} else if m.Read != nil {
			m.checkRowsAreChosen(d.Options["reads"])
		}
	}
}

func (m *method) addOccurrence(row directive.Row) {
	if behind, isView := m.database().view(row.Table.Text); isView {
		// The schema does not say which column of which table a view's column is.
		for _, table := range behind {
			m.useTable(table, "", model.TableRead, row.Table.Pos, "")
			m.Tables.Occurrences = append(m.Tables.Occurrences, tables.Occurrence{Table: table})
		}
		return
	}
	table, ok := m.w.tableName(m.database(), row.Table)
	if !ok {
		return
	}
	m.useTable(table, "", model.TableRead, row.Table.Pos, "")
	o := tables.Occurrence{Table: table, Bound: tables.Values{}, Shown: tables.Values{}}
	values, _ := m.declaredValues(table, row.Columns, model.TableRead)
	showsMany := m.Batch == nil && (gotypes.IsList(m.Results[0]) || gotypes.Is[*types.Map](m.Results[0]))
	for column, value := range values {
		if m.Tables.Values[value.Expr].Late {
			o.Shown[column] = value
			showsMany = showsMany || value.Each
		} else {
			o.Bound[column] = value
		}
	}
	if len(o.Bound) > 0 && len(o.Shown) > 0 && showsMany {
		m.errorf(row.Table.Pos, "only a read of one row may bind %s to both an argument and ret, "+
			"since a list also depends on rows that it does not show; leave out %s", table, o.Shown)
	}
	m.Tables.Occurrences = append(m.Tables.Occurrences, o)
}

// checkRowsAreChosen refuses a read that binds its tables only to ret. No insert could evict it.
func (m *method) checkRowsAreChosen(reads *directive.Option) {
	chooses := func(o tables.Occurrence) bool { return len(o.Bound) > 0 || len(o.Shown) == 0 }
	isFromArguments := func(tag *model.Call) bool { return !tag.Uses(model.Result) }
	if !slices.ContainsFunc(m.Tables.Occurrences, chooses) && !slices.ContainsFunc(m.Read.Tags, isFromArguments) {
		m.errorf(reads.Name.Pos, "every table of %s is bound only to ret, so a row that comes to match would "+
			"evict nothing; bind the table that it searches to an argument, or name it bare", m.Name)
	}
}

func (m *method) addChange(op tables.Op, row directive.Row) {
	table, ok := m.w.tableName(m.database(), row.Table)
	if !ok {
		return
	}
	m.useTable(table, "", model.TableWritten, row.Table.Pos, "")
	change := tables.Change{Op: op, Table: table, Declared: true}
	if op == tables.Insert {
		change.New, _ = m.declaredValues(table, row.Columns, model.TableWritten)
	} else {
		change.Old, _ = m.declaredValues(table, row.Columns, model.TableWritten)
		change.New, change.Set = m.declaredValues(table, row.Set, model.TableWritten)
		m.keepOldValuesEarly(change)
	}
	m.Tables.Changes = append(m.Tables.Changes, change)
}

// keepOldValuesEarly leaves out the values from ret if the origin may overwrite an
// old value, as Move(b, to) may set b.Shelf. Such a value must be read before the call,
// when there is no ret yet.
func (m *method) keepOldValuesEarly(change tables.Change) {
	mayBeOverwritten := func(column string) bool {
		value := m.Tables.Values[change.Old[column].Expr]
		return value != nil && value.Fillable && !value.Late
	}
	if slices.ContainsFunc(change.Set, mayBeOverwritten) {
		maps.DeleteFunc(change.Old, func(_ string, v tables.Value) bool { return m.Tables.Values[v.Expr].Late })
	}
}

// declaredValues compiles column=value,... It also returns all the columns, since
// one that is given as nil has no value.
func (m *method) declaredValues(
	table string, bindings []directive.Binding, role model.TableRole,
) (values tables.Values, columns []string) {
	values = tables.Values{}
	for _, binding := range bindings {
		column, ok := m.w.columnName(m.database(), table, binding.Column)
		if !ok {
			continue
		}
		columns = append(columns, column)
		if binding.Value.Text == "nil" {
			continue
		}
		if value, kind := m.declaredValue(table, column, binding.Value); value != nil {
			m.useTable(table, column, role, binding.Column.Pos, kind)
			m.Tables.Values[value.Source] = value
			values[column] = plainValue(value, false)
		}
	}
	return values, columns
}

func (m *method) declaredValue(table, column string, word directive.Word) (*model.ColumnValue, tables.Kind) {
	source := m.tablesEnv(m.w.exprs.Env(m.site)).ColumnValue(word, &m.Tables.Loops)
	if source == nil {
		return nil, ""
	}
	value, kind := m.newColumnValue(source, column)
	known := m.database().column(table, column)
	switch {
	case value == nil:
		m.errorf(word.Pos, "%s has type %s and cannot be the value of %s.%s: %s",
			source.Source, m.w.typeName(source.Type), table, column, whyIncomparable(source))
	case known != nil && known.Kind == tables.Incomparable:
		m.errorf(word.Pos, "values of %s.%s can be equal in the database and differ in Go; "+
			"leave the column out, which is safe", table, column)
	case known != nil && !kind.Meets(known.Kind):
		m.errorf(word.Pos, "%s has type %s, but %s.%s holds %s values; give the column's own value, or leave it out",
			source.Source, m.w.typeName(source.Type), table, column, known.Kind)
	case m.Read != nil && m.ignoredIn(value) >= 0:
		m.errorf(word.Pos, "%s.%s uses %s, which ignore= leaves out of the key, so one entry would stand for "+
			"several rows; take it out of ignore=", table, column, m.Params[m.ignoredIn(value)].Name)
	default:
		return value, kind
	}
	return nil, ""
}

func (m *method) ignoredIn(value *model.ColumnValue) int {
	exprs := []*model.Expr{value.Expr}
	for _, loop := range value.Loops {
		exprs = append(exprs, m.Tables.Loops[loop].Over)
	}
	return m.firstIgnored(exprs)
}

func (m *method) useTable(table, column string, role model.TableRole, pos token.Pos, kind tables.Kind) {
	m.w.useTable(model.TableUse{
		Database: m.Tables.Database, Table: table, Column: column, Role: role, Pos: pos, Kind: kind,
		Wrapper: m.w.model, Method: m.Method,
	})
}

// checkTablesAreNamed refuses a method that says nothing of tables where others
// rely on them, since that is how a write is forgotten.
func (w *wrapper) checkTablesAreNamed() {
	reliesOnTables := func(m *method) bool { return m.Read != nil && m.Tables != nil }
	if !slices.ContainsFunc(w.methods, reliesOnTables) {
		return
	}
	for _, m := range w.methods {
		switch {
		case m.broken || m.Tables != nil || m.query != nil:
		case m.Read != nil && m.settings.get("tags") == nil:
			m.errorf(m.directives[0].Pos, "%s names no table, so no insert, update or delete would evict it; "+
				"add reads=, or tags=", m.Name)
		case m.Write != nil && m.Write.Tx == nil:
			m.errorf(m.directives[0].Pos, "%s names no table, so it would not evict the methods with reads=; "+
				"add //cache:insert, //cache:update or //cache:delete", m.Name)
		}
	}
}
