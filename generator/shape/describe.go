package shape

import (
	"fmt"
	"go/types"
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
