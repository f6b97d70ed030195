package query

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachegen/cachegen/generator/pg/schema"
	"github.com/cachegen/cachegen/generator/pg/syntax"
	"github.com/cachegen/cachegen/generator/tables"
)

// null is the Go expression for NULL.
const null = "nil"

// expression returns the term for an expression. The caller says how it is used.
func (a *analyzer) expression(node *ast.Node, s *scope) *term {
	switch expr := syntax.Unwrap(node).(type) {
	case *ast.ColumnRef:
		return a.columnRef(expr, s)
	case *ast.ParamRef:
		return &term{value: a.param(expr), untyped: true, invariant: true}
	case *ast.A_Const:
		return constant(expr)
	case *ast.TypeCast:
		return a.cast(expr, s)
	case *ast.SubLink:
		return a.sublink(expr, s)
	case *ast.FuncCall:
		result := a.expressions(s, node)
		if syntax.Last(expr.Funcname) == "unnest" && len(expr.Args) == 1 {
			return cmp.Or(a.element(expr.Args[0]), result)
		}
		return result
	}
	return a.expressions(s, node)
}

// expressions returns a term that depends on all that the expressions use.
func (a *analyzer) expressions(s *scope, nodes ...*ast.Node) *term {
	var parts []*term
	visit := func(node syntax.Message) bool {
		switch node := node.(type) {
		case *ast.ColumnRef:
			parts = append(parts, a.columnRef(node, s))
			return false
		case *ast.SubLink:
			parts = append(parts, a.sublink(node, s))
			return false
		case *ast.FuncCall:
			parts = append(parts, a.funcCall(node, s))
			return false
		case *ast.GroupingSet:
			s.query.windowed = true // A total depends on the rows of every group.
		case *ast.TypeName, *ast.A_Const:
			return false
		case *ast.A_Expr, *ast.BoolExpr, *ast.NullTest, *ast.BooleanTest, *ast.CaseExpr, *ast.CaseWhen,
			*ast.CoalesceExpr, *ast.MinMaxExpr, *ast.TypeCast, *ast.CollateClause, *ast.RowExpr, *ast.A_ArrayExpr,
			*ast.A_Indirection, *ast.A_Indices, *ast.A_Star, *ast.ParamRef, *ast.NamedArgExpr, *ast.List,
			*ast.String, *ast.SortBy, *ast.WindowDef, *ast.GroupingFunc, *ast.SQLValueFunction, *ast.SetToDefault,
			*ast.MultiAssignRef, *ast.MergeSupportFunc:
		default:
			a.notUnderstood("cachegen does not understand this kind of expression (%s)", syntax.Kind(node))
			return false
		}
		return true
	}
	for _, node := range nodes {
		syntax.Inspect(node, visit)
	}
	return computed(parts...)
}

func (a *analyzer) funcCall(call *ast.FuncCall, s *scope) *term {
	parts := slices.Concat(call.Args, call.AggOrder, []*ast.Node{call.AggFilter})
	if over := call.Over; over != nil {
		parts = slices.Concat(parts, over.PartitionClause, over.OrderClause)
		parts = append(parts, over.StartOffset, over.EndOffset)
	}
	result := a.expressions(s, parts...)
	q := cmp.Or(s.query, &selection{})
	switch name := syntax.Last(call.Funcname); {
	case call.Over != nil:
		q.windowed = true
	case schema.IsAggregate(name):
		q.merges = true
		own := s.from.whole().inputs
		isOwn := func(input *term) bool { return slices.Contains(own, input) }
		if len(result.inputs) > 0 && !slices.ContainsFunc(result.inputs, isOwn) {
			a.notCached("its %s() is over the rows of an outer query", name)
		}
	case a.schema.ReturnsSet(name):
		// An empty array takes its row out of the result.
		result.filter()
		q.multiplies = true
	}
	return result
}

func (a *analyzer) param(ref *ast.ParamRef) string {
	if i := int(ref.Number) - 1; i >= 0 && i < len(a.call.Params) {
		return a.call.Params[i]
	}
	return ""
}

func constant(literal *ast.A_Const) *term {
	t := &term{invariant: true}
	switch {
	case literal.Isnull:
		t.value = null
		t.untyped = true
	case literal.GetIval() != nil:
		t.value = strconv.Itoa(int(literal.GetIval().Ival))
		t.typ.Kind = tables.Integer
	case literal.GetBoolval() != nil:
		t.value = strconv.FormatBool(literal.GetBoolval().Boolval)
		t.typ.Kind = tables.Boolean
	case literal.GetSval() != nil:
		t.value = strconv.Quote(literal.GetSval().Sval)
		t.typ.Kind = tables.Text
	}
	return t
}

// cast keeps the value of a parameter or a constant, if the cast cannot change it.
func (a *analyzer) cast(cast *ast.TypeCast, s *scope) *term {
	operand := a.expression(cast.Arg, s)
	result := computed(operand)
	result.typ = a.schema.Type(cast.TypeName)
	result.invariant = operand.invariant
	if operand.comparesAs(result.typ) && !result.typ.Limited {
		result.value = operand.value
	}
	return result
}

// element returns the term for the elements of an array that is a parameter, or nil.
func (a *analyzer) element(array *ast.Node) *term {
	t := &term{untyped: true}
	if cast := array.GetTypeCast(); cast != nil {
		t = &term{typ: a.schema.ElementType(cast.TypeName)}
		array = cast.Arg
	}
	ref := array.GetParamRef()
	if ref == nil || t.typ.Limited || a.param(ref) == "" || isEach(a.param(ref)) {
		return nil
	}
	t.value = "each(" + a.param(ref) + ")"
	return t
}

// sublink analyses a subquery in an expression.
func (a *analyzer) sublink(link *ast.SubLink, s *scope) *term {
	boundary := &scope{outer: s, view: s.view}
	inner := a.selectStmt(link.Subselect.GetSelectStmt(), boundary)
	inner.hide()
	rows := a.subqueryRows(inner)
	// Any outer column that the subquery uses may decide which of its rows there are.
	rows.whole().filter()
	result := computed(rows.whole(), a.expressions(s, link.Testexpr))
	if link.SubLinkType == ast.SubLinkType_EXPR_SUBLINK && len(rows.fields) == 1 {
		result.typ = rows.fields[0].typ
		result.invariant = !boundary.crossed // It then runs once.
	}
	return result
}
