package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/load"
	"github.com/cachegen/cachegen/generator/shape"
)

// codecs checks the codec directives of the package, which come first and win,
// and of the packages that its wrappers take directives from.
func (c *checker) codecs(sources []*load.Package) []shape.Codec {
	var codecs []shape.Codec
	var positions []token.Pos
	for _, source := range sources {
		for _, file := range source.Files {
			for _, d := range file.Directives.Codecs {
				before := len(c.problems.Items)
				codec, ok := c.checkCodec(site{source, file}, d)
				if source != c.pkg {
					// It may be private to its package. If it is needed here, the type is refused.
					c.problems.Items = c.problems.Items[:before]
				}
				if !ok {
					continue
				}
				i := slices.IndexFunc(codecs, func(other shape.Codec) bool { return types.Identical(other.Type, codec.Type) })
				if i < 0 {
					codecs, positions = append(codecs, codec), append(positions, d.Pos)
				} else if source == c.pkg {
					c.errorf(d.Pos, "%s already has a codec, at %s; keep one", d.Args[0].Text, c.where(positions[i]))
				}
			}
		}
	}
	return codecs
}

func (c *checker) checkCodec(at site, d *directive.Directive) (shape.Codec, bool) {
	x := c.globalEnv(at).parse(d.Args[0])
	if x == nil || !x.check(x.root) {
		return shape.Codec{}, false
	}
	if !x.info.Types[x.root].IsType() {
		c.errorf(d.Args[0].Pos, "%s is not a type; write //cache:codec Type Encode Decode", d.Args[0].Text)
		return shape.Codec{}, false
	}
	t, bytes := x.info.TypeOf(x.root), types.NewSlice(types.Universe.Lookup("byte").Type())
	codec := shape.Codec{
		Type:   t,
		Encode: c.codecFunc(at, d.Args[1], funcType(t, bytes, errorType)),
		Decode: c.codecFunc(at, d.Args[2], funcType(bytes, t, errorType)),
	}
	return codec, codec.Encode.Func != nil && codec.Decode.Func != nil
}

func (c *checker) codecFunc(at site, word directive.Word, want types.Type) shape.Func {
	x := c.globalEnv(at).parse(word)
	if x == nil || x.valueOfType(want, "codec") == nil {
		return shape.Func{}
	}
	name := x.root
	switch instance := name.(type) {
	case *ast.IndexExpr:
		name = instance.X
	case *ast.IndexListExpr:
		name = instance.X
	}
	id, _ := name.(*ast.Ident)
	if qualified, ok := name.(*ast.SelectorExpr); ok {
		id = qualified.Sel
	}
	fn, ok := x.info.Uses[id].(*types.Func)
	if !ok || fn.Signature().Recv() != nil {
		c.errorf(word.Pos, "%s is not a package-level function; declare a %s", word.Text, c.typeName(want))
		return shape.Func{}
	}
	return shape.Func{Func: fn, TypeArgs: slices.Collect(x.info.Instances[id].TypeArgs.Types())}
}
