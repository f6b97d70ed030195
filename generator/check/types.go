package check

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/shape"
)

var errorType = types.Universe.Lookup("error").Type()

func (c *checker) contextType() types.Type {
	pkg, err := c.program.Import("context")
	if err != nil {
		return types.Typ[types.Invalid]
	}
	return pkg.Scope().Lookup("Context").Type()
}

func tuple(list ...types.Type) *types.Tuple {
	var vars []*types.Var
	for _, t := range list {
		vars = append(vars, types.NewParam(token.NoPos, nil, "", t))
	}
	return types.NewTuple(vars...)
}

func funcType(param types.Type, results ...types.Type) *types.Signature {
	return types.NewSignatureType(nil, nil, nil, tuple(param), tuple(results...), false)
}

func isNamed(t types.Type, path, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == path
}

// is reports whether t's underlying type is a T.
func is[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

// lookupMethod finds a method that can be called on a variable of type t.
func lookupMethod(t types.Type, pkg *types.Package, name string) *types.Func {
	object, _, _ := types.LookupFieldOrMethod(t, true, pkg, name)
	fn, _ := object.(*types.Func)
	return fn
}

func hasMethods(t types.Type, names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return lookupMethod(t, nil, name) == nil })
}

// isDatabaseHandle recognises transactions, connections and pools.
func isDatabaseHandle(t types.Type) bool {
	return hasMethods(t, "Commit", "Rollback") || hasMethods(t, "Exec", "Query") || hasMethods(t, "ExecContext", "QueryContext")
}

// importable applies the go command's rule for internal packages.
func importable(from, path string) bool {
	end := strings.LastIndex("/"+path+"/", "/internal/")
	return end < 0 || end > 0 && strings.HasPrefix(from+"/", path[:end])
}

// unreachable says why the output cannot refer to an object, or returns "".
func (c *checker) unreachable(object types.Object) string {
	pkg := object.Pkg()
	switch {
	case pkg == nil || pkg.Path() == c.pkg.Path:
	case !object.Exported():
		return "is unexported in package " + pkg.Name()
	case object.Parent() == pkg.Scope() && !importable(c.pkg.Path, pkg.Path()):
		return "is in the internal package " + pkg.Path()
	}
	return ""
}

// unnameable returns a part of t that the output cannot spell, and why.
func (c *checker) unnameable(t types.Type) (types.Type, string) {
	var objects []types.Object // those whose names appear in the spelling
	var parts []types.Type
	switch t := t.(type) {
	case *types.Basic:
		if t.Kind() == types.Invalid {
			return t, ""
		}
	case interface { // a defined type or an alias
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		objects, parts = []types.Object{t.Obj()}, slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		parts = []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			parts = append(parts, v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			objects, parts = append(objects, field), append(parts, field.Type())
		}
	case *types.Interface:
		parts = slices.Collect(t.EmbeddedTypes())
		for fn := range t.ExplicitMethods() {
			objects, parts = append(objects, fn), append(parts, fn.Type())
		}
	default:
		return t, "is of a kind that cachegen does not know"
	}
	for _, object := range objects {
		if reason := c.unreachable(object); reason != "" {
			if _, isType := object.(*types.TypeName); !isType {
				reason = "has a member " + object.Name() + " that " + reason
			}
			return t, reason
		}
	}
	for _, part := range parts {
		if bad, reason := c.unnameable(part); bad != nil {
			return bad, reason
		}
	}
	return nil, ""
}

// oneLine joins the lines of a message from the type checker.
func oneLine(message string) string { return strings.Join(strings.Fields(message), " ") }

// explain words a refusal of a type.
func (c *checker) explain(refusal *shape.Refusal) string {
	switch {
	case strings.HasPrefix(refusal.Reason, types.Typ[types.Invalid].Name()):
		return refusal.Path + " has a type that does not compile" + c.likelyCause()
	case strings.HasPrefix(strings.TrimLeft(refusal.Reason, "*[]"), strings.TrimLeft(refusal.Path, "*")+" "):
		return refusal.Reason + "; " + refusal.Remedy
	}
	return refusal.Path + ": " + refusal.Reason + "; " + refusal.Remedy
}
