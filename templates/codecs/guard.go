package codecs

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/shape"
	"github.com/cachegen/cachegen/runtime/codec"
)

// This file makes the output stop compiling when a struct changes. Otherwise a
// new field would be left out of keys, and come back zero from every hit.

const guardComment = "// If this does not compile, %s has changed: run cachegen again."

// guards is the types that have a guard, and those that still need one.
type guards struct {
	byField, opaque typeutil.Map
	pending         []guarded
}

// A guarded is a type and its shape. The shape is nil inside a type that encodes
// itself. There the exported fields count, since the fingerprint has them.
type guarded struct {
	t  types.Type
	sh *shape.Shape
}

// guard asks for a guard of a type that the package can name.
func (s *Set) guard(t types.Type, sh *shape.Shape) {
	seen := &s.guards.byField
	if sh == nil {
		seen = &s.guards.opaque
	}
	if seen.Set(t, true) == nil {
		s.guards.pending = append(s.guards.pending, guarded{t, sh})
	}
}

func (s *Set) drainGuards() []jen.Code {
	var declarations []jen.Code
	for i := 0; i < len(s.guards.pending); i++ { // one may ask for more
		root := s.guards.pending[i]
		w := &guardWriter{Set: s, root: root.t}
		body := w.inside(root, s.parameter("v"), nil)
		if body == nil {
			continue
		}
		name := "a struct"
		if isNamed(root.t) {
			name = gotypes.String(s.names.Package(), root.t)
		}
		comment := jen.Comment(fmt.Sprintf(guardComment, name)).Line()
		declarations = append(declarations,
			comment.Func().Id("_").Params(s.local("v").Op("*").Add(s.names.Type(root.t))).Block(body...))
		declarations = append(declarations, w.atStartUp...)
	}
	s.guards.pending = nil
	return declarations
}

func isNamed(t types.Type) bool {
	_, ok := t.(interface{ Obj() *types.TypeName })
	return ok
}

// A guardWriter writes the guard of one type. That also covers the types in it
// that have no name to be guarded by.
type guardWriter struct {
	*Set
	root      types.Type
	open      []types.Type // the types being walked, to stop at a cycle
	atStartUp []jen.Code
}

func (w *guardWriter) canName(t types.Type) bool {
	bad, _ := gotypes.Unnameable(w.names.Package(), t)
	return bad == nil
}

// visit returns the statements that guard the variable at p. path leads to it from the root.
func (w *guardWriter) visit(g guarded, p place, path []string) []jen.Code {
	if isNamed(g.t) && w.canName(g.t) {
		// An alias is guarded as what it stands for, if that has a name too.
		if target := types.Unalias(g.t); isNamed(target) && w.canName(target) {
			g.t = target
		}
		w.guard(g.t, g.sh)
		return nil
	}
	if slices.Contains(w.open, g.t) {
		return nil
	}
	w.open = append(w.open, g.t)
	defer func() { w.open = w.open[:len(w.open)-1] }()
	return w.inside(g, p, path)
}

func (w *guardWriter) inside(g guarded, p place, path []string) []jen.Code {
	var key, elem *shape.Shape
	if g.sh != nil {
		key, elem = g.sh.Key, g.sh.Elem
	}
	toElem := append(slices.Clip(path), codec.StepElem)
	switch t := g.t.Underlying().(type) {
	case *types.Struct:
		return w.structure(g, t, p, path)
	case *types.Pointer:
		return w.visit(guarded{t.Elem(), elem}, p.pointee(&shape.Shape{Type: g.t}), toElem)
	case *types.Slice:
		return w.visit(guarded{t.Elem(), elem}, p.index("0"), toElem)
	case *types.Array:
		if t.Len() > 0 {
			return w.visit(guarded{t.Elem(), elem}, p.index("0"), toElem)
		}
	case *types.Map:
		var loops []jen.Code
		k, e := w.variable("key", p, false), w.variable("elem", p, false)
		if body := w.visit(guarded{t.Key(), key}, k, append(slices.Clip(path), codec.StepKey)); body != nil {
			loops = forRange(k.text, "", p.value(), body)
		}
		if body := w.visit(guarded{t.Elem(), elem}, e, toElem); body != nil {
			loops = append(loops, forRange("", e.text, p.value(), body)...)
		}
		return loops
	}
	return nil
}

func (w *guardWriter) structure(g guarded, t *types.Struct, p place, path []string) []jen.Code {
	var statements []jen.Code
	switch {
	case w.canName(t):
		statements = one(jen.Id("_").Op("=").Parens(jen.Op("*").Add(w.sameFields(t))).Call(p.address()))
	case w.isStandardInternal(t):
		return nil
	default:
		statements = one(jen.Var().Id("_").Add(w.arrayOfSize(jen.Add(w.sameLayout(t)).Values())).
			Op("=").Add(w.arrayOfSize(p.value())).Values())
		arguments := one(jen.Lit(strings.Join(fieldNames(t), " ")))
		for _, step := range path {
			arguments = append(arguments, jen.Lit(step))
		}
		w.atStartUp = append(w.atStartUp,
			jen.Var().Id("_").Op("=").Add(w.codec("MustHaveFields")).Types(w.names.Type(w.root)).Call(arguments...))
	}
	visitField := func(name string, field guarded) {
		statements = append(statements, w.visit(field, p.field(name), append(slices.Clip(path), name))...)
	}
	if g.sh != nil && g.sh.Kind == shape.Struct {
		for _, field := range g.sh.Fields {
			visitField(field.Name, guarded{field.Shape.Type, field.Shape})
		}
		return statements
	}
	for field := range t.Fields() {
		if field.Exported() {
			visitField(field.Name(), guarded{t: field.Type()})
		}
	}
	return statements
}

// isStandardInternal reports whether t has unexported fields of the standard
// library, as time.Time has. They differ between versions of Go, and the output must not.
func (w *guardWriter) isStandardInternal(t *types.Struct) bool {
	own, _, _ := strings.Cut(w.names.Package().Path(), "/")
	for field := range t.Fields() {
		root, _, _ := strings.Cut(field.Pkg().Path(), "/")
		if root != own && !strings.Contains(root, ".") {
			return true
		}
	}
	return false
}

// sameFields writes t without its tags, which a conversion ignores.
func (w *guardWriter) sameFields(t *types.Struct) jen.Code {
	return jen.StructFunc(func(g *jen.Group) {
		for field := range t.Fields() {
			if field.Embedded() {
				g.Add(w.names.Type(field.Type()))
			} else {
				g.Id(field.Name()).Add(w.names.Type(field.Type()))
			}
		}
	})
}

// sameLayout writes a type that has the size and alignment of t on every platform.
func (w *guardWriter) sameLayout(t types.Type) jen.Code {
	switch underlying := t.Underlying().(type) {
	case *types.Basic:
		if underlying.Kind() != types.UnsafePointer {
			return jen.Id(underlying.Name())
		}
	case *types.Slice:
		return jen.Index().Byte()
	case *types.Interface:
		return jen.Any()
	case *types.Array:
		return jen.Index(size(underlying.Len())).Add(w.sameLayout(underlying.Elem()))
	case *types.Struct:
		if isNamed(t) && w.canName(t) {
			return w.names.Type(t)
		}
		return jen.StructFunc(func(g *jen.Group) {
			for field := range underlying.Fields() {
				g.Id(field.Name()).Add(w.sameLayout(field.Type()))
			}
		})
	}
	return jen.Uintptr()
}

func (w *guardWriter) arrayOfSize(of jen.Code) jen.Code {
	return jen.Index(jen.Add(w.names.Qual("unsafe", "unsafe", "Sizeof")).Call(of)).Byte()
}

// fieldNames lists what codec.MustHaveFields expects.
func fieldNames(t *types.Struct) []string {
	var names []string
	for field := range t.Fields() {
		names = append(names, field.Name())
		if embedded, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() && !field.Exported() {
			names = append(names, fieldNames(embedded)...)
		}
	}
	return names
}
