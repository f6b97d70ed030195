package query

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachegen/cachegen/generator/pg/schema"
	"github.com/cachegen/cachegen/generator/tables"
)

// insert returns a change for each row of VALUES, and whether at most one row can be written.
func (a *analyzer) insert(stmt *ast.InsertStmt, t *target) (changes []tables.Change, single bool) {
	items := make([]*ast.ResTarget, len(stmt.Cols))
	for i, node := range stmt.Cols {
		items[i] = node.GetResTarget()
	}
	if len(items) == 0 {
		for _, f := range t.rows.fields {
			items = append(items, &ast.ResTarget{Name: f.name})
		}
	}
	rows, single := a.insertedRows(stmt.SelectStmt.GetSelectStmt(), t.scope.outer)
	for _, row := range rows {
		change := tables.Change{Op: tables.Insert, Table: t.table.TableName(), New: tables.Values{}}
		if len(stmt.Cols) > 0 && len(t.views) == 0 {
			change.New = omittedColumns(t.table, items)
		}
		for i, value := range row[:min(len(row), len(items))] {
			// OVERRIDING USER VALUE stores something else than the statement gives.
			column := a.writtenColumn(t, items[i].Name)
			if column != nil && stmt.Override != ast.OverridingKind_OVERRIDING_USER_VALUE {
				store(change.New, column, items[i], value)
			}
		}
		// A conflict is with the row as the triggers leave it.
		a.applyTriggers(&change, t.table, t.views)
		changes = append(changes, change)
		if stmt.OnConflictClause.GetAction() == ast.OnConflictAction_ONCONFLICT_UPDATE {
			changes = append(changes, a.upsert(stmt.OnConflictClause, t, change.New))
		}
	}
	return changes, single
}

func (a *analyzer) insertedRows(source *ast.SelectStmt, outer *scope) (rows [][]*term, single bool) {
	if source == nil {
		return [][]*term{nil}, true // DEFAULT VALUES
	}
	if len(source.ValuesLists) == 0 || source.WithClause != nil {
		q := a.selectStmt(source, outer)
		return [][]*term{termsOf(q.fields)}, !q.hasFrom && !q.multiplies
	}
	s := &scope{outer: outer, query: &selection{}}
	for _, list := range source.ValuesLists {
		var row []*term
		for _, value := range list.GetList().Items {
			row = append(row, a.expression(value, s))
		}
		rows = append(rows, row)
	}
	return rows, len(rows) == 1 && !s.query.multiplies
}

// omittedColumns gives NULL to the columns that an insert leaves out and that have no default.
func omittedColumns(table *schema.Relation, given []*ast.ResTarget) tables.Values {
	values := tables.Values{}
	for _, column := range table.Columns {
		if !column.Implicit && column.Type.Kind != tables.Incomparable {
			values[column.Name] = tables.Value{Expr: null}
		}
	}
	for _, item := range given {
		delete(values, item.Name)
	}
	return values
}

// upsert returns the update that ON CONFLICT makes in place of inserting the proposed row.
func (a *analyzer) upsert(clause *ast.OnConflictClause, t *target, proposed tables.Values) tables.Change {
	change := tables.Change{Op: tables.Update, Table: t.table.TableName(), Old: tables.Values{}, New: tables.Values{}}
	for _, name := range a.conflictColumns(clause.Infer, t) {
		if value, ok := proposed[name]; ok {
			change.Old[name] = value
		}
	}
	var excluded []field
	for _, f := range t.rows.fields {
		value := &term{typ: f.typ}
		if f.column != nil {
			value.value = proposed[f.column.Name].Expr
		}
		excluded = append(excluded, field{f.name, value})
	}
	s := &scope{outer: t.scope.outer, from: t.rows.plus(rowsOf(excluded).named("excluded"))}
	a.assign(&change, t, clause.TargetList, s)
	return change
}

// conflictColumns returns the columns in which the existing row equals the proposed one.
func (a *analyzer) conflictColumns(infer *ast.InferClause, t *target) []string {
	var names []string
	for _, key := range t.table.Keys {
		if key.Name == infer.GetConname() {
			return schema.Names(key.Columns)
		}
	}
	for _, node := range infer.GetIndexElems() {
		element := node.GetIndexElem()
		if element.Name == "" || len(element.Collation)+len(element.Opclass) > 0 {
			continue
		}
		if column := a.writtenColumn(t, element.Name); column != nil {
			names = append(names, column.Name)
		}
	}
	return names
}
