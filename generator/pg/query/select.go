package query

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachegen/cachegen/generator/pg/syntax"
)

// A selection is an analysed SELECT.
type selection struct {
	fields []field
	// unnamed is set if a * stands for columns that are not known. They come after fields,
	// which may be cut short, since the positions of later ones are not known either.
	unnamed     *term
	terms       []*term       // of its FROM
	occurrences []*occurrence // those of its subqueries too

	merges     bool // it has an aggregate, GROUP BY, DISTINCT or a set operation
	windowed   bool // a row of its result depends on rows with other values in the same columns
	limited    bool
	offset     bool
	multiplies bool // it can give more than one row even without FROM
	hasFrom    bool
}

// hide records that the rows of the query's tables can affect the result without being shown.
func (q *selection) hide() {
	for _, o := range q.occurrences {
		o.hidden = true
	}
}

func (a *analyzer) selectStmt(stmt *ast.SelectStmt, outer *scope) *selection {
	return a.selectCTE(stmt, outer, nil)
}

// selectCTE analyses a SELECT, which is the query of self unless that is nil.
func (a *analyzer) selectCTE(stmt *ast.SelectStmt, outer *scope, self *cte) *selection {
	first := len(a.occurrences)
	q := &selection{hasFrom: len(stmt.FromClause) > 0}
	outer = a.with(stmt.WithClause, outer)
	s := &scope{outer: outer, view: outer.view, query: q}
	if len(stmt.LockingClause) > 0 {
		a.notCached("it locks rows")
	}
	if stmt.IntoClause != nil {
		a.opaque("it creates a table")
	}
	switch {
	case stmt.Larg != nil:
		a.setOperation(stmt, s, self)
	case len(stmt.ValuesLists) > 0:
		a.valuesLists(stmt.ValuesLists, s)
	default:
		a.from(stmt.FromClause, s)
		q.terms = s.from.terms
		a.condition(stmt.WhereClause, s, q.terms)
		q.fields, q.unnamed = a.targets(stmt.TargetList, s)
		a.grouping(stmt, s)
	}
	a.expressions(s, stmt.LimitCount, stmt.LimitOffset).filter()
	q.offset = stmt.LimitOffset != nil
	q.limited = q.offset || stmt.LimitCount != nil
	for _, node := range stmt.SortClause {
		key := a.outputOrInput(node.GetSortBy().Node, s)
		key.order()
		if q.limited || q.windowed {
			key.filter() // The order decides which rows are kept.
		}
	}
	q.occurrences = slices.Clone(a.occurrences[first:])
	return q
}

func (a *analyzer) setOperation(stmt *ast.SelectStmt, s *scope, self *cte) {
	q := s.query
	left := a.selectStmt(stmt.Larg, s.outer)
	if self != nil {
		// The second part of a recursive query reads what the first has given.
		self.fields = left.fields
		self.known = left.unnamed == nil
	}
	right := a.selectStmt(stmt.Rarg, s.outer)
	computed(slices.Concat(termsOf(left.fields), termsOf(right.fields))...).filter()
	q.fields = computedFields(left.fields)
	q.unnamed = left.unnamed
	q.merges = true
	q.multiplies = true
}

func (a *analyzer) valuesLists(rows []*ast.Node, s *scope) {
	all := a.expressions(s, rows...)
	all.filter()
	for i := range rows[0].GetList().GetItems() {
		s.query.fields = append(s.query.fields, field{"column" + strconv.Itoa(i+1), computed(all)})
	}
	s.query.multiplies = len(rows) > 1
}

// targets analyses a select list or RETURNING.
func (a *analyzer) targets(list []*ast.Node, s *scope) (fields []field, unnamed *term) {
	for _, node := range list {
		target := node.GetResTarget()
		next, rest := a.target(target, s)
		if unnamed != nil {
			unnamed = computed(append(termsOf(next), unnamed)...)
		} else {
			fields = append(fields, next...)
		}
		if rest != nil {
			unnamed = computed(rest, cmp.Or(unnamed, rest))
		}
	}
	return fields, unnamed
}

func (a *analyzer) target(target *ast.ResTarget, s *scope) (fields []field, unnamed *term) {
	reference := target.Val.GetColumnRef().GetFields()
	if len(reference) > 0 && reference[len(reference)-1].GetAStar() != nil {
		rows := &s.from
		if len(reference) > 1 {
			rows = s.item(reference[len(reference)-2].GetString_().GetSval())
		}
		if rows == nil {
			return nil, a.expression(target.Val, s)
		}
		rows.whole().mention()
		if rows.unnamed != nil {
			return nil, rows.whole()
		}
		return rows.fields, nil
	}
	value := a.expression(target.Val, s)
	value.mention()
	if path := target.Val.GetAIndirection().GetIndirection(); len(path) > 0 && path[len(path)-1].GetAStar() != nil {
		return nil, value
	}
	name := target.Name
	if name == "" {
		name = columnName(target.Val)
	}
	return []field{{name, value}}, nil
}

// columnName is the name that PostgreSQL gives to an expression without AS.
func columnName(node *ast.Node) string {
	switch node := syntax.Unwrap(node).(type) {
	case *ast.ColumnRef:
		return syntax.Last(node.Fields)
	case *ast.FuncCall:
		return syntax.Last(node.Funcname)
	case *ast.TypeCast:
		return cmp.Or(columnName(node.Arg), syntax.Last(node.TypeName.Names))
	case *ast.CollateClause:
		return columnName(node.Arg)
	case *ast.A_Indirection:
		return cmp.Or(syntax.Last(node.Indirection), columnName(node.Arg))
	case *ast.CaseExpr:
		return cmp.Or(columnName(node.Defresult), "case")
	case *ast.CoalesceExpr:
		return "coalesce"
	case *ast.MinMaxExpr:
		return strings.ToLower(strings.TrimPrefix(node.Op.String(), "IS_"))
	case *ast.SubLink:
		if node.SubLinkType == ast.SubLinkType_EXISTS_SUBLINK {
			return "exists"
		}
		if list := node.Subselect.GetSelectStmt().GetTargetList(); len(list) == 1 {
			return cmp.Or(list[0].GetResTarget().Name, columnName(list[0].GetResTarget().Val))
		}
	}
	return ""
}

func (a *analyzer) grouping(stmt *ast.SelectStmt, s *scope) {
	q := s.query
	for _, node := range slices.Concat(stmt.GroupClause, stmt.DistinctClause) {
		q.merges = true
		if node.GetNode() != nil { // A plain DISTINCT is an empty node.
			a.outputOrInput(node, s).filter()
		}
	}
	if stmt.HavingClause != nil {
		q.merges = true
		a.expression(stmt.HavingClause, s).filter()
	}
	a.expressions(s, stmt.WindowClause...).filter()
	if len(stmt.DistinctClause) > 0 && stmt.DistinctClause[0].GetNode() != nil {
		q.windowed = true // DISTINCT ON chooses among rows.
	}
}

// outputOrInput analyses an item of ORDER BY, GROUP BY or DISTINCT ON, which may name a column of
// the result. Where a name could mean either, the term depends on both.
func (a *analyzer) outputOrInput(node *ast.Node, s *scope) *term {
	q := s.query
	result := rowSet{fields: q.fields, unnamed: q.unnamed}
	if position := node.GetAConst().GetIval(); position != nil {
		if i := int(position.Ival) - 1; i >= 0 && i < len(q.fields) {
			return q.fields[i].term
		}
		return result.whole()
	}
	if name := node.GetColumnRef().GetFields(); len(name) == 1 {
		candidates := []*term{result.find(syntax.Last(name)), q.unnamed}
		if candidates[0] != nil || q.unnamed != nil {
			candidates = append(candidates, s.from.find(syntax.Last(name)))
			return computed(slices.DeleteFunc(candidates, func(t *term) bool { return t == nil })...)
		}
	}
	return a.expression(node, s)
}
