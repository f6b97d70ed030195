package templates

import (
	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

func (s *spec) bloom(next string) jen.Code {
	r := s.read
	var bloom fields
	bloom.set("Size", jen.Lit(r.Bloom.Size))
	bloom.set("FPP", jen.Lit(r.Bloom.FPP))
	bloom.set("Rebuild", s.duration(r.Bloom.Rebuild))
	add := s.local("add")
	s.uses[model.Context] = r.Bloom.List.ContextAt >= 0
	bloom.set("List", s.cached("Lister").Call(jen.Func().Params(
		s.named(model.Context, s.ctx).Add(s.context("Context")),
		jen.Id(next).Add(s.iface()),
		jen.Id(add).Func().Params(r.argsType()),
	).Error().Block(s.listKeys(next, add)...)))
	return bloom.literal(jen.Op("&").Add(s.cached("Bloom")).Types(r.argsType()))
}

func (s *spec) listKeys(next, add string) []jen.Code {
	bloom := s.read.Bloom
	key, err := s.local("key"), s.Local("err")
	args := make([]string, len(s.read.Params))
	args[bloom.Param] = key
	addKey := jen.Id(add).Call(s.read.pack(args))
	fail := jen.If(jen.Id(err).Op("!=").Nil()).Block(jen.Return(jen.Id(err)))

	var body []jen.Code
	keys := forward(jen.Id(next), bloom.List, s.ctx, nil)
	if bloom.List.ReturnsErr {
		name := s.local("keys")
		body, keys = append(body, jen.List(ids(name, err)...).Op(":=").Add(keys), fail), jen.Id(name)
	}
	loop := jen.For(jen.List(ids("_", key)...).Op(":=").Range().Add(keys)).Block(addKey)
	if bloom.Iterates {
		loop = jen.For(jen.List(ids(key, err)...).Op(":=").Range().Add(keys)).Block(fail, addKey)
	}
	return append(body, loop, jen.Return(jen.Nil()))
}

func (w *wrapper) rebuildBloomMethod(m *model.Method) jen.Code {
	bloom, s := m.Read.Bloom, w.newMethod(model.Signature{ReturnsErr: true})
	comment := doc(bloom.Rebuilder, "builds the Bloom filter of", m.Name, "from", bloom.List.Name, "now, for rows that were added elsewhere.")
	return s.declare(comment, bloom.Rebuilder, true,
		jen.Return(jen.Id(w.reads[m].variable).Dot("RebuildBloom").Call(jen.Id(s.ctx), s.originPointer())))
}
