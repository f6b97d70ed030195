package expr

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/load"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
)

// An Env is what the names in a directive's expression may refer to.
type Env struct {
	*Compiler
	site load.Site

	Method      string // "" when there is no call: no parameters and no ctx
	ContextName string // the method's own name for ctx
	Params      []model.Param
	PerID       int           // in a batch, the parameter that each(ids) stands for; else -1
	Results     []model.Param // ret, ret2...; a name is "" unless the signature gives one
	NoResult    string        // why there is no ret, for the message
	Inherited   bool          // the option is a default of wrap, so messages name the method
}

// variable resolves the names that a call provides.
func (e *Env) variable(name string) (types.Type, model.Token) {
	if i := model.ParamIndex(e.Params, name); i >= 0 {
		return e.Params[i].Type, model.Token{Kind: model.Argument, Index: i}
	}
	if e.Method != "" && (name == "ctx" || name == e.ContextName) {
		return e.program.Context(), model.Token{Kind: model.Context}
	}
	if i := model.ResultIndex(e.Results, name); i >= 0 {
		return e.Results[i].Type, model.Token{Kind: model.Result, Index: i}
	}
	if name == "ret" {
		return nil, model.Token{Kind: model.Result}
	}
	return nil, model.Token{}
}

// Value compiles an option's expression. With want, it must be assignable to that.
func (e *Env) Value(word directive.Word, want types.Type, option string) *model.Expr {
	x := e.parse(word)
	if x == nil {
		return nil
	}
	return x.valueOfType(want, option)
}

func (x *expression) valueOfType(want types.Type, option string) *model.Expr {
	expr := x.value(x.root)
	if expr != nil && want != nil && !types.AssignableTo(expr.Type, want) {
		x.errorf(x.root.Pos(), "%s has type %s; %s needs %s", expr.Source, x.typeName(expr.Type), option,
			x.typeName(want))
		return nil
	}
	return expr
}

// Values compiles an expression that may have several values, such as a call
// that returns (User, bool). Its Type is then a *types.Tuple.
func (e *Env) Values(word directive.Word) *model.Expr {
	x := e.parse(word)
	if x == nil || !x.check(x.root) {
		return nil
	}
	if values, ok := x.info.TypeOf(x.root).(*types.Tuple); ok && values.Len() > 1 {
		return x.expr(x.root)
	}
	return x.value(x.root)
}

// Time compiles a time.Time. It takes a pointer to one too, with a guard against nil.
func (e *Env) Time(word directive.Word, option string) *model.Expr {
	value := e.Value(word, nil, option)
	if value == nil {
		return nil
	}
	if pointer, ok := types.Unalias(value.Type).(*types.Pointer); ok && isTime(pointer.Elem()) {
		value.Guards = append(value.Guards, notNil(value.Code))
		value.Code, value.Type = slices.Concat(model.Literal("*"), value.Code), pointer.Elem()
	}
	if !isTime(value.Type) {
		e.problems.Addf(word.Pos, "%s has type %s; %s needs a time.Time, or a pointer to one",
			value.Source, e.typeName(value.Type), option)
		return nil
	}
	return value
}

func isTime(t types.Type) bool { return gotypes.QualifiedName(t) == "time.Time" }

// Type compiles the name of a type. usage ends the message if it is something else.
func (e *Env) Type(word directive.Word, usage string) types.Type {
	x := e.parse(word)
	if x == nil || !x.check(x.root) {
		return nil
	}
	if !x.info.Types[x.root].IsType() {
		e.problems.Addf(word.Pos, "%s is not a type; write %s", word.Text, usage)
		return nil
	}
	return x.info.TypeOf(x.root)
}

// Func compiles the name of a package-level function, which may be generic.
func (e *Env) Func(word directive.Word, want types.Type, option string) shape.Func {
	x := e.parse(word)
	if x == nil || x.valueOfType(want, option) == nil {
		return shape.Func{}
	}
	name := x.root
	switch instance := name.(type) {
	case *ast.IndexExpr:
		name = instance.X
	case *ast.IndexListExpr:
		name = instance.X
	}
	id, _ := name.(*ast.Ident)
	if qualified, ok := name.(*ast.SelectorExpr); ok {
		id = qualified.Sel
	}
	fn, ok := x.info.Uses[id].(*types.Func)
	if !ok || fn.Signature().Recv() != nil {
		e.problems.Addf(word.Pos, "%s is not a package-level function; declare a %s", word.Text, e.typeName(want))
		return shape.Func{}
	}
	return shape.Func{Func: fn, TypeArgs: slices.Collect(x.info.Instances[id].TypeArgs.Types())}
}

// visibleNames returns what a misspelt name may have been meant to be.
func (e *Env) visibleNames() []string {
	names := slices.Concat(model.ParamNames(e.Params), model.ParamNames(e.Results), e.siteTypes().Scope().Names())
	if e.Method != "" {
		names = append(names, "ctx", "each")
	}
	if e.Results != nil {
		names = append(names, "ret")
	}
	return slices.DeleteFunc(names, func(name string) bool { return !token.IsIdentifier(name) })
}

// siteTypes returns the package that the directive is written in.
func (e *Env) siteTypes() *types.Package {
	if e.site.Package == e.pkg {
		return e.pkg.Types
	}
	pkg, err := e.program.Import(e.site.Package.Path)
	if err != nil { // the program loads it for the next pass
		return types.NewPackage(e.site.Package.Path, "")
	}
	return pkg
}
