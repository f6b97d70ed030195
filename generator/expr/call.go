package expr

import (
	"go/ast"
	"go/types"
	"strings"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
)

// A Call is a tag, lock or target whose name has been read. The name tells the
// caller what it is, and so which method compiles its arguments.
type Call struct {
	*model.Call
	x *expression
}

// HasArguments is true for name() and name(args), and false for a bare name.
func (call *Call) HasArguments() bool {
	_, ok := call.x.root.(*ast.CallExpr)
	return ok
}

// Call reads name or name(args). what says in a message what was expected: "tag".
func (e *Env) Call(word directive.Word, what string) *Call {
	x := e.parse(word)
	if x == nil {
		return nil
	}
	x.allowsEach = true
	head := x.root
	if syntax, ok := head.(*ast.CallExpr); ok {
		head = syntax.Fun
	}
	name, ok := head.(*ast.Ident)
	if !ok {
		x.errorf(head.Pos(), "%s is not a %s; write a name and its arguments, as in user(id)", word.Text, what)
		return nil
	}
	if len(name.Name) > directive.MaxNameLength {
		x.errorf(head.Pos(), "this name has %d bytes and the limit is %d; shorten it",
			len(name.Name), directive.MaxNameLength)
		return nil
	}
	return &Call{Call: &model.Call{Name: name.Name, Source: word.Text, Pos: word.Pos}, x: x}
}

// TagArguments compiles the arguments of a tag or lock.
func (call *Call) TagArguments(shapes *shape.Analyzer) bool {
	x := call.x
	syntax, hasArguments := x.root.(*ast.CallExpr)
	if !hasArguments {
		return true
	}
	if syntax.Ellipsis.IsValid() {
		x.errorf(syntax.Ellipsis, "%s takes a fixed number of arguments; write each(x) for every element of x",
			call.Name)
		return false
	}
	for _, arg := range syntax.Args {
		expr := x.value(arg)
		if expr == nil {
			continue
		}
		if gotypes.IsList(expr.Type) {
			x.errorf(arg.Pos(), "%s is a slice; write each(%[1]s) to stand for every element", expr.Source)
			continue
		}
		part, refusal := shapes.Tag(expr.Type)
		if refusal != nil {
			x.errorf(arg.Pos(), "%s cannot be an argument of %s: %s", expr.Source, call.Name,
				refusal.Explain(x.pkg.LikelyCause()))
			continue
		}
		if gotypes.Is[*types.Pointer](expr.Type) && !strings.HasPrefix(expr.Source, "&") {
			expr.Guards = append(expr.Guards, notNil(expr.Code))
		}
		call.Args = append(call.Args, model.Part{Expr: expr, Shape: part})
	}
	call.Loops = x.loops
	return len(call.Args) == len(syntax.Args)
}

// GetterArguments compiles a target as Go would check a call of the getter.
func (call *Call) GetterArguments(getter *model.Method) bool {
	x, syntax := call.x, call.x.root.(*ast.CallExpr)
	params, variadic := getter.Read.Params, getter.Variadic
	if batch := getter.Batch; batch != nil {
		variadic = variadic && batch.IDs != len(params)-1
		if !x.spreadIDs(syntax, batch, variadic) {
			return false
		}
	}
	var vars []*types.Var
	for _, param := range params {
		vars = append(vars, types.NewParam(syntax.Pos(), nil, param.Name, param.Type))
	}
	x.getter = types.NewSignatureType(nil, nil, nil, types.NewTuple(vars...), nil, variadic)
	x.declareFunc(syntax.Fun.(*ast.Ident), x.getter)
	if !x.check(syntax) {
		return false
	}
	for _, arg := range syntax.Args {
		if gotypes.Is[*types.Tuple](x.info.TypeOf(arg)) {
			x.errorf(arg.Pos(), "%s has several values; write one expression for each argument", x.source(arg))
			return false
		}
		call.Args = append(call.Args, model.Part{Expr: x.expr(arg)})
	}
	call.Loops, call.Spread = x.loops, syntax.Ellipsis.IsValid()
	return true
}

// spreadIDs lets the target of a batch give a slice of ids, as a call would.
func (x *expression) spreadIDs(syntax *ast.CallExpr, batch *model.Batch, keepEllipsis bool) bool {
	if batch.IDs >= len(syntax.Args) {
		return true
	}
	ids := syntax.Args[batch.IDs]
	if !x.check(ids) {
		return false
	}
	if t := x.info.TypeOf(ids); gotypes.Is[*types.Slice](t) && !types.AssignableTo(t, batch.ID) {
		each := &ast.Ident{NamePos: ids.Pos(), Name: "each"}
		syntax.Args[batch.IDs] = &ast.CallExpr{Fun: each, Args: []ast.Expr{ids}, Rparen: ids.End() - 1}
		if !keepEllipsis {
			syntax.Ellipsis = 0
		}
	}
	return true
}
