// Package codecs emits the encoders, decoders, copiers and key writers for shapes, as calls into runtime/codec.
package codecs

import (
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
)

// Names is how emitted code gets its identifiers, so that none clashes with the user's.
type Names interface {
	// Package is the package that the code is for.
	Package() *types.Package
	// Type prints a type, registering its imports.
	Type(types.Type) jen.Code
	// Qual prints a package-level name, of this package or another.
	Qual(path, pkgName, name string) jen.Code
	// Declare reserves an unexported package-level name.
	Declare(hint string) string
	// Local returns a name that hides no import and no package-level name. The same hint gives the same answer.
	Local(hint string) string
}

// Set is the helper functions of one package. It emits each once.
type Set struct {
	names   Names
	helpers map[helper]string
	pending []func() jen.Code
	guards  guards
}

// A helper is one function: what it does, and to which shape. Those for protobuf messages serve every shape.
type helper struct {
	verb  string
	shape *shape.Shape
}

// NewSet returns an empty Set.
func NewSet(names Names) *Set { return &Set{names: names, helpers: map[helper]string{}} }

// Drain returns the declarations of the helpers needed since the last Drain. They are built now, so that their imports
// land in the file being written.
func (s *Set) Drain() []jen.Code {
	var declarations []jen.Code
	for i := 0; i < len(s.pending); i++ { // building one may ask for more
		declarations = append(declarations, s.pending[i]())
	}
	s.pending = nil
	return append(declarations, s.drainGuards()...)
}

// declare returns the name of a helper. The first time, it queues build, which returns its parameters and body.
func (s *Set) declare(verb string, sh *shape.Shape, build func() jen.Code) *jen.Statement {
	name, ok := s.helpers[helper{verb, sh}]
	if !ok {
		hint := verb
		if sh != nil {
			hint += typeLabel(sh.Type)
			s.guard(sh.Type, sh)
		}
		name = s.names.Declare(hint)
		s.helpers[helper{verb, sh}] = name
		s.pending = append(s.pending, func() jen.Code { return jen.Func().Id(name).Add(build()) })
	}
	return jen.Id(name)
}

// hasHelper reports whether code for sh calls a function, rather than handling it in line.
func hasHelper(sh *shape.Shape) bool {
	return sh.Recursive || sh.Nameable && sh.Kind == shape.Struct && sh.Declared() != nil
}

// isEmpty reports whether sh has a single value, so that nothing is stored.
func isEmpty(sh *shape.Shape) bool { return sh.MinSize() == 0 }

// isPointerList reports whether sh is a []*T whose elements are allocated together.
func isPointerList(sh *shape.Shape) bool {
	return sh.Kind == shape.Slice && sh.Elem.Kind == shape.Pointer && sh.Elem.Declared() == nil &&
		!isEmpty(sh.Elem.Elem)
}

// typeLabel names a type within a helper's name, as in encodeUserPtrSlice.
func typeLabel(t types.Type) string {
	switch t := t.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		label := model.Capitalize(t.Obj().Name())
		for argument := range t.TypeArgs().Types() {
			label += typeLabel(argument)
		}
		return label
	case *types.Basic:
		return model.Capitalize(t.Name())
	case *types.Pointer:
		return typeLabel(t.Elem()) + "Ptr"
	case *types.Slice:
		return typeLabel(t.Elem()) + "Slice"
	case *types.Array:
		return typeLabel(t.Elem()) + "Array"
	case *types.Map:
		return typeLabel(t.Elem()) + "By" + typeLabel(t.Key())
	case *types.Struct:
		return "Struct"
	}
	return "Any"
}
