package codecs

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/shape"
)

// WriteKey returns one statement that evaluates key, a *codec.Key, once and writes value to it as one part.
// sh is a Key or Tag shape.
func (s *Set) WriteKey(key, value jen.Code, sh *shape.Shape) jen.Code {
	if call := s.keyCall(sh, value); call != nil {
		return jen.Add(key).Add(call)
	}
	return s.keyWriter(sh).Call(key, value)
}

// keyCall returns the call of the Key method that takes value as it is, or nil if there is none.
func (s *Set) keyCall(sh *shape.Shape, value jen.Code) jen.Code {
	call := func(method string, to types.BasicKind) jen.Code {
		return jen.Dot(method).Call(s.convert(sh, to, value))
	}
	switch sh.Kind {
	case shape.Bool, shape.Int, shape.Uint, shape.String:
		return call(scalar(sh))
	case shape.Float:
		return call("Float", types.Float64)
	case shape.Complex:
		return call("Complex", types.Complex128)
	case shape.Bytes:
		return jen.Dot("Blob").Call(value)
	case shape.Location:
		return jen.Dot("Location").Call(value)
	case shape.Time:
		if sh.ForTag {
			return call("Instant", types.Invalid)
		}
		return call("Time", types.Invalid)
	case shape.Any:
		if sh.ForTag {
			return jen.Dot("AnyValue").Call(value)
		}
		return jen.Dot("Any").Call(value)
	}
	return nil
}

// keyWriter returns a func(*codec.Key, T). It takes a value, since a key= expression need not be addressable.
func (s *Set) keyWriter(sh *shape.Shape) *jen.Statement {
	verb := "key"
	if sh.ForTag {
		verb = "tag"
	}
	return s.declare(verb, sh, func() jen.Code {
		v := place{text: s.names.Local("v")}
		return jen.Params(s.local("k").Op("*").Add(s.codec("Key")), v.value().Add(s.names.Type(sh.Type))).
			Block(s.guardDepth("k", sh, s.keyInline(sh, v))...)
	})
}

func (s *Set) key(sh *shape.Shape, p place) []jen.Code {
	if hasHelper(sh) && !isEmpty(sh) {
		return one(s.keyWriter(sh).Call(s.local("k"), p.value()))
	}
	return s.keyInline(sh, p)
}

func (s *Set) keyInline(sh *shape.Shape, p place) []jen.Code {
	k := s.local("k")
	call := func(method string, arguments ...jen.Code) jen.Code {
		return s.local("k").Dot(method).Call(arguments...)
	}
	group := func(parts ...jen.Code) []jen.Code { return slices.Concat(one(call("Open")), parts, one(call("Close"))) }
	unlessZero := func(write jen.Code) []jen.Code {
		if sh.SkipZero {
			return when(call("Present", s.isNotZero(p)), one(write))
		}
		return one(write)
	}
	if isEmpty(sh) {
		return group()
	}
	switch sh.Kind {
	case shape.ByteArray:
		return one(call("Raw", p.content()))
	case shape.BigInt:
		return one(call("BigInt", s.asBase(sh, p)))
	case shape.Userinfo:
		return one(call("Userinfo", s.asBase(sh, p)))
	case shape.Decimal:
		return group(call("BigInt", s.method(sh, p, "Coefficient").Call()),
			call("Int", jen.Int64().Call(s.method(sh, p, "Exponent").Call())))
	case shape.Marshaler:
		return unlessZero(call("Marshaled", s.marshaler(sh, p)))
	case shape.Custom:
		return unlessZero(s.codec("KeyWith").Call(k, p.value(), s.function(sh.Codec.Encode)))
	case shape.Message:
		return when(call("Present", isNotNil(p)),
			one(s.codec("KeyWith").Index(s.proto("Message")).Call(k, p.value(), s.marshalMessage())))
	case shape.Nullable:
		return when(call("Present", p.field("Valid").value()), eachField(sh, p, s.key))
	case shape.Pointer:
		pointee := s.key(sh.Elem, p.pointee(sh))
		if !sh.ForTag && canWriteNil(sh.Elem) {
			pointee = group(pointee...)
		}
		return when(call("Present", isNotNil(p)), pointee)
	case shape.Array:
		return group(s.eachElement(sh, p, p.value(), s.key, nil)...)
	case shape.Slice:
		list := call("List", jen.Len(p.value()), p.value().Op("==").Nil())
		return when(list, append(s.eachElement(sh, p, p.value(), s.key, group()), call("Close")))
	case shape.Map:
		return s.eachEntry(sh, p, false, s.codec("KeyMap").Call(k, p.value()), s.key, s.key, nil)
	case shape.Struct:
		return group(eachField(sh, p, s.key)...)
	}
	return one(k.Add(s.keyCall(sh, p.value())))
}

// canWriteNil reports whether a value of sh can be written as Key.Nil, so that a pointer to it must look different.
func canWriteNil(sh *shape.Shape) bool {
	nilable := []shape.Kind{shape.Bytes, shape.Slice, shape.Map, shape.Pointer, shape.Any, shape.Message,
		shape.Location}
	return sh.SkipZero || slices.Contains(nilable, sh.Kind)
}
