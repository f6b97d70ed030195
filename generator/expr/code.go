package expr

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/cachegen/cachegen/generator/model"
)

// expr turns a checked node into the model's form.
func (x *expression) expr(node ast.Expr) *model.Expr {
	t := types.Default(x.info.TypeOf(node))
	node = ast.Unparen(node)
	return &model.Expr{Source: x.source(node), Code: x.code(node, nil), Guards: x.guards(node, nil), Type: t}
}

// code copies the source of node, with holes for names. known holds the guards
// that the operands to the left have established.
func (x *expression) code(node ast.Expr, known []string) model.Code {
	var code model.Code
	copied := node.Pos()
	copyTo := func(pos token.Pos) {
		if copied < pos {
			code = append(code, model.Literal(x.word.Text[offset(copied):offset(pos)])...)
		}
	}
	ast.Inspect(node, func(n ast.Node) bool {
		replacement := x.replacement(n, known)
		if replacement != nil {
			copyTo(n.Pos())
			code, copied = append(code, replacement...), n.End()
		}
		return replacement == nil
	})
	copyTo(node.End())
	return code
}

func (x *expression) replacement(n ast.Node, known []string) model.Code {
	switch n := n.(type) {
	case *ast.CallExpr:
		if element, ok := x.elements[n]; ok {
			return model.Code{element}
		}
	case *ast.SelectorExpr:
		if x.info.Selections[n] == nil {
			return model.Code{{Kind: model.Global, Object: x.info.Uses[n.Sel]}}
		}
	case *ast.Ident:
		object := x.info.Uses[n]
		if hole, ok := x.holes[object]; ok {
			return model.Code{hole}
		}
		if object != nil && object.Pkg() != nil && object.Parent() == object.Pkg().Scope() {
			return model.Code{{Kind: model.Global, Object: object}}
		}
	case *ast.BinaryExpr:
		if isLogical(n) {
			return slices.Concat(x.operand(n.X, known), model.Literal(" "+n.Op.String()+" "),
				x.operand(n.Y, slices.Concat(known, x.facts(n.X, n.Op))))
		}
	}
	return nil
}

func isLogical(n ast.Node) bool {
	binary, ok := n.(*ast.BinaryExpr)
	return ok && (binary.Op == token.LAND || binary.Op == token.LOR)
}

// operand guards one side of && or || in place, so that the operator still
// short-circuits: in f == nil || f.Limit < 100, a nil f gives true.
func (x *expression) operand(node ast.Expr, known []string) model.Code {
	var code model.Code
	for _, guard := range x.guards(node, known) {
		code = slices.Concat(code, guard, model.Literal(" && "))
	}
	return append(code, x.code(node, known)...)
}

// facts returns the guards that hold when evaluation goes on past node and op.
func (x *expression) facts(node ast.Expr, op token.Token) []string {
	binary, ok := ast.Unparen(node).(*ast.BinaryExpr)
	switch {
	case !ok:
	case binary.Op == op:
		return append(x.facts(binary.X, op), x.facts(binary.Y, op)...)
	case x.info.Types[binary.Y].IsNil() && (binary.Op == token.NEQ) == (op == token.LAND):
		return []string{notNil(x.code(binary.X, nil)).Canonical()}
	}
	if op != token.LAND {
		return nil
	}
	var facts []string
	for _, guard := range x.guards(node, nil) {
		facts = append(facts, guard.Canonical())
	}
	return facts
}
