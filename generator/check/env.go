package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/model"
)

// An env is what the names in a directive's expression may refer to.
type env struct {
	*checker
	site      site
	method    *method // nil when there is no call: no parameters and no ctx
	params    []model.Param
	perID     int           // in a batch, the parameter that each(ids) stands for; else -1
	results   []model.Param // ret, ret2...; a name is "" unless the signature gives one
	noResult  string        // why there is no ret
	inherited bool          // the option is a default, checked for method
}

func (c *checker) globalEnv(at site) *env { return &env{checker: c, site: at, perID: -1} }

// variable resolves the names that a call provides.
func (e *env) variable(name string) (types.Type, model.Token) {
	if i := paramIndex(e.params, name); i >= 0 {
		return e.params[i].Type, model.Token{Kind: model.Argument, Index: i}
	}
	if e.method != nil && (name == "ctx" || name == e.method.contextName) {
		return e.contextType(), model.Token{Kind: model.Context}
	}
	if i := indexOf(e.results, name, model.ResultName); i >= 0 {
		return e.results[i].Type, model.Token{Kind: model.Result, Index: i}
	}
	if name == "ret" {
		return nil, model.Token{Kind: model.Result}
	}
	return nil, model.Token{}
}

// value checks an option's expression. With want, it must be assignable to that.
func (e *env) value(word directive.Word, want types.Type, option string) *model.Expr {
	x := e.parse(word)
	if x == nil {
		return nil
	}
	return x.valueOfType(want, option)
}

func (x *expression) valueOfType(want types.Type, option string) *model.Expr {
	expr := x.value(x.root)
	if expr != nil && want != nil && !types.AssignableTo(expr.Type, want) {
		x.errorf(x.root.Pos(), "%s has type %s; %s needs %s", expr.Source, x.typeName(expr.Type), option, x.typeName(want))
		return nil
	}
	return expr
}

// call reads name or name(args), and leaves the arguments to be checked.
func (e *env) call(word directive.Word, what string) (*expression, *model.Call) {
	x := e.parse(word)
	if x == nil {
		return nil, nil
	}
	x.allowsEach = true
	head := x.root
	if syntax, ok := head.(*ast.CallExpr); ok {
		head = syntax.Fun
	}
	name, ok := head.(*ast.Ident)
	if !ok {
		x.errorf(head.Pos(), "%s is not a %s; write a name and its arguments, as in user(id)", word.Text, what)
		return nil, nil
	}
	if len(name.Name) > directive.MaxNameLength {
		x.errorf(head.Pos(), "this name has %d bytes and the limit is %d; shorten it", len(name.Name), directive.MaxNameLength)
		return nil, nil
	}
	return x, &model.Call{Name: name.Name, Source: word.Text}
}

// tagArguments checks the arguments of a tag or lock.
func (x *expression) tagArguments(call *model.Call) bool {
	syntax, hasArguments := x.root.(*ast.CallExpr)
	if !hasArguments {
		return true
	}
	if syntax.Ellipsis.IsValid() {
		x.errorf(syntax.Ellipsis, "%s takes a fixed number of arguments; write each(x) for every element of x", call.Name)
		return false
	}
	for _, arg := range syntax.Args {
		expr := x.value(arg)
		if expr == nil {
			continue
		}
		if isList(expr.Type) {
			x.errorf(arg.Pos(), "%s is a slice; write each(%[1]s) to stand for every element", expr.Source)
			continue
		}
		part, refusal := x.shapes.Tag(expr.Type)
		if refusal != nil {
			x.errorf(arg.Pos(), "%s cannot be an argument of %s: %s", expr.Source, call.Name, x.explain(refusal))
			continue
		}
		if is[*types.Pointer](expr.Type) && !strings.HasPrefix(expr.Source, "&") {
			expr.Guards = append(expr.Guards, notNil(expr.Code))
		}
		call.Args = append(call.Args, model.Part{Expr: expr, Shape: part})
	}
	call.Loops = x.loops
	return len(call.Args) == len(syntax.Args)
}

// visibleNames returns what a misspelt name may have been meant to be.
func (e *env) visibleNames() []string {
	names := slices.Concat(paramNames(e.params), paramNames(e.results), e.siteTypes().Scope().Names())
	if e.method != nil {
		names = append(names, "ctx", "each")
	}
	if e.results != nil {
		names = append(names, "ret")
	}
	return slices.DeleteFunc(names, func(name string) bool { return !token.IsIdentifier(name) })
}

// siteTypes returns the package that the directive is written in.
func (e *env) siteTypes() *types.Package {
	if e.site.pkg == e.pkg {
		return e.pkg.Types
	}
	pkg, err := e.program.Import(e.site.pkg.Path)
	if err != nil { // the program has recorded why
		return types.NewPackage(e.site.pkg.Path, "")
	}
	return pkg
}
