// Package shape decides how a Go type is stored, copied and written into a key, or why it cannot be.
// Its result is a graph of Shapes, from which templates/codecs emits code.
package shape

import (
	"go/types"
	"slices"
)

// Kind is how one type is handled.
type Kind int

// The kinds of Shape.
const (
	Bool Kind = iota + 1
	Int
	Uint
	Float
	Complex
	String
	Bytes     // a []byte
	ByteArray // a [Len]byte
	Array     // Len of Elem
	Slice     // of Elem
	Map       // from Key to Elem
	Pointer   // to Elem
	Struct    // of Fields; an array of length 0 is a Struct without any
	Any
	Time
	BigInt
	Location  // a *time.Location
	Userinfo  // url.Userinfo
	Marshaler // through the methods Marshal and Unmarshal
	Message   // a pointer to a protobuf message
	Custom    // through Codec
	Decimal   // in keys only: a shopspring decimal, as coefficient and exponent
	Nullable  // in tags only: a struct such as sql.NullInt64, which stands for Fields[0] or nil
	refused
)

// Shape is one type as the generated code sees it. The shapes of recursive types form cycles.
type Shape struct {
	Kind Kind
	Type types.Type

	Key, Elem *Shape
	Fields    []Field
	Len       int64

	// Base is the type to convert to first, for one declared like `type Date time.Time`. Otherwise it is nil.
	Base types.Type
	// Marshal and Unmarshal name a Marshaler's methods.
	Marshal, Unmarshal string
	// Checked says that the marshaler may lose detail, so each value is decoded again and compared.
	Checked bool
	// Codec is set for Custom.
	Codec *Codec
	// SkipZero says that the zero value of a Marshaler or Custom is stored as such, without calling anything.
	SkipZero bool

	// Nameable says that the output package can name Type.
	Nameable bool
	// Recursive marks the nameable declared types that can contain themselves. Every cycle has one.
	Recursive bool
	// ForTag says that this came from Analyzer.Tag.
	ForTag bool

	immutable bool    // of a Marshaler or Custom: copies may share its memory
	problem   problem // why it is refused
	detail    string  // the hidden field, for a problem that has one
}

// Field is one stored field of a struct. Name selects it, perhaps through an embedded struct that is itself hidden.
type Field struct {
	Name  string
	Shape *Shape
}

// Codec is a //cache:codec directive: Encode is a func(Type) ([]byte, error), Decode a func([]byte) (Type, error).
type Codec struct {
	Type           types.Type
	Encode, Decode Func
}

// Func is a package-level function, with type arguments if it is generic.
type Func struct {
	*types.Func
	TypeArgs []types.Type
}

// HoldsTime reports whether a value of s, as the key of a map, may have a time in it.
func (s *Shape) HoldsTime() bool {
	return s.Kind == Time || s.Kind == Any ||
		slices.ContainsFunc(s.parts(), func(part Field) bool { return part.Shape.HoldsTime() })
}

// HoldsStrings reports whether a copy of a value of s may share a string with the original.
func (s *Shape) HoldsStrings() bool {
	seen := map[*Shape]bool{}
	var visit func(part Field) bool
	visit = func(part Field) bool {
		if seen[part.Shape] {
			return false
		}
		seen[part.Shape] = true
		return slices.Contains([]Kind{String, Any, Userinfo, Marshaler, Message, Custom}, part.Shape.Kind) ||
			slices.ContainsFunc(part.Shape.parts(), visit)
	}
	return visit(Field{Shape: s})
}

// Declared returns the declared type behind any alias, or nil for a type literal or a predeclared type.
func (s *Shape) Declared() *types.Named {
	named, _ := types.Unalias(s.Type).(*types.Named)
	return named
}

// Basic returns the underlying type of a boolean, number or string.
func (s *Shape) Basic() *types.Basic {
	basic, _ := s.Type.Underlying().(*types.Basic)
	return basic
}

// Flat reports whether assignment is a deep copy.
func (s *Shape) Flat() bool {
	switch s.Kind {
	case Bytes, Slice, Map, Pointer, Any, BigInt, Message:
		return false
	case Marshaler, Custom:
		return s.immutable
	case Array:
		return s.Elem.Flat()
	}
	for _, field := range s.Fields {
		if !field.Shape.Flat() {
			return false
		}
	}
	return true
}

// MinSize returns the fewest bytes that a value is stored in, not counting what its pointers, slices and maps lead to.
// It is 0 only for a type with a single value.
func (s *Shape) MinSize() int64 {
	switch s.Kind {
	case Float, Complex:
		return floatSizes[s.Basic().Kind()]
	case ByteArray:
		return s.Len
	case Array:
		return s.Len * s.Elem.MinSize()
	case Struct:
		var size int64
		for _, field := range s.Fields {
			size += field.Shape.MinSize()
		}
		return size
	}
	return 1
}

var floatSizes = map[types.BasicKind]int64{types.Float32: 4, types.Float64: 8, types.Complex64: 8, types.Complex128: 16}

// Unbounded reports whether values can nest to any depth, outside of map keys.
func (s *Shape) Unbounded() bool {
	seen := map[*Shape]bool{}
	var visit func(*Shape) bool
	visit = func(s *Shape) bool {
		if s == nil || seen[s] {
			return false
		}
		seen[s] = true
		for _, field := range s.Fields {
			if visit(field.Shape) {
				return true
			}
		}
		return s.Recursive || s.Kind == Any || visit(s.Elem)
	}
	return visit(s)
}

// parts lists the shapes directly inside s. Only a struct's have names.
func (s *Shape) parts() []Field {
	switch {
	case s.Key != nil:
		return []Field{{Shape: s.Key}, {Shape: s.Elem}}
	case s.Elem != nil:
		return []Field{{Shape: s.Elem}}
	}
	return s.Fields
}

// reaches reports whether target lies inside s, along a path of shapes that pass.
func (s *Shape) reaches(target *Shape, pass func(*Shape) bool, seen map[*Shape]bool) bool {
	for _, part := range s.parts() {
		inner := part.Shape
		if inner == target {
			return true
		}
		if !seen[inner] && pass(inner) {
			seen[inner] = true
			if inner.reaches(target, pass, seen) {
				return true
			}
		}
	}
	return false
}
