package codecs

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/shape"
)

// Encoder returns a func(*codec.Encoder, *T) for a Value shape.
func (s *Set) Encoder(sh *shape.Shape) jen.Code {
	return s.declare("encode", sh, func() jen.Code { return s.encoder(sh) })
}

func (s *Set) encoder(sh *shape.Shape) jen.Code {
	t := s.names.Type(sh.Type)
	return jen.Params(s.local("e").Op("*").Add(s.codec("Encoder")), s.local("v").Op("*").Add(t)).
		Block(s.guardDepth("e", sh, s.encodeInline(sh, s.parameter("v")))...)
}

func (s *Set) encode(sh *shape.Shape, p place) []jen.Code {
	switch {
	case isEmpty(sh):
		return nil
	case hasHelper(sh):
		return one(jen.Add(s.Encoder(sh)).Call(s.local("e"), p.address()))
	}
	return s.encodeInline(sh, p)
}

func (s *Set) encodeInline(sh *shape.Shape, p place) []jen.Code {
	e := s.local("e")
	call := func(method string, arguments ...jen.Code) jen.Code {
		return s.local("e").Dot(method).Call(arguments...)
	}
	unlessZero := func(write jen.Code) []jen.Code {
		if sh.SkipZero {
			return when(call("Present", s.isNotZero(p)), one(write))
		}
		return one(write)
	}
	switch sh.Kind {
	case shape.Bytes:
		return one(call("Blob", p.value()))
	case shape.ByteArray:
		return one(call("Raw", p.content()))
	case shape.Any:
		return one(call("Any", p.value()))
	case shape.Time:
		return one(call("Time", s.convert(sh, types.Invalid, p.value())))
	case shape.Location:
		return one(call("Location", p.value()))
	case shape.BigInt:
		return one(call("BigInt", s.asBase(sh, p)))
	case shape.Userinfo:
		return one(call("Userinfo", s.asBase(sh, p)))
	case shape.Marshaler:
		return unlessZero(call("Marshaled", s.marshaler(sh, p)))
	case shape.Custom:
		return unlessZero(s.codec("WriteWith").Call(e, p.value(), s.function(sh.Codec.Encode)))
	case shape.Message:
		return when(call("Present", isNotNil(p)),
			one(s.codec("WriteWith").Index(s.proto("Message")).Call(e, p.value(), s.marshalMessage())))
	case shape.Pointer:
		return when(call("Present", isNotNil(p)), s.encode(sh.Elem, p.pointee(sh)))
	case shape.Array:
		return s.eachElement(sh, p, p.value(), s.encode, nil)
	case shape.Slice:
		if isPointerList(sh) {
			return s.eachPointee(sh, p, s.codec("WritePointers").Call(e, p.value()), s.encode)
		}
		return s.eachElement(sh, p, s.codec("WriteSlice").Call(e, p.value()), s.encode, one(call("Pad")))
	case shape.Map:
		write := "WriteMap"
		if slices.Contains([]shape.Kind{shape.Int, shape.Uint, shape.String}, sh.Key.Kind) {
			write = "WriteSortedMap"
		}
		return s.eachEntry(sh, p, false, s.codec(write).Call(e, p.value()), s.mapKey("e", s.encode), s.encode,
			one(call("Pad")))
	case shape.Struct:
		return eachField(sh, p, s.encode)
	}
	method, kind := scalar(sh)
	return one(call(method, s.convert(sh, kind, p.value())))
}
