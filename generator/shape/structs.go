package shape

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/cachegen/cachegen/generator/gotypes"
)

func (b *builder) classifyStruct(s *Shape, t *types.Struct) {
	if isMessage(s.Type) {
		s.refuse(messageByValue)
		return
	}
	fields, hidden := b.visibleFields(s.Type, t)
	if hidden != nil {
		b.classifyOpaque(s, hidden)
		return
	}
	s.Kind = Struct
	if b.use == asTag && len(fields) == 2 && fields[1].Name() == "Valid" &&
		types.Identical(fields[1].Type(), types.Typ[types.Bool]) {
		s.Kind, fields = Nullable, fields[:1]
	}
	for _, field := range fields {
		s.Fields = append(s.Fields, Field{Name: field.Name(), Shape: b.shapeOf(field.Type())})
	}
}

// visibleFields lists the fields of t that hold data and can be selected on outer, which is t's type or one that embeds
// it. If there is one that cannot, it returns that instead.
func (b *builder) visibleFields(outer types.Type, t *types.Struct) (fields []*types.Var, hidden *types.Var) {
	for field := range t.Fields() {
		if field.Name() == "_" {
			continue
		}
		if selected, _, _ := types.LookupFieldOrMethod(outer, true, b.pkg, field.Name()); selected == field {
			fields = append(fields, field)
			continue
		}
		if holdsNothing(field.Type()) {
			continue
		}
		embedded, ok := field.Type().Underlying().(*types.Struct)
		if !ok || !field.Embedded() {
			return nil, field
		}
		promoted, inner := b.visibleFields(outer, embedded)
		if inner != nil {
			return nil, field
		}
		fields = append(fields, promoted...)
	}
	return fields, nil
}

// classifyOpaque handles a struct that the output package cannot take apart.
func (b *builder) classifyOpaque(s *Shape, hidden *types.Var) {
	for _, base := range b.bases(s, hidden.Pkg()) {
		if b.classifyAs(s, base) {
			s.Base = base
			return
		}
	}
	if named := s.Declared(); named == nil || !b.classifyAs(s, named) {
		s.refuse(hiddenFields)
		s.detail = hidden.Name()
	}
}

// bases lists the types of owner that s may have been declared over, as in `type Date time.Time`.
func (b *builder) bases(s *Shape, owner *types.Package) []*types.Named {
	if named := s.Declared(); named == nil || named.Obj().Pkg().Path() == owner.Path() {
		return nil
	}
	if isTime(s.Type) {
		// Export data leaves time.Time out unless something refers to it by name.
		return []*types.Named{types.NewNamed(types.NewTypeName(token.NoPos, owner, "Time", nil),
			s.Type.Underlying(), nil)}
	}
	var bases []*types.Named
	for _, name := range owner.Scope().Names() {
		object, _ := owner.Scope().Lookup(name).(*types.TypeName)
		if object == nil {
			continue
		}
		base, _ := object.Type().(*types.Named)
		if base != nil && base.TypeParams().Len() == 0 && canName(b.pkg, base) &&
			types.Identical(base.Underlying(), s.Type.Underlying()) {
			bases = append(bases, base)
		}
	}
	return bases
}

const decimalType = "github.com/shopspring/decimal.Decimal"

var knownKinds = map[string]Kind{"time.Time": Time, "math/big.Int": BigInt, "net/url.Userinfo": Userinfo}

// marshalers are in order of preference: text forms tend to drop detail.
var marshalers = [][2]string{{"MarshalBinary", "UnmarshalBinary"}, {"GobEncode", "GobDecode"},
	{"MarshalText", "UnmarshalText"}}

// exactPackages have marshalers that are known to lose nothing.
var exactPackages = []string{"math/big", "net/netip", "github.com/shopspring/decimal"}

var jsonMethods = [2]string{"MarshalJSON", "UnmarshalJSON"}

// classifyAs reports whether s can be handled as the declared type t.
func (b *builder) classifyAs(s *Shape, t *types.Named) bool {
	name := gotypes.QualifiedName(t)
	if kind, ok := knownKinds[name]; ok {
		s.Kind = kind
		return true
	}
	if name == decimalType && b.use == asKey {
		s.Kind = Decimal
		return true
	}
	candidates := marshalers
	// Text is easier to read. It is exact for netip, and for tags it is the underlying value.
	if b.use == asTag || b.use == asKey && t.Obj().Pkg().Path() == "net/netip" {
		candidates = slices.Clone(marshalers)
		slices.Reverse(candidates)
	}
	// Equal tags must have equal bytes, which JSON does not promise.
	if b.use != asTag && !b.yieldsToCodecs {
		candidates = append(slices.Clip(candidates), jsonMethods)
	}
	// Keys ask for both methods too: a marshaler without an inverse may redact or round.
	for _, pair := range candidates {
		if hasOwnMethod(t, pair[0], marshalSignature) && hasOwnMethod(t, pair[1], unmarshalSignature) {
			s.Kind, s.Marshal, s.Unmarshal = Marshaler, pair[0], pair[1]
			s.Checked = b.use != asTag && !slices.Contains(exactPackages, t.Obj().Pkg().Path())
			s.immutable = isImmutable(t)
			// A float would make -0 equal to the zero value. In a tag, a zero is a value like any other.
			s.SkipZero = types.Comparable(t) && !holds(t, isFloat) && b.use != asTag
			return true
		}
	}
	return false
}
