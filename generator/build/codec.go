package build

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/load"
	"github.com/cachegen/cachegen/generator/shape"
)

// codecs checks the codec directives of the package, which come first and win,
// and of the packages that its wrappers take directives from.
func (b *builder) codecs(sources []*load.Package) []shape.Codec {
	var codecs []shape.Codec
	var positions []token.Pos
	for _, source := range sources {
		for _, file := range source.Files {
			for _, d := range file.Directives.Codecs {
				before := len(b.problems.Items)
				codec, ok := b.buildCodec(load.Site{Package: source, File: file}, d)
				if source != b.pkg {
					// It may be private to its package. If it is needed here, the type is refused.
					b.problems.Items = b.problems.Items[:before]
				}
				if !ok {
					continue
				}
				i := slices.IndexFunc(codecs, func(other shape.Codec) bool {
					return types.Identical(other.Type, codec.Type)
				})
				if i < 0 {
					codecs, positions = append(codecs, codec), append(positions, d.Pos)
				} else if source == b.pkg {
					b.errorf(d.Pos, "%s already has a codec, at %s; keep one", d.Args[0].Text, b.where(positions[i]))
				}
			}
		}
	}
	return codecs
}

func (b *builder) buildCodec(at load.Site, d *directive.Directive) (shape.Codec, bool) {
	env := b.exprs.Env(at)
	t := env.Type(d.Args[0], "//cache:codec Type Encode Decode")
	if t == nil {
		return shape.Codec{}, false
	}
	bytes := types.NewSlice(types.Universe.Lookup("byte").Type())
	codec := shape.Codec{
		Type:   t,
		Encode: env.Func(d.Args[1], gotypes.Func(t, bytes, gotypes.Error), "codec"),
		Decode: env.Func(d.Args[2], gotypes.Func(bytes, t, gotypes.Error), "codec"),
	}
	return codec, codec.Encode.Func != nil && codec.Decode.Func != nil
}
