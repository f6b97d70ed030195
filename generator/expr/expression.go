package expr

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"strconv"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
)

// maxDepth is how deeply an expression may nest.
const maxDepth = 32

// An expression is one word of a directive, parsed as Go. It is type-checked in
// a package of its own, which has the path of the directive's package, and so
// its unexported fields, and just the names that the word uses.
type expression struct {
	*Env
	word  directive.Word
	fset  *token.FileSet
	root  ast.Expr
	scope *types.Package
	info  *types.Info

	holes      map[types.Object]model.Token
	elements   map[*ast.CallExpr]model.Token // what each call of each stands for
	loops      []model.Loop
	allowsEach bool
	getter     *types.Signature // of a target that names one
}

func (e *Env) parse(word directive.Word) *expression {
	x := &expression{
		Env: e, word: word, fset: token.NewFileSet(),
		scope: types.NewPackage(e.site.Package.Path, e.site.File.Syntax.Name.Name),
		info: &types.Info{
			Types:      map[ast.Expr]types.TypeAndValue{},
			Uses:       map[*ast.Ident]types.Object{},
			Instances:  map[*ast.Ident]types.Instance{},
			Selections: map[*ast.SelectorExpr]*types.Selection{},
		},
		holes: map[types.Object]model.Token{}, elements: map[*ast.CallExpr]model.Token{},
	}
	root, err := parser.ParseExprFrom(x.fset, "", word.Text, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		x.errorf(token.Pos(list[0].Pos.Offset+1),
			"%s is not a Go expression: %s; an expression with spaces needs parentheses around it",
			word.Text, list[0].Msg)
		return nil
	}
	x.root = ast.Unparen(root)
	ok := true
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		if _, isFunc := n.(*ast.FuncLit); ok && isFunc {
			x.errorf(n.Pos(), "a directive cannot hold a function literal; declare the function and name it here")
			ok = false
		} else if ok && len(stack) > maxDepth {
			x.errorf(root.Pos(), "this expression nests more than %d deep; move it into a function", maxDepth)
			ok = false
		}
		return ok
	})
	if !ok {
		return nil
	}
	return x
}

// offset converts a position in the word's own file set, which starts at 1.
func offset(pos token.Pos) int { return int(pos) - 1 }

func (x *expression) source(n ast.Node) string { return x.word.Text[offset(n.Pos()):offset(n.End())] }

func (x *expression) errorf(pos token.Pos, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if x.Inherited {
		message = "for " + x.Method + ": " + message
	}
	x.problems.Addf(x.word.Pos+token.Pos(min(max(offset(pos), 0), len(x.word.Text))), "%s", message)
}

// value checks that node is a single value.
func (x *expression) value(node ast.Expr) *model.Expr {
	if !x.check(node) {
		return nil
	}
	if tv := x.info.Types[node]; !tv.IsValue() || tv.IsNil() || gotypes.Is[*types.Tuple](tv.Type) {
		x.errorf(node.Pos(), "%s is not a single value with a type; write an expression that is", x.source(node))
		return nil
	}
	return x.expr(node)
}

// check type-checks node, and that the output can refer to all that it names.
func (x *expression) check(node ast.Expr) bool {
	before := len(x.problems.Items)
	x.bind(node)
	if len(x.problems.Items) > before {
		return false
	}
	if err, ok := errors.AsType[types.Error](types.CheckExpr(x.fset, x.scope, token.NoPos, node, x.info)); ok {
		x.reportTypeError(node, err)
		return false
	}
	for n := range ast.Preorder(node) {
		id, _ := n.(*ast.Ident)
		object := x.info.Uses[id]
		if object == nil || object.Pkg() == x.scope {
			continue
		}
		if reason := x.unreachable(object); reason != "" {
			x.errorf(id.Pos(),
				"%s %s, so the wrapper in package %s cannot use it; export it, or redeclare the method there",
				id.Name, reason, x.pkg.Types.Name())
		} else if object.Type() == types.Typ[types.Invalid] && object.Pkg() != nil && object.Pkg() != types.Unsafe {
			x.errorf(id.Pos(), "%s has a type that does not compile%s", id.Name, x.pkg.LikelyCause())
		}
	}
	return len(x.problems.Items) == before
}

// declareFunc makes id refer to a function of its own, under a name that no Go
// identifier can have.
func (x *expression) declareFunc(id *ast.Ident, signature *types.Signature) {
	id.Name += "·" + strconv.Itoa(x.scope.Scope().Len())
	x.scope.Scope().Insert(types.NewFunc(token.NoPos, x.scope, id.Name, signature))
}
