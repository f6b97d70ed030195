package query

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachegen/cachegen/generator/pg/syntax"
)

// condition analyses a WHERE or an ON, which may restrict the given terms.
func (a *analyzer) condition(node *ast.Node, s *scope, restricted []*term) {
	switch expr := syntax.Unwrap(node).(type) {
	case nil:
		return
	case *ast.BoolExpr:
		if expr.Boolop == ast.BoolExprType_AND_EXPR {
			for _, conjunct := range expr.Args {
				a.condition(conjunct, s, restricted)
			}
			return
		}
	case *ast.A_Expr:
		if left, right := a.equalSides(expr, s); left != nil {
			equality(left, right, restricted)
			return
		}
	case *ast.SubLink:
		if isIn(expr) {
			a.in(expr, s, restricted)
			return
		}
	}
	a.expression(node, s).filter()
}

// equalSides returns the terms of x = y, x IN (y) or x = ANY($1), or nil.
func (a *analyzer) equalSides(expr *ast.A_Expr, s *scope) (left, right *term) {
	if !a.isEquals(expr.Name) {
		return nil, nil
	}
	switch list := expr.Rexpr.GetList().GetItems(); {
	case expr.Kind == ast.A_Expr_Kind_AEXPR_OP:
		right = a.expression(expr.Rexpr, s)
	case expr.Kind == ast.A_Expr_Kind_AEXPR_IN && len(list) == 1:
		right = a.expression(list[0], s)
	case expr.Kind == ast.A_Expr_Kind_AEXPR_OP_ANY:
		right = a.element(expr.Rexpr)
	}
	if right == nil {
		return nil, nil
	}
	return a.expression(expr.Lexpr, s), right
}

func (a *analyzer) isEquals(operator []*ast.Node) bool {
	return len(operator) == 1 && syntax.Last(operator) == "=" && !a.schema.DefinesOperator("=")
}

func equality(left, right *term, restricted []*term) {
	left.filter()
	right.filter()
	if slices.Contains(restricted, left) {
		left.equate(right)
	}
	if slices.Contains(restricted, right) {
		right.equate(left)
	}
}

func isIn(link *ast.SubLink) bool {
	return link.SubLinkType == ast.SubLinkType_ANY_SUBLINK && link.Testexpr.GetRowExpr() == nil &&
		(len(link.OperName) == 0 || syntax.Last(link.OperName) == "=")
}

// in analyses x IN (SELECT y ...), which restricts both sides as a join does.
func (a *analyzer) in(link *ast.SubLink, s *scope, restricted []*term) {
	inner := a.selectStmt(link.Subselect.GetSelectStmt(), s)
	inner.hide()
	rows := a.subqueryRows(inner)
	tested := a.expression(link.Testexpr, s)
	if len(rows.fields) != 1 || a.schema.DefinesOperator("=") {
		computed(tested, rows.whole()).filter()
		return
	}
	equality(tested, rows.fields[0].term, slices.Concat(restricted, rows.terms))
}
