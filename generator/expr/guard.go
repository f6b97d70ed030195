package expr

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
)

func notNil(code model.Code) model.Code { return slices.Concat(code, model.Literal(" != nil")) }

// guards returns the conditions under which node follows no nil pointer and
// takes no constant index that is out of range, innermost first.
func (x *expression) guards(node ast.Expr, known []string) []model.Code {
	var guards []model.Code
	seen := slices.Clone(known)
	var stack []ast.Node
	ast.Inspect(node, func(n ast.Node) bool {
		if n != nil {
			call, _ := n.(*ast.CallExpr)
			if _, isElement := x.elements[call]; isElement || isLogical(n) {
				return false // the loop, or each operand, has its own guards
			}
			stack = append(stack, n)
			return true
		}
		n, stack = stack[len(stack)-1], stack[:len(stack)-1]
		for _, guard := range x.needs(n) {
			fromCall := guard.Uses(model.Argument) || guard.Uses(model.Result) || guard.Uses(model.Element) ||
				guard.Uses(model.Context)
			if key := guard.Canonical(); fromCall && !slices.Contains(seen, key) {
				guards, seen = append(guards, guard), append(seen, key)
			}
		}
		return true
	})
	return guards
}

// needs returns the conditions for one operation, given its operands.
func (x *expression) needs(n ast.Node) []model.Code {
	switch n := n.(type) {
	case *ast.StarExpr:
		if x.info.Types[n].IsValue() {
			return []model.Code{notNil(x.code(n.X, nil))}
		}
	case *ast.IndexExpr:
		t, index := x.info.TypeOf(n.X), x.info.Types[n.Index].Value
		if gotypes.Is[*types.Pointer](t) { // to an array
			return []model.Code{notNil(x.code(n.X, nil))}
		}
		if index != nil && (gotypes.Is[*types.Slice](t) || gotypes.Is[*types.Basic](t)) {
			isLonger := model.Literal(") > " + index.ExactString())
			return []model.Code{slices.Concat(model.Literal("len("), x.code(n.X, nil), isLonger)}
		}
	case *ast.SelectorExpr:
		if selection := x.info.Selections[n]; selection != nil && selection.Kind() != types.MethodExpr {
			return x.selectorNeeds(x.code(n.X, nil), selection)
		}
	}
	return nil
}

// selectorNeeds also follows the embedded pointers that a selector leaves unsaid.
func (x *expression) selectorNeeds(operand model.Code, selection *types.Selection) []model.Code {
	var needs []model.Code
	t, path := selection.Recv(), selection.Index()
	for step, index := range path {
		isContext := len(operand) == 1 && operand[0].Kind == model.Context
		if gotypes.Is[*types.Pointer](t) || gotypes.Is[*types.Interface](t) && !isContext {
			needs = append(needs, notNil(operand))
		}
		if step == len(path)-1 {
			break
		}
		field := gotypes.Pointee(t).Underlying().(*types.Struct).Field(index)
		if x.unreachable(field) != "" {
			break
		}
		t, operand = field.Type(), slices.Concat(operand, model.Literal("."+field.Name()))
	}
	return needs
}
