package shape

import (
	"go/types"

	"github.com/cachegen/cachegen/generator/gotypes"
)

// This file answers plain questions about Go types.

var (
	byteSlice          = types.NewSlice(types.Typ[types.Byte])
	marshalSignature   = types.NewSignatureType(nil, nil, nil, nil, gotypes.Tuple(byteSlice, gotypes.Error), false)
	unmarshalSignature = gotypes.Func(byteSlice, gotypes.Error)
)

// method finds an exported method of an addressable t, and says whether it comes from an embedded field.
func method(t types.Type, name string) (signature *types.Signature, promoted bool) {
	object, index, _ := types.LookupFieldOrMethod(t, true, nil, name)
	if function, ok := object.(*types.Func); ok {
		return function.Signature(), len(index) > 1
	}
	return nil, false
}

func hasMethods(t types.Type, names ...string) bool {
	for _, name := range names {
		if signature, _ := method(t, name); signature == nil {
			return false
		}
	}
	return true
}

// hasOwnMethod ignores a promoted method, which would see only the embedded field.
func hasOwnMethod(t types.Type, name string, want *types.Signature) bool {
	signature, promoted := method(t, name)
	return signature != nil && !promoted && types.Identical(signature, want)
}

const protoMessage = "google.golang.org/protobuf/reflect/protoreflect.Message"

func isMessage(t types.Type) bool {
	if _, ok := t.Underlying().(*types.Struct); !ok {
		return false
	}
	signature, promoted := method(t, "ProtoReflect")
	return signature != nil && !promoted && signature.Params().Len() == 0 && signature.Results().Len() == 1 &&
		gotypes.QualifiedName(signature.Results().At(0).Type()) == protoMessage
}

// isTime reports whether t is time.Time or declared over it.
func isTime(t types.Type) bool {
	fields, ok := t.Underlying().(*types.Struct)
	return ok && fields.NumFields() > 0 && fields.Field(0).Name() == "wall" && fields.Field(0).Pkg().Path() == "time"
}

// holds reports whether the memory of t itself, not counting what it points to, has a part that matches. Times and
// unique handles count as plain values.
func holds(t types.Type, match func(underlying types.Type) bool) bool {
	if isTime(t) || gotypes.QualifiedName(t) == "unique.Handle" {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return t.Len() > 0 && holds(t.Elem(), match)
	case *types.Struct:
		for field := range t.Fields() {
			if holds(field.Type(), match) {
				return true
			}
		}
		return false
	default:
		return match(t)
	}
}

// holdsNothing reports whether t is a marker such as noCopy or [0]func().
func holdsNothing(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return t.Len() == 0
	case *types.Struct:
		for field := range t.Fields() {
			if !holdsNothing(field.Type()) {
				return false
			}
		}
		return true
	}
	return false
}

func isFloat(t types.Type) bool {
	basic, ok := t.(*types.Basic)
	return ok && basic.Info()&(types.IsFloat|types.IsComplex) != 0
}

// isImmutable reports whether two copies of a t cannot affect each other.
func isImmutable(t types.Type) bool {
	return gotypes.QualifiedName(t) == decimalType || !holds(t, func(t types.Type) bool {
		basic, ok := t.(*types.Basic)
		return !ok || basic.Kind() == types.UnsafePointer
	})
}

func comparesByAddress(t types.Type) bool {
	return holds(t, func(t types.Type) bool {
		_, ok := t.(*types.Pointer)
		return ok
	})
}

func canName(pkg *types.Package, t types.Type) bool {
	bad, _ := gotypes.Unnameable(pkg, t)
	return bad == nil
}
