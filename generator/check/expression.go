package check

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/model"
)

// MaxDepth is how deeply an expression may nest.
const MaxDepth = 32

// An expression is one word of a directive, parsed as Go. It is type-checked in
// a package of its own, which has the path of the directive's package, and so
// its unexported fields, and just the names that the word uses.
type expression struct {
	*env
	word  directive.Word
	fset  *token.FileSet
	root  ast.Expr
	scope *types.Package
	info  *types.Info

	holes      map[types.Object]model.Token
	elements   map[*ast.CallExpr]model.Token // what each call of each stands for
	loops      []model.Loop
	allowsEach bool
	advice     string // for a type error that has no better remedy
}

func (e *env) parse(word directive.Word) *expression {
	x := &expression{
		env: e, word: word, fset: token.NewFileSet(),
		scope: types.NewPackage(e.site.pkg.Path, e.site.file.Syntax.Name.Name),
		info: &types.Info{
			Types:      map[ast.Expr]types.TypeAndValue{},
			Uses:       map[*ast.Ident]types.Object{},
			Selections: map[*ast.SelectorExpr]*types.Selection{},
		},
		holes: map[types.Object]model.Token{}, elements: map[*ast.CallExpr]model.Token{},
		advice: "correct the expression",
	}
	root, err := parser.ParseExprFrom(x.fset, "", word.Text, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		x.errorf(token.Pos(list[0].Pos.Offset+1), "%s is not a Go expression: %s; an expression with spaces needs parentheses around it",
			word.Text, list[0].Msg)
		return nil
	}
	x.root = ast.Unparen(root)
	ok := true
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		if _, isFunc := n.(*ast.FuncLit); ok && isFunc {
			x.errorf(n.Pos(), "a directive cannot hold a function literal; declare the function and name it here")
			ok = false
		} else if ok && len(stack) > MaxDepth {
			x.errorf(root.Pos(), "this expression nests more than %d deep; move it into a function", MaxDepth)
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
	if x.inherited {
		message = "for " + x.method.Name + ": " + message
	}
	x.checker.errorf(x.word.Pos+token.Pos(min(max(offset(pos), 0), len(x.word.Text))), "%s", message)
}

// value checks that node is a single value.
func (x *expression) value(node ast.Expr) *model.Expr {
	if !x.check(node) {
		return nil
	}
	if tv := x.info.Types[node]; !tv.IsValue() || tv.IsNil() || is[*types.Tuple](tv.Type) {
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
			x.errorf(id.Pos(), "%s %s, so the wrapper in package %s cannot use it; export it, or redeclare the method there",
				id.Name, reason, x.pkg.Types.Name())
		} else if object.Type() == types.Typ[types.Invalid] && object.Pkg() != nil && object.Pkg() != types.Unsafe {
			x.errorf(id.Pos(), "%s has a type that does not compile%s", id.Name, x.likelyCause())
		}
	}
	return len(x.problems.Items) == before
}

var (
	standInSuffix = regexp.MustCompile(`·\d+`)
	haveAndWant   = regexp.MustCompile(`(?s)\n\thave .*`)
)

func (x *expression) reportTypeError(node ast.Expr, err types.Error) {
	message := oneLine(standInSuffix.ReplaceAllString(haveAndWant.ReplaceAllString(err.Msg, ""), ""))
	remedy := x.advice
	if name, undefined := strings.CutPrefix(message, "undefined: "); undefined && token.IsIdentifier(name) {
		remedy = "name something that the package declares"
		if x.method != nil {
			remedy = "name a parameter of " + x.method.Name + ", or something that the package declares"
		}
		if x.site.pkg != x.pkg {
			remedy += " and exports"
		}
		remedy = diag.Remedy(name, slices.Values(x.visibleNames()), remedy)
	}
	for n := range ast.Preorder(node) {
		if selector, ok := n.(*ast.SelectorExpr); ok && selector.Sel.Pos() == err.Pos {
			remedy = diag.Remedy(selector.Sel.Name, slices.Values(x.membersOf(selector.X)), "name an existing field or method")
		}
	}
	x.errorf(err.Pos, "%s; %s", message, remedy)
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
	if fields, ok := pointee(t).Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			names = append(names, field.Name())
		}
	}
	for method := range types.NewMethodSet(t).Methods() {
		names = append(names, method.Obj().Name())
	}
	return names
}

// declareFunc makes id refer to a function of its own, under a name that no Go
// identifier can have.
func (x *expression) declareFunc(id *ast.Ident, signature *types.Signature) {
	id.Name += "·" + strconv.Itoa(x.scope.Scope().Len())
	x.scope.Scope().Insert(types.NewFunc(token.NoPos, x.scope, id.Name, signature))
}
