// Package gotypes answers questions about Go types that go/types leaves to its
// callers, such as which types the code of a package can name.
package gotypes

import (
	"go/token"
	"go/types"
)

// Error is the predeclared type error.
var Error = types.Universe.Lookup("error").Type()

// Tuple returns unnamed parameters of the given types.
func Tuple(list ...types.Type) *types.Tuple {
	var vars []*types.Var
	for _, t := range list {
		vars = append(vars, types.NewParam(token.NoPos, nil, "", t))
	}
	return types.NewTuple(vars...)
}

// Func returns the type of a function with one parameter.
func Func(param types.Type, results ...types.Type) *types.Signature {
	return types.NewSignatureType(nil, nil, nil, Tuple(param), Tuple(results...), false)
}

// QualifiedName returns a name such as "net/url.URL", or "" if no package declares t.
func QualifiedName(t types.Type) string {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return ""
	}
	return named.Obj().Pkg().Path() + "." + named.Obj().Name()
}

// IsContext reports whether t is context.Context itself.
func IsContext(t types.Type) bool { return QualifiedName(t) == "context.Context" }

// Is reports whether t's underlying type is a T.
func Is[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

// maxPointers ends the search in a type that points to itself.
const maxPointers = 32

// Pointee follows all the pointers that t starts with.
func Pointee(t types.Type) types.Type {
	for range maxPointers {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			t = pointer.Elem()
		}
	}
	return t
}

// IsList reports whether t is a slice of rows, as opposed to a blob such as a []byte.
func IsList(t types.Type) bool {
	slice, ok := t.Underlying().(*types.Slice)
	return ok && !types.Identical(slice.Elem(), types.Typ[types.Byte])
}
