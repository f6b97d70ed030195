package codecs

import (
	"go/types"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
)

// A place is an addressable variable in emitted code. Its text is made of locals and field names only.
type place struct {
	text     string
	indirect bool // the variable is *text
	loops    int  // how many loops surround it, to keep their variables apart
}

func (p place) valueText() string {
	if p.indirect {
		return "*" + p.text
	}
	return p.text
}

func (p place) value() *jen.Statement { return jen.Id(p.valueText()) }

func (p place) address() *jen.Statement {
	if p.indirect {
		return jen.Id(p.text)
	}
	return jen.Op("&").Id(p.text)
}

// operand makes text safe to put before a dot or bracket.
func operand(text string) string {
	if strings.HasPrefix(text, "*") {
		return "(" + text + ")"
	}
	return text
}

func (p place) field(name string) place {
	return place{text: operand(p.text) + "." + name, loops: p.loops}
}

func (p place) index(i string) place {
	return place{text: operand(p.valueText()) + "[" + i + "]", loops: p.loops + 1}
}

// content is the bytes of the array at p.
func (p place) content() *jen.Statement { return jen.Id(operand(p.text) + "[:]") }

// pointee is what the pointer at p, of shape sh, points to.
func (p place) pointee(sh *shape.Shape) place {
	if sh.Declared() != nil { // a declared pointer type has no methods, so it needs an explicit *
		return place{text: "(*" + p.valueText() + ")", loops: p.loops}
	}
	return place{text: p.valueText(), indirect: true, loops: p.loops}
}

// variable is a local of a loop over p.
func (s *Set) variable(hint string, p place, indirect bool) place {
	if p.loops > 0 {
		hint += strconv.Itoa(p.loops + 1)
	}
	return place{text: s.names.Local(hint), indirect: indirect, loops: p.loops + 1}
}

// parameter is the variable that a function's pointer parameter points to.
func (s *Set) parameter(hint string) place { return place{text: s.names.Local(hint), indirect: true} }

func (s *Set) local(hint string) *jen.Statement { return jen.Id(s.names.Local(hint)) }

func (s *Set) codec(name string) *jen.Statement {
	return jen.Add(s.names.Qual("github.com/cachegen/cachegen/runtime/codec", "codec", name))
}

func (s *Set) function(f shape.Func) jen.Code {
	return jen.Add(s.names.Qual(f.Pkg().Path(), f.Pkg().Name(), f.Name())).TypesFunc(func(g *jen.Group) {
		for _, argument := range f.TypeArgs {
			g.Add(s.names.Type(argument))
		}
	})
}

// asBase is the address of p as a pointer to the type whose methods or helpers apply.
func (s *Set) asBase(sh *shape.Shape, p place) *jen.Statement {
	if sh.Base == nil {
		return p.address()
	}
	return jen.Parens(jen.Op("*").Add(s.names.Type(sh.Base))).Call(p.address())
}

func (s *Set) method(sh *shape.Shape, p place, name string) *jen.Statement {
	if sh.Base == nil {
		return p.field(name).value()
	}
	return s.asBase(sh, p).Dot(name)
}

// marshaler returns the func() ([]byte, error) of a Marshaler.
func (s *Set) marshaler(sh *shape.Shape, p place) jen.Code {
	if sh.Checked {
		form := strings.TrimSuffix(strings.TrimPrefix(sh.Marshal, "Marshal"), "Encode")
		return s.codec("Exact" + form).Call(s.asBase(sh, p))
	}
	return s.method(sh, p, sh.Marshal)
}

// convert turns a boolean, number, string or time into the type that runtime/codec takes.
func (s *Set) convert(sh *shape.Shape, to types.BasicKind, value jen.Code) jen.Code {
	switch {
	case sh.Base != nil:
		return jen.Add(s.names.Type(sh.Base)).Call(value)
	case sh.Kind == shape.Time || types.Identical(sh.Type, types.Typ[to]):
		return value
	}
	return jen.Id(types.Typ[to].Name()).Call(value)
}

// scalar returns the method of Encoder and Decoder for a boolean, number or string, and the type that it takes.
func scalar(sh *shape.Shape) (method string, kind types.BasicKind) {
	switch sh.Kind {
	case shape.Int:
		return "Int", types.Int64
	case shape.Uint:
		return "Uint", types.Uint64
	}
	return model.Capitalize(sh.Basic().Name()), sh.Basic().Kind()
}

func one(statement jen.Code) []jen.Code { return []jen.Code{statement} }

func isNotNil(p place) *jen.Statement { return p.value().Op("!=").Nil() }

func (s *Set) isNotZero(p place) *jen.Statement {
	return jen.Op("!").Add(s.codec("IsZero")).Call(p.value())
}

// when runs body if call returns true. Without a body, the call is made for its effect.
func when(call jen.Code, body []jen.Code) []jen.Code {
	if len(body) == 0 {
		return one(call)
	}
	return one(jen.If(call).Block(body...))
}

// forRange loops over source. An empty name is a variable that body does not use.
func forRange(first, second string, source jen.Code, body []jen.Code) []jen.Code {
	head := jen.Null()
	switch {
	case first == "" && second != "":
		head = jen.List(jen.Id("_"), jen.Id(second)).Op(":=")
	case second != "":
		head = jen.List(jen.Id(first), jen.Id(second)).Op(":=")
	case first != "":
		head = jen.Id(first).Op(":=")
	}
	return one(jen.For(head.Range().Add(source)).Block(body...))
}

// unlessEmpty is the name of a loop variable of shape sh, if code has any use for it.
func unlessEmpty(sh *shape.Shape, p place) string {
	if isEmpty(sh) {
		return ""
	}
	return p.text
}

// guardDepth counts the body of a recursive type's helper as a level of nesting.
func (s *Set) guardDepth(state string, sh *shape.Shape, body []jen.Code) []jen.Code {
	if !sh.Recursive {
		return body
	}
	enter := jen.If(jen.Op("!").Add(s.local(state)).Dot("Enter").Call()).Block(jen.Return())
	return append(append(one(enter), body...), s.local(state).Dot("Leave").Call())
}
