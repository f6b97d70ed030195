package shape

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/gotypes"
)

// Describe returns the canonical structure of s, for fingerprints. It changes with the encoding, and with the name of
// any field or declared type, but not when a package moves. For a Tag shape it leaves out all that tags ignore.
func (s *Shape) Describe() string {
	d := describer{numbers: map[*Shape]int{}}
	d.describe(s)
	return d.String()
}

type describer struct {
	strings.Builder
	numbers map[*Shape]int // of declared types, each of which is written out once
}

func (d *describer) describe(s *Shape) {
	if named := s.Declared(); named != nil && (!s.ForTag || s.Recursive) {
		if number, ok := d.numbers[s]; ok {
			fmt.Fprintf(&d.Builder, "#%d", number)
			return
		}
		d.numbers[s] = len(d.numbers)
		d.WriteString(stableName(named) + "=")
	}
	switch {
	case s.ForTag && s.Kind == Pointer:
		d.describe(s.Elem)
	case s.Kind == Nullable:
		d.describe(s.Fields[0].Shape)
	case s.Kind == Struct:
		d.WriteString("{")
		for _, field := range s.Fields {
			if !s.ForTag {
				d.WriteString(field.Name + " ")
			}
			d.describe(field.Shape)
			d.WriteString(";")
		}
		d.WriteString("}")
	default:
		d.WriteString(s.label())
		for _, part := range s.parts() {
			d.WriteString("(")
			d.describe(part.Shape)
			d.WriteString(")")
		}
	}
}

// stableName is the name of a type under every version of Go. Since Go 1.27,
// json.RawMessage is an alias of jsontext.Value.
func stableName(named *types.Named) string {
	if gotypes.QualifiedName(named) == "encoding/json/jsontext.Value" {
		return "RawMessage"
	}
	return named.Obj().Name()
}

var labels = map[Kind]string{
	Bool: "bool", Int: "int", Uint: "int", Float: "float", Complex: "complex", String: "string", Bytes: "bytes",
	Slice: "slice", Map: "map", Pointer: "pointer", Any: anyKind, Time: "time", BigInt: "bigint", Userinfo: "userinfo",
	Decimal: "decimal", Location: "location",
}

func (s *Shape) label() string {
	switch s.Kind {
	case ByteArray:
		return fmt.Sprintf("bytes%d", s.Len)
	case Array:
		return fmt.Sprintf("array%d", s.Len)
	case Custom:
		return fmt.Sprintf("codec<%s,%s>%s", s.Codec.Encode.Name(), s.Codec.Decode.Name(), layout(s.Type))
	case Message:
		return "message" + layout(s.Type)
	case Marshaler:
		return fmt.Sprintf("%s<%t>%s", s.Marshal, s.SkipZero, layout(s.Type))
	}
	if basic := s.Basic(); basic != nil && !s.ForTag {
		return types.Typ[basic.Kind()].Name()
	}
	return labels[s.Kind]
}

// layout describes a type that encodes itself by all the exported fields that it leads to, so that a message or entity
// that gains a field does not read the entries stored without it. Tags count too: they hold protobuf's field numbers.
func layout(t types.Type) string {
	var text strings.Builder
	seen := map[string]bool{}
	var visit func(types.Type)
	visit = func(t types.Type) {
		if named, ok := types.Unalias(t).(*types.Named); ok {
			text.WriteString(stableName(named))
			if seen[named.String()] {
				return
			}
			seen[named.String()] = true
			for argument := range named.TypeArgs().Types() {
				visit(argument)
			}
		}
		text.WriteString("<")
		switch t := t.Underlying().(type) {
		case *types.Basic:
			text.WriteString(types.Typ[t.Kind()].Name())
		case *types.Struct:
			for i := range t.NumFields() {
				if field := t.Field(i); field.Exported() {
					fmt.Fprintf(&text, "%s %q ", field.Name(), t.Tag(i))
					visit(field.Type())
				}
			}
		case *types.Map:
			visit(t.Key())
			visit(t.Elem())
		case *types.Pointer:
			text.WriteString("*")
			visit(t.Elem())
		case interface{ Elem() types.Type }:
			visit(t.Elem())
		}
		text.WriteString(">")
	}
	visit(t)
	return text.String()
}

// maxRepeatedPaths is where FieldPaths stops listing the fields of a struct that it has listed elsewhere.
const maxRepeatedPaths = 1000

// A FieldPath is one stored field.
type FieldPath struct {
	Path  string   // such as "User.Addresses[].City"
	Types []string // the names of the declared types on the way, the field's own last
}

// FieldPaths lists every stored field. A recursive type is opened once. A
// declared type without fields, such as a Password, is its own only path.
func (s *Shape) FieldPaths() []FieldPath {
	root := "struct"
	if named := s.core().Declared(); named != nil {
		root = named.Obj().Name()
	}
	var paths []FieldPath
	opened := map[*Shape]bool{}
	var visit func(s *Shape, at FieldPath)
	visit = func(s *Shape, at FieldPath) {
		if opened[s] && (s.Recursive || len(paths) > maxRepeatedPaths) {
			return
		}
		opened[s] = true
		for _, part := range s.parts() {
			inner, before := at.into(part.Shape, extendPath(at.Path, root, s, part)), len(paths)
			visit(part.Shape, inner)
			if part.Name != "" && len(paths) == before {
				paths = append(paths, inner.into(part.Shape.core(), inner.Path))
			}
		}
	}
	top := FieldPath{}.into(s, root)
	visit(s, top)
	if paths == nil && s.core().Declared() != nil {
		return []FieldPath{top.into(s.core(), root)}
	}
	return paths
}

func (p FieldPath) into(s *Shape, path string) FieldPath {
	p.Path = path
	if named := s.Declared(); named != nil && !slices.Contains(p.Types, named.Obj().Name()) {
		p.Types = append(slices.Clip(p.Types), named.Obj().Name())
	}
	return p
}
