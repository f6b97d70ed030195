package codecs

import (
	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/shape"
)

// Copier returns a func(dst, src *T) for a Copy shape, or nil if assignment copies it.
func (s *Set) Copier(sh *shape.Shape) jen.Code {
	if sh.Flat() {
		return nil
	}
	return s.declare("copy", sh, func() jen.Code { return s.copier(sh) })
}

// Clone returns statements that make the variable at address share no memory with
// anything else, not even the bytes of a string. sh is a Copy shape.
func (s *Set) Clone(address jen.Code, sh *shape.Shape) []jen.Code {
	if sh.Kind == shape.String {
		return one(s.codec("CloneString").Call(address))
	}
	var statements []jen.Code
	// The copier also serves values that cannot be encoded, such as those with a cycle.
	if copier := s.Copier(sh); copier != nil {
		statements = one(jen.Add(copier).Call(address, address))
	}
	if sh.HoldsStrings() {
		statements = append(statements, s.codec("CloneStrings").Call(address, s.Encoder(sh), s.Decoder(sh)))
	}
	return statements
}

// copier assigns the value, then detaches the copy from the original.
func (s *Set) copier(sh *shape.Shape) jen.Code {
	t := s.names.Type(sh.Type)
	dst, src := s.parameter("dst"), s.parameter("src")
	body := one(dst.value().Op("=").Add(src.value()))
	if sh.Unbounded() {
		body = append(body, s.local("c").Op(":=").Op("&").Add(s.codec("Copier")).Values())
	}
	body = append(body, s.detach(sh, dst)...)
	return jen.Params(jen.List(dst.address(), src.address()).Op("*").Add(t)).Block(body...)
}

// detach replaces all that the variable shares with the value that it was assigned from.
func (s *Set) detach(sh *shape.Shape, p place) []jen.Code {
	switch {
	case sh.Flat():
		return nil
	case !hasHelper(sh):
		return s.detachInline(sh, p)
	case sh.Unbounded():
		return one(s.detacher(sh).Call(s.local("c"), p.address()))
	}
	return one(s.detacher(sh).Call(p.address()))
}

func (s *Set) detacher(sh *shape.Shape) *jen.Statement {
	return s.declare("detach", sh, func() jen.Code {
		var parameters []jen.Code
		if sh.Unbounded() {
			parameters = one(s.local("c").Op("*").Add(s.codec("Copier")))
		}
		return jen.Params(append(parameters, s.local("v").Op("*").Add(s.names.Type(sh.Type)))...).
			Block(s.guardDepth("c", sh, s.detachInline(sh, s.parameter("v")))...)
	})
}

func (s *Set) detachInline(sh *shape.Shape, p place) []jen.Code {
	clone := func(function string, arguments ...jen.Code) jen.Code {
		return s.codec(function).Call(append(one(p.address()), arguments...)...)
	}
	unlessZero := func(clone jen.Code) []jen.Code {
		if sh.SkipZero {
			return when(s.isNotZero(p), one(clone))
		}
		return one(clone)
	}
	switch sh.Kind {
	case shape.Any:
		return one(p.value().Op("=").Add(s.local("c")).Dot("Any").Call(p.value()))
	case shape.BigInt:
		return one(s.codec("CloneBigInt").Call(s.asBase(sh, p)))
	case shape.Marshaler:
		return unlessZero(clone("CloneMarshaled", s.marshaler(sh, p), s.method(sh, p, sh.Unmarshal)))
	case shape.Custom:
		return unlessZero(clone("CloneWith", s.function(sh.Codec.Encode), s.function(sh.Codec.Decode)))
	case shape.Message:
		return one(clone("CloneMessage", s.proto("Clone")))
	case shape.Pointer:
		return when(clone("ClonePointer"), s.detach(sh.Elem, p.pointee(sh)))
	case shape.Array:
		return s.eachElement(sh, p, p.value(), s.detach, nil)
	case shape.Bytes, shape.Slice:
		if sh.Kind == shape.Bytes || sh.Elem.Flat() {
			return one(clone("CloneSlice"))
		}
		return s.eachElement(sh, p, clone("CloneSlice"), s.detach, nil)
	case shape.Map:
		if sh.Elem.Flat() {
			return one(clone("CloneMap"))
		}
		elem := s.variable("elem", p, true)
		return forRange(elem.text, "", clone("CloneEntries"), s.detach(sh.Elem, elem))
	}
	return eachField(sh, p, s.detach)
}
