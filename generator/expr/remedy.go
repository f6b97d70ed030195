package expr

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/gotypes"
)

// noise is what go/types says of declareFunc's stand-ins, and its lines of have and want.
var noise = regexp.MustCompile(`(?s)·\d+|\n\thave .*`)

// reportTypeError adds to an error from go/types what to write instead.
func (x *expression) reportTypeError(node ast.Expr, err types.Error) {
	message := diag.OneLine(noise.ReplaceAllString(err.Msg, ""))
	x.errorf(err.Pos, "%s; %s", message, x.remedy(node, err.Pos, message))
}

func (x *expression) remedy(node ast.Expr, pos token.Pos, message string) string {
	for n := range ast.Preorder(node) {
		if selector, ok := n.(*ast.SelectorExpr); ok && selector.Sel.Pos() == pos &&
			strings.Contains(message, "undefined") {
			return x.selectorRemedy(selector)
		}
	}
	if name, undefined := strings.CutPrefix(message, "undefined: "); undefined && token.IsIdentifier(name) {
		return x.nameRemedy(name)
	}
	if x.getter != nil {
		return x.argumentRemedy(x.root.(*ast.CallExpr), pos)
	}
	return "correct the expression"
}

func (x *expression) nameRemedy(name string) string {
	remedy := "name something that the package declares"
	if x.Method != "" {
		remedy = "name a parameter of " + x.Method + ", or something that the package declares"
	}
	if x.site.Package != x.pkg {
		remedy += " and exports"
	}
	return diag.Remedy(name, slices.Values(x.visibleNames()), remedy)
}

func (x *expression) selectorRemedy(selector *ast.SelectorExpr) string {
	if t := x.info.TypeOf(selector.X); t != nil && gotypes.Is[*types.Slice](t) && x.allowsEach {
		operand := x.source(selector.X)
		return operand + " is a slice, so write each(" + operand + ")." + selector.Sel.Name
	}
	return diag.Remedy(selector.Sel.Name, slices.Values(x.membersOf(selector.X)), "name an existing field or method")
}

// membersOf returns the names that may follow node and a dot.
func (x *expression) membersOf(node ast.Expr) []string {
	id, _ := node.(*ast.Ident)
	if imported, ok := x.info.Uses[id].(*types.PkgName); ok {
		return imported.Imported().Scope().Names()
	}
	t := x.info.TypeOf(node)
	if t == nil {
		return nil
	}
	var names []string
	if fields, ok := gotypes.Pointee(t).Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			names = append(names, field.Name())
		}
	}
	for method := range types.NewMethodSet(t).Methods() {
		names = append(names, method.Obj().Name())
	}
	return names
}

// argumentRemedy is for a target whose arguments do not fit its getter.
func (x *expression) argumentRemedy(call *ast.CallExpr, pos token.Pos) string {
	params := x.getter.Params()
	for i, arg := range call.Args {
		have := x.info.TypeOf(arg)
		if have != nil && gotypes.IsContext(have) {
			return "leave the context out"
		}
		if have == nil || arg.Pos() != pos || len(call.Args) != params.Len() {
			continue
		}
		want := params.At(i).Type()
		if pointer, ok := have.Underlying().(*types.Pointer); ok && types.AssignableTo(pointer.Elem(), want) {
			return "write *" + x.source(arg) + ", and a nil pointer drops the target"
		}
		if slice, ok := have.Underlying().(*types.Slice); ok && types.AssignableTo(slice.Elem(), want) {
			return "write each(" + x.source(arg) + ") to stand for every element"
		}
		if types.Identical(have.Underlying(), want.Underlying()) {
			return "write " + x.typeName(want) + "(" + x.source(arg) + ")"
		}
	}
	name := x.source(call)[:offset(call.Lparen)-offset(call.Pos())]
	return "write the arguments of " + name + strings.TrimPrefix(x.typeName(x.getter), "func")
}
