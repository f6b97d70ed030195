package query

import (
	"cmp"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachegen/cachegen/generator/pg/schema"
	"github.com/cachegen/cachegen/generator/pg/syntax"
)

// from adds a FROM list to the scope.
func (a *analyzer) from(items []*ast.Node, s *scope) {
	for _, item := range items {
		s.from = s.from.plus(a.fromItem(item, s, s.from))
	}
}

// fromItem analyses one item. The items before it are visible only if it is lateral.
func (a *analyzer) fromItem(node *ast.Node, s *scope, before rowSet) rowSet {
	lateral := &scope{outer: s.outer, view: s.view, from: before}
	switch item := syntax.Unwrap(node).(type) {
	case *ast.RangeVar:
		return aliased(a.relation(item, s), item.Alias, item.Relname)
	case *ast.RangeSubselect:
		if !item.Lateral {
			lateral.from = rowSet{}
		}
		return aliased(a.subquery(item.Subquery.GetSelectStmt(), lateral), item.Alias, "")
	case *ast.RangeFunction:
		return a.functionRows(item, lateral)
	case *ast.JoinExpr:
		return a.join(item, s, before)
	default:
		a.notUnderstood("cachegen does not understand this item of FROM (%s)", syntax.Kind(item))
		return rowSet{unnamed: computed()}
	}
}

func aliased(rows rowSet, alias *ast.Alias, name string) rowSet {
	rows.fields = renamed(rows.fields, syntax.Strings(alias.GetColnames()))
	return rows.named(cmp.Or(alias.GetAliasname(), name))
}

func rowsOf(fields []field) rowSet { return rowSet{fields: fields, terms: termsOf(fields)} }

// source returns what a name means, in a view as of its creation.
func (a *analyzer) source(name *ast.RangeVar, s *scope) (schema.Source, bool) {
	if s.view != nil {
		source, ok := s.view.Sources[name]
		return source, ok
	}
	relation := a.schema.Find(name.Schemaname, name.Relname)
	if relation == nil {
		return schema.Source{}, false
	}
	return relation.Source(), true
}

func (a *analyzer) relation(name *ast.RangeVar, s *scope) rowSet {
	a.expansions++
	if a.expansions > maxOccurrences {
		a.notUnderstood("it names tables, views and CTEs more than %d times", maxOccurrences)
		return rowSet{unnamed: computed()}
	}
	if named := s.cte(name); named != nil {
		return a.expandCTE(named)
	}
	source, ok := a.source(name, s)
	if !ok {
		a.notUnderstood("the schema has no table %s", name.Relname)
		return rowSet{unnamed: computed()}
	}
	if source.Relation.Kind == schema.View {
		return a.expandView(source)
	}
	return a.table(source)
}

func (a *analyzer) table(source schema.Source) rowSet {
	table := source.Relation
	var rows rowSet
	for _, member := range table.Family() {
		switch {
		case member.Kind != schema.Table:
			a.notCached("it reads the %s %s", member.Kind, member)
		case member.RowSecurity:
			a.notCached("%s has row security, so the result depends on who asks", member)
		case member.Incomplete:
			a.notUnderstood("the schema does not list the columns of %s", member)
		}
	}
	if table.Incomplete || table.Kind == schema.Sequence {
		rows.unnamed = computed()
	}
	o := &occurrence{table: table}
	a.occurrences = append(a.occurrences, o)
	for i, column := range source.Columns {
		t := &term{typ: column.Type, occurrence: o, column: column}
		t.inputs = []*term{t}
		o.columns = append(o.columns, t)
		rows.fields = append(rows.fields, field{source.Names[i], t})
		if len(column.Inputs) > 0 {
			a.checkCalls(column.Default) // A virtual column is computed when it is read.
		}
	}
	rows.terms = o.columns
	return rows
}

func (a *analyzer) expandView(source schema.Source) rowSet {
	view := source.Relation.View
	a.checkCalls(view.Query)
	a.Checksum = syntax.Checksum(a.Checksum, view.Query)
	rows := a.subquery(view.Query, &scope{view: view})
	rows.fields = renamed(rows.fields, view.Aliases)
	for _, rename := range view.Renames[:min(source.Renames, len(view.Renames))] {
		for i := range rows.fields {
			if rows.fields[i].name == rename.From {
				rows.fields[i].name = rename.To
			}
		}
	}
	return rows
}

// expandCTE analyses a CTE afresh for each mention, since each may restrict it differently.
func (a *analyzer) expandCTE(named *cte) rowSet {
	names := syntax.Strings(named.Aliascolnames)
	if named.known {
		return rowsOf(renamed(computedFields(named.fields), names))
	}
	query := named.Ctequery.GetSelectStmt()
	if named.expanding || query == nil || named.SearchClause != nil || named.CycleClause != nil {
		a.notUnderstood("cachegen does not understand the recursion in %s", named.Ctename)
		return rowSet{unnamed: computed()}
	}
	named.expanding = true
	defer func() { named.expanding, named.known = false, false }()
	rows := a.subqueryRows(a.selectCTE(query, named.scope, named))
	rows.fields = renamed(rows.fields, names)
	return rows
}

// computedFields returns fields that depend on the given ones, but whose values are not known.
func computedFields(fields []field) []field {
	result := make([]field, len(fields))
	for i, f := range fields {
		result[i] = field{f.name, computed(f.term)}
	}
	return result
}

func (a *analyzer) subquery(query *ast.SelectStmt, outer *scope) rowSet {
	return a.subqueryRows(a.selectStmt(query, outer))
}

// subqueryRows returns a subquery's result as the query around it sees it.
func (a *analyzer) subqueryRows(inner *selection) rowSet {
	if inner.merges || inner.limited || inner.windowed {
		inner.hide()
	}
	rows := rowSet{unnamed: inner.unnamed}
	for _, f := range inner.fields {
		// An outer condition may restrict the inner rows only if that leaves the others as they
		// are, which a LIMIT or a window does not. Nor may it restrict a column of an outer query.
		if inner.limited || inner.windowed || !slices.Contains(inner.terms, f.term) {
			output := computed(f.term)
			output.typ = f.typ
			output.equals = []*term{f.term}
			f.term = output
		}
		rows.fields = append(rows.fields, f)
	}
	rows.terms = termsOf(rows.fields)
	return rows
}

func (a *analyzer) functionRows(item *ast.RangeFunction, s *scope) rowSet {
	var calls []*ast.FuncCall
	var arguments []*term
	for _, node := range item.Functions {
		call := node.GetList().GetItems()[0]
		calls = append(calls, call.GetFuncCall())
		arguments = append(arguments, a.expression(call, s))
	}
	all := computed(arguments...)
	all.filter()

	name := cmp.Or(item.Alias.GetAliasname(), syntax.Last(calls[0].GetFuncname()))
	names := syntax.Strings(item.Alias.GetColnames())
	rows := rowSet{unnamed: all}
	if len(calls) == 1 && syntax.Last(calls[0].GetFuncname()) == "unnest" && !item.Ordinality {
		// Arrays of plain values give one column each, in order.
		var fields []field
		for _, array := range calls[0].Args {
			if element := a.element(array); element != nil && element.typ.Kind != "" {
				fields = append(fields, field{name, element})
			}
		}
		if len(fields) == len(calls[0].Args) {
			rows = rowSet{fields: renamed(fields, names)}
		}
	}
	if rows.unnamed != nil {
		for _, column := range names {
			rows.fields = append(rows.fields, field{column, computed(all)})
		}
	}
	return rows.named(name)
}

func (a *analyzer) join(join *ast.JoinExpr, s *scope, before rowSet) rowSet {
	first := len(a.occurrences)
	left := a.fromItem(join.Larg, s, before)
	middle := len(a.occurrences)
	right := a.fromItem(join.Rarg, s, before.plus(left))
	last := len(a.occurrences)
	rows := left.plus(right)

	// An outer join keeps all the rows of one side, so its condition restricts only the other.
	restricted := rows.terms
	var nullable []*occurrence
	var optional *ast.Node
	switch join.Jointype {
	case ast.JoinType_JOIN_INNER:
	case ast.JoinType_JOIN_LEFT:
		restricted, nullable, optional = right.terms, a.occurrences[middle:last], join.Rarg
	case ast.JoinType_JOIN_RIGHT:
		restricted, nullable, optional = left.terms, a.occurrences[first:middle], join.Larg
	default:
		restricted, nullable = nil, a.occurrences[first:last]
	}
	a.condition(join.Quals, &scope{outer: s.outer, view: s.view, from: rows, query: s.query}, restricted)
	rows.fields = a.mergeColumns(join, left, right, restricted)
	for _, o := range nullable {
		o.nullable = true
		for _, t := range o.columns {
			t.leftJoined = len(t.equals) > 0 && a.isTable(optional, s)
		}
	}

	if join.Alias != nil {
		return aliased(rows, join.Alias, "")
	}
	return rows
}

func (a *analyzer) isTable(item *ast.Node, s *scope) bool {
	name := item.GetRangeVar()
	if name == nil || s.cte(name) != nil {
		return false
	}
	source, ok := a.source(name, s)
	return ok && source.Relation.Kind == schema.Table
}

// mergeColumns applies USING or NATURAL, and returns the columns of the join.
func (a *analyzer) mergeColumns(join *ast.JoinExpr, left, right rowSet, restricted []*term) []field {
	names := syntax.Strings(join.UsingClause)
	if join.IsNatural {
		if left.unnamed != nil || right.unnamed != nil {
			a.notUnderstood("the columns of its NATURAL JOIN are not known")
		}
		for _, f := range left.fields {
			if right.find(f.name) != nil {
				names = append(names, f.name)
			}
		}
	}
	var fields []field
	for _, name := range names {
		l, r := left.find(name), right.find(name)
		if l == nil || r == nil {
			a.notUnderstood("the schema has no column %s on both sides of its join", name)
			continue
		}
		equality(l, r, restricted)
		merged := l
		switch {
		case join.Jointype == ast.JoinType_JOIN_FULL, l.typ.Kind != r.typ.Kind:
			merged = computed(l, r)
		case join.Jointype == ast.JoinType_JOIN_RIGHT:
			merged = r
		}
		fields = append(fields, field{name, merged})
	}
	for _, f := range slices.Concat(left.fields, right.fields) {
		if !slices.Contains(names, f.name) {
			fields = append(fields, f)
		}
	}
	return fields
}
