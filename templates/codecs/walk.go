package codecs

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/shape"
)

// This file has the loops that encoding, decoding, copying and keys share.

// An emitter returns the statements that handle the variable at a place.
type emitter func(*shape.Shape, place) []jen.Code

func eachField(sh *shape.Shape, p place, emit emitter) []jen.Code {
	var statements []jen.Code
	for _, field := range sh.Fields {
		statements = append(statements, emit(field.Shape, p.field(field.Name))...)
	}
	return statements
}

// eachElement ranges over the indexes that source gives. For elements without content the body is ifEmpty.
func (s *Set) eachElement(sh *shape.Shape, p place, source jen.Code, emit emitter, ifEmpty []jen.Code) []jen.Code {
	if isEmpty(sh.Elem) {
		if ifEmpty == nil {
			return nil
		}
		return forRange("", "", source, ifEmpty)
	}
	i := s.variable("i", p, false).text
	return forRange(i, "", source, emit(sh.Elem, p.index(i)))
}

// eachPointee ranges over the pointers that source gives.
func (s *Set) eachPointee(sh *shape.Shape, p place, source jen.Code, emit emitter) []jen.Code {
	pointer := s.variable("p", p, false)
	return forRange("", pointer.text, source, when(isNotNil(pointer), emit(sh.Elem.Elem, pointer.pointee(sh.Elem))))
}

// eachEntry ranges over the keys and elements that source gives, or over pointers to them.
func (s *Set) eachEntry(
	sh *shape.Shape, p place, indirect bool, source jen.Code, emitKey, emit emitter, ifEmpty []jen.Code,
) []jen.Code {
	key, elem := s.variable("key", p, indirect), s.variable("elem", p, indirect)
	body := append(emitKey(sh.Key, key), emit(sh.Elem, elem)...)
	if len(body) == 0 {
		body = ifEmpty
	}
	return forRange(unlessEmpty(sh.Key, key), unlessEmpty(sh.Elem, elem), source, body)
}

// mapKey tells the encoder or decoder when it is in a key with a time, which must
// then compare equal with ==.
func (s *Set) mapKey(state string, emit emitter) emitter {
	return func(sh *shape.Shape, p place) []jen.Code {
		if !sh.HoldsTime() {
			return emit(sh, p)
		}
		mark := func(inKey bool) []jen.Code { return one(s.local(state).Dot("MapKey").Call(jen.Lit(inKey))) }
		return slices.Concat(mark(true), emit(sh, p), mark(false))
	}
}
