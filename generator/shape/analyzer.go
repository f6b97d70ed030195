package shape

import (
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/cachegen/cachegen/generator/gotypes"
)

// use is what a type is needed for.
type use int

const (
	asValue use = iota
	asCopy
	asKey
	asTag
)

func (u use) inKey() bool { return u == asKey || u == asTag }

// Analyzer finds the shapes of types for one output package. Identical types give the same *Shape.
type Analyzer struct {
	values, keys, tags *builder
}

// NewAnalyzer returns an Analyzer for code that is generated into pkg.
func NewAnalyzer(pkg *types.Package, codecs []Codec) *Analyzer {
	inKey := func(u use) *builder {
		return &builder{pkg: pkg, use: u, codecs: codecs,
			withoutCodecs: &builder{pkg: pkg, use: u, yieldsToCodecs: true}}
	}
	return &Analyzer{values: &builder{pkg: pkg, codecs: codecs}, keys: inKey(asKey), tags: inKey(asTag)}
}

// Value returns the shape of a result, which is encoded and decoded.
func (a *Analyzer) Value(t types.Type) (*Shape, *Refusal) { return a.values.root(t, asValue) }

// Copy returns the shape of an argument that is copied, for a load that outlives the call.
func (a *Analyzer) Copy(t types.Type) (*Shape, *Refusal) { return a.values.root(t, asCopy) }

// Key returns the shape of one part of an entry's key.
func (a *Analyzer) Key(t types.Type) (*Shape, *Refusal) { return a.keys.root(t, asKey) }

// Tag returns the shape of an argument of a tag or lock. It is written by underlying value: integers of any type alike,
// pointers and structs such as sql.NullInt64 as what they hold, times without their zone.
//
// When the argument itself is a nil pointer, the caller guards it and drops the tag. Unguarded, it
// is written as Key.Nil.
func (a *Analyzer) Tag(t types.Type) (*Shape, *Refusal) { return a.tags.root(t, asTag) }

// A builder makes the shapes for one use. A type that it cannot handle becomes a refused node in the graph, so that
// every type that leads there can be refused with its own path.
type builder struct {
	pkg           *types.Package
	use           use
	codecs        []Codec
	withoutCodecs *builder // a key uses a codec only for a type that this one refuses
	// yieldsToCodecs refuses locations and JSON marshalers, so that a codec wins over them even in keys.
	yieldsToCodecs bool
	expansion      expansion

	// One type can be nameable through an alias in one place and not in another.
	nameable, unnameable typeutil.Map
	fresh                []*Shape // declared types not yet checked for recursion
}

func (b *builder) root(t types.Type, u use) (*Shape, *Refusal) {
	if huge := b.tooLarge(t); huge != nil {
		return nil, b.refusal(gotypes.String(b.pkg, huge), &Shape{Type: huge}, tooLarge, u)
	}
	s := b.shapeOf(types.Default(t))
	b.markRecursion()
	if refusal := b.firstRefusal(s, u); refusal != nil {
		return nil, refusal
	}
	if !s.Nameable && (!u.inKey() || s.Basic() == nil) {
		return nil, b.refusal(b.rootName(s), s, unnameable, u)
	}
	return s, nil
}

func (b *builder) shapeOf(t types.Type) *Shape {
	if s := b.nameable.At(t); s != nil {
		return s.(*Shape)
	}
	s := &Shape{Type: t, Nameable: canName(b.pkg, t), ForTag: b.use == asTag}
	if !s.Nameable {
		s.Type = types.Unalias(t)
		s.Nameable = canName(b.pkg, s.Type)
	}
	if s.Nameable {
		b.nameable.Set(t, s)
	} else if known := b.unnameable.At(t); known != nil {
		return known.(*Shape)
	} else {
		b.unnameable.Set(t, s)
	}
	if s.Declared() != nil {
		b.fresh = append(b.fresh, s)
	}
	b.classify(s)
	return s
}

func (b *builder) classify(s *Shape) {
	if codec := b.codecFor(s.Type); codec != nil {
		s.Kind, s.Codec, s.immutable = Custom, codec, isImmutable(s.Type)
		_, isPointer := s.Type.Underlying().(*types.Pointer)
		s.SkipZero = isPointer || types.IsInterface(s.Type)
		return
	}
	if b.use.inKey() && isTransaction(s.Type) {
		s.refuse(handle)
		return
	}
	if _, ok := types.Unalias(s.Type).(*types.TypeParam); ok {
		s.refuse(unsupported)
		return
	}
	switch t := s.Type.Underlying().(type) {
	case *types.Basic:
		classifyBasic(s, t)
	case *types.Pointer:
		plain := s.Declared() == nil && b.codecFor(t.Elem()) == nil
		switch {
		case plain && isMessage(t.Elem()):
			s.Kind = Message
		case plain && gotypes.QualifiedName(t.Elem()) == "time.Location" && !b.yieldsToCodecs:
			s.Kind = Location
		default:
			s.Kind, s.Elem = Pointer, b.shapeOf(t.Elem())
		}
	case *types.Slice:
		if isByte(t.Elem()) {
			s.Kind = Bytes
		} else {
			s.Kind, s.Elem = Slice, b.shapeOf(t.Elem())
		}
	case *types.Array:
		s.Len = t.Len()
		switch {
		case s.Len == 0:
			s.Kind = Struct
		case isByte(t.Elem()):
			s.Kind = ByteArray
		default:
			s.Kind, s.Elem = Array, b.shapeOf(t.Elem())
		}
	case *types.Map:
		if !b.use.inKey() && comparesByAddress(t.Key()) {
			s.refuse(pointerKeys)
		} else {
			s.Kind, s.Key, s.Elem = Map, b.shapeOf(t.Key()), b.shapeOf(t.Elem())
		}
	case *types.Struct:
		b.classifyStruct(s, t)
	case *types.Interface:
		if t.Empty() {
			s.Kind = Any
		} else {
			s.refuse(methodInterface)
		}
	case *types.Signature:
		s.refuse(function)
	case *types.Chan:
		s.refuse(channel)
	default:
		s.refuse(unsupported)
	}
}

func (s *Shape) refuse(p problem) { s.Kind, s.problem = refused, p }

func isByte(t types.Type) bool { return types.Identical(t, types.Typ[types.Byte]) }

func classifyBasic(s *Shape, t *types.Basic) {
	switch info := t.Info(); {
	case info&types.IsBoolean != 0:
		s.Kind = Bool
	case info&types.IsUnsigned != 0:
		s.Kind = Uint
	case info&types.IsInteger != 0:
		s.Kind = Int
	case info&types.IsFloat != 0:
		s.Kind = Float
	case info&types.IsComplex != 0:
		s.Kind = Complex
	case info&types.IsString != 0:
		s.Kind = String
	default:
		s.refuse(unsupported)
	}
}

func (b *builder) codecFor(t types.Type) *Codec {
	for i := range b.codecs {
		if !types.Identical(b.codecs[i].Type, t) {
			continue
		}
		if b.use.inKey() {
			if _, refusal := b.withoutCodecs.root(t, b.use); refusal == nil {
				return nil
			}
		}
		return &b.codecs[i]
	}
	return nil
}

// markRecursion finds the new types that contain themselves. Code for a cycle needs a function, and so a type that
// can be named.
func (b *builder) markRecursion() {
	anywhere := func(*Shape) bool { return true }
	inline := func(s *Shape) bool { return !s.Nameable || s.Declared() == nil }
	for _, s := range b.fresh {
		if s.Nameable {
			s.Recursive = s.reaches(s, anywhere, map[*Shape]bool{})
		} else if s.reaches(s, inline, map[*Shape]bool{}) {
			s.refuse(unnameableCycle)
		}
	}
	b.fresh = nil
}
