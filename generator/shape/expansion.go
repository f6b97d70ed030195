package shape

import (
	"go/types"

	"github.com/cachegen/cachegen/generator/gotypes"
)

// maxExpansion is the most parts that a type may have when it is written out.
// Twenty aliases that each double the last would take gigabytes to generate for.
const maxExpansion = 20_000

// An expansion remembers the written-out sizes of types. It goes by the address
// of a type, since even hashing such a type takes exponential time.
type expansion struct {
	sizes   map[types.Type]int
	pending []*types.Named // declared types that get code of their own
}

// tooLarge returns t, or a declared type inside it, if that is over maxExpansion.
func (b *builder) tooLarge(t types.Type) types.Type {
	b.expansion = expansion{sizes: map[types.Type]int{}}
	if b.expandedSize(t) > maxExpansion {
		return t
	}
	for i := 0; i < len(b.expansion.pending); i++ { // measuring one may add more
		if named := b.expansion.pending[i]; b.expandedSize(named) > maxExpansion {
			return named
		}
	}
	return nil
}

func (b *builder) expandedSize(t types.Type) int {
	t = types.Unalias(t)
	if size, known := b.expansion.sizes[t]; known {
		return size
	}
	b.expansion.sizes[t] = 1 // for a type that contains itself
	size := 1
	if named, ok := t.(*types.Named); ok {
		for argument := range named.TypeArgs().Types() {
			size = max(size, b.expandedSize(argument))
		}
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for field := range t.Fields() {
			if field.Embedded() || gotypes.Unreachable(b.pkg, field) == "" {
				size += b.expandedSize(field.Type())
			}
		}
	case *types.Array:
		size += b.expandedSize(t.Elem())
	case *types.Map:
		size += b.expandedSize(t.Key()) + b.referenceSize(t.Elem())
	case interface{ Elem() types.Type }:
		size += b.referenceSize(t.Elem())
	}
	size = min(size, maxExpansion+1)
	b.expansion.sizes[t] = size
	return size
}

// referenceSize is for a type behind a pointer, slice or map. A declared one is
// handled by a call, so it is measured apart. The kinds of tags are written out whole.
func (b *builder) referenceSize(t types.Type) int {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || b.use == asTag || !gotypes.Is[*types.Struct](named) || gotypes.Unreachable(b.pkg, named.Obj()) != "" {
		return b.expandedSize(t)
	}
	b.expansion.pending = append(b.expansion.pending, named)
	return 1
}
