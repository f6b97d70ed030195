package expr

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
)

// bind declares the names that node uses in the expression's package.
func (x *expression) bind(node ast.Node) {
	ast.Inspect(node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			if id, ok := n.Fun.(*ast.Ident); ok && id.Name == "each" && model.ParamIndex(x.Params, "each") < 0 {
				x.bindEach(n)
				return false
			}
			_, bound := x.elements[n]
			return !bound
		case *ast.SelectorExpr:
			if id, ok := n.X.(*ast.Ident); !ok {
				x.bind(n.X)
			} else if x.isHiddenImport(id.Name, n.Sel.Name) || !x.bindName(id) {
				x.bindPackage(id, n.Sel.Name)
			}
			return false
		case *ast.Ident:
			x.bindName(n)
		}
		return true
	})
}

// isHiddenImport keeps user.Normalize a function of the package in a method that
// returns (user *user.User), since the result can always be called ret.
func (x *expression) isHiddenImport(name, member string) bool {
	return slices.Contains(model.ParamNames(x.Results), name) &&
		slices.ContainsFunc(x.importedAs(name, x.site.File), func(path string) bool { return x.exports(path, member) })
}

// bindName reports whether id is anything but the name of a package.
func (x *expression) bindName(id *ast.Ident) bool {
	scope := x.scope.Scope()
	t, hole := x.variable(id.Name)
	switch {
	case hole.Kind == model.Argument && hole.Index == x.PerID:
		x.errorf(id.Pos(), "a batch has one entry for each id; write each(%s) for that id", id.Name)
	case scope.Lookup(id.Name) != nil:
	case t != nil:
		x.declareVariable(id.Name, t, hole)
	case hole.Kind == model.Result && x.NoResult != "":
		x.errorf(id.Pos(), "there is no ret here, since %s; use the parameters", x.NoResult)
	default:
		object := x.global(id.Name)
		if object == nil {
			return types.Universe.Lookup(id.Name) != nil
		}
		scope.Insert(object)
	}
	return true
}

func (x *expression) declareVariable(name string, t types.Type, hole model.Token) {
	v := types.NewParam(token.NoPos, x.scope, name, t)
	x.scope.Scope().Insert(v)
	x.holes[v] = hole
}

// bindEach makes each(x) a call of a function from x to one of its elements.
func (x *expression) bindEach(call *ast.CallExpr) {
	if len(call.Args) != 1 || call.Ellipsis.IsValid() {
		x.errorf(call.Pos(), "each takes one slice or map; write each(x)")
		return
	}
	operand, fun := call.Args[0], call.Fun.(*ast.Ident)
	if id, ok := operand.(*ast.Ident); ok && x.PerID >= 0 && model.ParamIndex(x.Params, id.Name) == x.PerID {
		t, hole := x.variable(id.Name)
		x.declareVariable(id.Name, t, hole)
		x.declareFunc(fun, gotypes.Func(t, t))
		x.elements[call] = hole
		return
	}
	if !x.allowsEach {
		x.errorf(call.Pos(), "each makes several values where one is needed; use it only in tags, targets and locks")
		return
	}
	over := x.value(operand)
	if over == nil {
		return
	}
	loop := model.Loop{Over: over, Name: model.ElementName(over.Source)}
	var element types.Type
	switch t := over.Type.Underlying().(type) {
	case *types.Slice:
		element = t.Elem()
	case *types.Array:
		element = t.Elem()
	case *types.Map:
		element, loop.Keys = t.Key(), true
	default:
		x.errorf(operand.Pos(), "%s has type %s; each needs a slice or a map", over.Source, x.typeName(over.Type))
		return
	}
	// Two mentions of each(x) are the same element.
	index := slices.IndexFunc(x.loops, func(other model.Loop) bool {
		return other.Over.Code.Canonical() == over.Code.Canonical()
	})
	if index < 0 {
		index = len(x.loops)
		x.loops = append(x.loops, loop)
	}
	x.declareFunc(fun, gotypes.Func(over.Type, element))
	x.elements[call] = model.Token{Kind: model.Element, Index: index}
}
