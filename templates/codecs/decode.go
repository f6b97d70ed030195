package codecs

import (
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/shape"
)

// Decoder returns a func(*codec.Decoder, *T) for a Value shape. It expects the T to be zero.
func (s *Set) Decoder(sh *shape.Shape) jen.Code {
	return s.declare("decode", sh, func() jen.Code { return s.decoder(sh) })
}

func (s *Set) decoder(sh *shape.Shape) jen.Code {
	t := s.names.Type(sh.Type)
	emit := s.decodeInline
	if sh.Kind == shape.Struct {
		emit = s.decodeFields
	}
	return jen.Params(s.local("d").Op("*").Add(s.codec("Decoder")), s.local("v").Op("*").Add(t)).
		Block(s.guardDepth("d", sh, emit(sh, s.parameter("v")))...)
}

// decodeFields is the body of a struct's own function, where pointer fields can share an allocation.
func (s *Set) decodeFields(sh *shape.Shape, p place) []jen.Code {
	shared, statements := s.sharedPointees(sh)
	for _, field := range sh.Fields {
		at := p.field(field.Name)
		if !shared[field.Name] {
			statements = append(statements, s.decode(field.Shape, at)...)
			continue
		}
		point := at.value().Op("=").Op("&").Add(s.local("pointees")).Dot("For").Call(s.local("d")).Dot(field.Name)
		body := append(one(point), s.decode(field.Shape.Elem, at.pointee(field.Shape))...)
		statements = append(statements, when(s.local("d").Dot("Bool").Call(), body)...)
	}
	return statements
}

// sharedPointees returns the fields of a struct that point to small values, if it has several, and the declaration of
// the one allocation that they share.
func (s *Set) sharedPointees(sh *shape.Shape) (shared map[string]bool, declaration []jen.Code) {
	shared = map[string]bool{}
	var fields []jen.Code
	var small []shape.Field
	for _, field := range sh.Fields {
		if elem := field.Shape.Elem; field.Shape.Kind == shape.Pointer && elem.Nameable && elem.Flat() &&
			(elem.Basic() != nil || elem.Kind == shape.Time) {
			small = append(small, field)
		}
	}
	if len(small) < 2 {
		return nil, nil
	}
	for _, field := range small {
		shared[field.Name] = true
		fields = append(fields, jen.Id(field.Name).Add(s.names.Type(field.Shape.Elem.Type)))
	}
	return shared, one(jen.Var().Add(s.local("pointees")).Add(s.codec("Pointees")).Index(jen.Struct(fields...)))
}

func (s *Set) decode(sh *shape.Shape, p place) []jen.Code {
	switch {
	case isEmpty(sh):
		return nil
	case hasHelper(sh):
		return one(jen.Add(s.Decoder(sh)).Call(s.local("d"), p.address()))
	}
	return s.decodeInline(sh, p)
}

func (s *Set) decodeInline(sh *shape.Shape, p place) []jen.Code {
	call := func(method string, arguments ...jen.Code) jen.Code {
		return s.local("d").Dot(method).Call(arguments...)
	}
	assign := func(method string) []jen.Code { return one(p.value().Op("=").Add(call(method))) }
	read := func(function string, arguments ...jen.Code) jen.Code {
		return s.codec(function).Call(append([]jen.Code{s.local("d"), p.address()}, arguments...)...)
	}
	unlessZero := func(read jen.Code) []jen.Code {
		if sh.SkipZero {
			return when(call("Bool"), one(read))
		}
		return one(read)
	}
	switch sh.Kind {
	case shape.Bytes:
		return assign("Blob")
	case shape.ByteArray:
		return one(call("Raw", p.content()))
	case shape.Any:
		return assign("Any")
	case shape.Time:
		if sh.Base != nil {
			return one(jen.Op("*").Add(s.asBase(sh, p)).Op("=").Add(call("Time")))
		}
		return assign("Time")
	case shape.Location:
		return assign("Location")
	case shape.BigInt:
		return one(call("BigInt", s.asBase(sh, p)))
	case shape.Userinfo:
		return one(call("Userinfo", s.asBase(sh, p)))
	case shape.Marshaler:
		return unlessZero(call("Marshaled", s.method(sh, p, sh.Unmarshal)))
	case shape.Custom:
		return unlessZero(read("ReadWith", s.function(sh.Codec.Decode)))
	case shape.Message:
		return when(read("ReadPointer", size(1)), one(s.messageDecoder().Call(s.local("d"), p.value())))
	case shape.Pointer:
		return when(read("ReadPointer", size(sh.Elem.MinSize())), s.decode(sh.Elem, p.pointee(sh)))
	case shape.Array:
		return s.eachElement(sh, p, p.value(), s.decode, nil)
	case shape.Slice:
		if isPointerList(sh) {
			return s.eachPointee(sh, p, read("ReadPointers", size(sh.Elem.Elem.MinSize())), s.decode)
		}
		return s.eachElement(sh, p, read("ReadSlice", size(max(sh.Elem.MinSize(), 1))), s.decode, one(call("Pad")))
	case shape.Map:
		return s.eachEntry(sh, p, true, read("ReadMap", size(max(sh.Key.MinSize()+sh.Elem.MinSize(), 1))),
			s.mapKey("d", s.decode), s.decode, one(call("Pad")))
	case shape.Struct:
		return eachField(sh, p, s.decode)
	}
	method, kind := scalar(sh)
	if types.Identical(sh.Type, types.Typ[kind]) {
		return assign(method)
	}
	return one(read("Read" + method))
}

func size(bytes int64) jen.Code { return jen.Lit(int(bytes)) }
