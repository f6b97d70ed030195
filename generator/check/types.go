package check

import (
	"go/token"
	"go/types"
	"strings"

	"github.com/cachegen/cachegen/generator/shape"
	"github.com/cachegen/cachegen/generator/spell"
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

func (c *checker) typeName(t types.Type) string { return spell.Type(c.pkg.Types, t) }

func (c *checker) unreachable(object types.Object) string {
	return spell.Unreachable(c.pkg.Types, object)
}

func (c *checker) unnameable(t types.Type) (types.Type, string) {
	return spell.Unnameable(c.pkg.Types, t)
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

// pointee follows pointers. A type may point to itself.
func pointee(t types.Type) types.Type {
	for range maxDepth {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			t = pointer.Elem()
		}
	}
	return t
}

// isList tells rows, of which there may be none, from a blob such as a []byte.
func isList(t types.Type) bool {
	slice, ok := t.Underlying().(*types.Slice)
	return ok && !types.Identical(slice.Elem(), types.Typ[types.Byte])
}
