package query

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachegen/cachegen/generator/pg/schema"
	"github.com/cachegen/cachegen/generator/pg/syntax"
	"github.com/cachegen/cachegen/generator/tables"
)

// A target is the table that a statement writes.
type target struct {
	*occurrence
	rows  rowSet             // its columns, by the names that the statement uses
	views []*schema.Relation // that the write goes through
	scope *scope
}

// write analyses an INSERT, UPDATE, DELETE or MERGE, and returns the columns of its RETURNING.
// In the main statement, as opposed to a CTE, those are the method's result.
func (a *analyzer) write(statement syntax.Message, outer *scope, main bool) []field {
	type writer interface {
		GetRelation() *ast.RangeVar
		GetWithClause() *ast.WithClause
		GetReturningClause() *ast.ReturningClause
	}
	a.writes = true
	stmt := statement.(writer)
	t := a.writeTarget(stmt.GetRelation(), a.with(stmt.GetWithClause(), outer))
	if t == nil {
		return nil
	}

	var changes []tables.Change
	single := false
	switch stmt := stmt.(type) {
	case *ast.InsertStmt:
		changes, single = a.insert(stmt, t)
	case *ast.UpdateStmt:
		change := a.matching(tables.Update, t, stmt.FromClause, stmt.WhereClause)
		a.assign(&change, t, stmt.TargetList, t.scope)
		changes, single = []tables.Change{change}, t.isSingleRow()
	case *ast.DeleteStmt:
		changes = []tables.Change{a.matching(tables.Delete, t, stmt.UsingClause, stmt.WhereClause)}
		single = t.isSingleRow()
	case *ast.MergeStmt:
		changes = a.merge(stmt, t)
	}

	fields := a.returning(stmt.GetReturningClause(), t)
	returned := t.values(func(column *term) string { return a.result(fields, []*term{column}) })
	// With several rows changed, the first says nothing of the others.
	firstRowOnly := a.call.FirstRow && !single
	_, merges := stmt.(*ast.MergeStmt)
	cannotReturn := !main || merges || a.call.NoResults
	if cannotReturn || firstRowOnly {
		returned = nil
	}
	for _, change := range changes {
		change.FirstRowOnly = firstRowOnly
		change.CannotReturn = cannotReturn
		a.applyTriggers(&change, t.table, t.views)
		a.addReturned(&change, t.table, returned)
		keepOneList(change.Old, change.New)
		a.Changes = append(a.Changes, change)
		a.followForeignKeys(change, t.table, map[step]bool{})
	}
	return fields
}

// writeTarget resolves the table, through views if they are simple enough to be written.
func (a *analyzer) writeTarget(name *ast.RangeVar, outer *scope) *target {
	first := len(a.occurrences)
	rows := aliased(a.relation(name, &scope{}), name.Alias, name.Relname)
	t := &target{rows: rows, scope: &scope{outer: outer, from: rows}}
	relation := a.schema.Find(name.Schemaname, name.Relname)
	for relation != nil && relation.Kind == schema.View && len(t.views) < maxOccurrences {
		t.views = append(t.views, relation)
		from := relation.View.Query.FromClause
		if len(from) != 1 || relation.View.Query.WithClause != nil {
			break
		}
		relation = relation.View.Sources[from[0].GetRangeVar()].Relation
	}
	if len(a.occurrences) == first || a.occurrences[first].table != relation {
		a.notUnderstood("cachegen cannot tell which table is behind %s", name.Relname)
		return nil
	}
	t.occurrence = a.occurrences[first]
	return t
}

// matching returns a change of the rows that a WHERE lets through.
func (a *analyzer) matching(op tables.Op, t *target, from []*ast.Node, where *ast.Node) tables.Change {
	a.from(from, t.scope)
	a.condition(where, t.scope, t.scope.from.terms)
	return tables.Change{Op: op, Table: t.table.TableName(), Old: t.values((*term).bound), New: tables.Values{}}
}

// assign adds a SET list to an update.
func (a *analyzer) assign(change *tables.Change, t *target, list []*ast.Node, s *scope) {
	for _, node := range list {
		item := node.GetResTarget()
		value := item.Val
		if several := value.GetMultiAssignRef(); several != nil {
			if row := several.Source.GetRowExpr().GetArgs(); len(row) == int(several.Ncolumns) {
				value = row[several.Colno-1]
			}
		}
		assigned := a.expression(value, s)
		if column := a.writtenColumn(t, item.Name); column != nil {
			change.Set = append(change.Set, column.Name)
			store(change.New, column, item, assigned)
		}
	}
}

func (a *analyzer) writtenColumn(t *target, name string) *schema.Column {
	found := t.rows.find(name)
	if found == nil || found.occurrence != t.occurrence {
		a.notUnderstood("the schema has no column %s in %s", name, t.table)
		return nil
	}
	return found.column
}

// store records the value that a column is given, if that is known.
func store(values tables.Values, column *schema.Column, item *ast.ResTarget, value *term) {
	expression := value.bound()
	if expression != "" && len(item.GetIndirection()) == 0 && value.comparesAs(column.Type) {
		values[column.Name] = tables.Value{Expr: expression}
	}
}

func (a *analyzer) returning(clause *ast.ReturningClause, t *target) []field {
	// PostgreSQL 18 also lets it name the row before and after.
	row := rowsOf(computedFields(t.rows.fields))
	versions := row.named("old").plus(row.named("new"))
	versions.fields = nil
	s := &scope{outer: &scope{outer: t.scope.outer, from: versions}, from: t.scope.from}
	fields, _ := a.targets(clause.GetExprs(), s)
	return fields
}

// addReturned fills in the values that only RETURNING gives. It shows rows as they are afterwards.
func (a *analyzer) addReturned(change *tables.Change, table *schema.Relation, returned tables.Values) {
	for name, value := range returned {
		known := change.Old
		if change.Op == tables.Insert || change.Op == tables.Update && mayChange(*change, table, name) {
			known = change.New
		}
		// The result's rows pair their values up, which lists of parameters do not.
		if earlier, ok := known[name]; !ok || isEach(earlier.Expr) && isEach(value.Expr) {
			known[name] = value
		}
	}
}

// mayChange reports whether an update may change a column, directly or because it is generated.
func mayChange(update tables.Change, table *schema.Relation, name string) bool {
	isSet := func(name string) bool { return slices.Contains(update.Set, name) }
	return isSet(name) || slices.ContainsFunc(table.Family(), func(member *schema.Relation) bool {
		column := member.Column(name)
		return column != nil && slices.ContainsFunc(schema.Names(column.Inputs), isSet)
	})
}

// merge returns changes without values, since each action of a MERGE may apply to any row.
func (a *analyzer) merge(stmt *ast.MergeStmt, t *target) []tables.Change {
	a.from([]*ast.Node{stmt.SourceRelation}, t.scope)
	ops := map[ast.CmdType]tables.Op{
		ast.CmdType_CMD_INSERT: tables.Insert, ast.CmdType_CMD_UPDATE: tables.Update,
		ast.CmdType_CMD_DELETE: tables.Delete,
	}
	var changes []tables.Change
	for _, node := range stmt.MergeWhenClauses {
		when := node.GetMergeWhenClause()
		op, acts := ops[when.CommandType]
		if !acts {
			continue
		}
		change := tables.Change{Op: op, Table: t.table.TableName(), New: tables.Values{}}
		if op == tables.Update {
			a.assign(&change, t, when.TargetList, t.scope)
		}
		changes = append(changes, change)
	}
	return withoutValues(changes)
}

func (a *analyzer) truncate(stmt *ast.TruncateStmt) {
	a.writes = true
	var emptied []*schema.Relation
	for _, node := range stmt.Relations {
		if t := a.writeTarget(node.GetRangeVar(), &scope{}); t != nil {
			emptied = append(emptied, t.table)
		}
	}
	for i := 0; i < len(emptied); i++ {
		table := emptied[i]
		a.checkTriggers(table.Family(), schema.OnTruncate)
		a.Changes = append(a.Changes, tables.Change{Op: tables.Delete, Table: table.TableName(), CannotReturn: true})
		// CASCADE empties every table that refers to this one, whatever its ON DELETE says.
		for _, key := range a.schema.ReferencesTo(table.Family()...) {
			if stmt.Behavior == ast.DropBehavior_DROP_CASCADE && !slices.Contains(emptied, key.Child) {
				emptied = append(emptied, key.Child)
			}
		}
	}
}
