package templates

import (
	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

func (s *scope) bloomOptions(bloom *model.Bloom) jen.Code {
	var options fields
	options.set("Size", jen.Lit(bloom.Size))
	options.set("FPP", jen.Lit(bloom.FPP))
	options.set("Period", s.duration(bloom.Rebuild))
	return jen.Op("&").Add(s.optional("bloom", "Filter")).Values(options...)
}

// list writes the method that gives the filter a call for each row.
func (s *spec) list() {
	defer s.block()()
	bloom := s.read.Bloom
	param, next := s.origin()
	add, key, err := s.local("add"), s.local("key"), s.local("err")
	args := make([]string, len(s.read.Params))
	args[bloom.Param] = key
	// One call serves all the rows, which may be millions.
	addKey := []jen.Code{
		jen.Op("*").Id(s.receiver).Op("=").Add(s.read.newCall(args)),
		jen.Id(add).Call(jen.Id(s.receiver)),
	}
	fail := jen.If(jen.Id(err).Op("!=").Nil()).Block(jen.Return(jen.Id(err)))

	var body []jen.Code
	keys := forward(next, bloom.List, s.ctx, nil)
	if bloom.List.ReturnsErr {
		name := s.local("keys")
		body = append(body, jen.List(ids(name, err)...).Op(":=").Add(keys), fail)
		keys = jen.Id(name)
	}
	loop := jen.For(jen.List(ids("_", key)...).Op(":=").Range().Add(keys)).Block(addKey...)
	if bloom.Iterates {
		loop = jen.For(jen.List(ids(key, err)...).Op(":=").Range().Add(keys)).
			Block(append([]jen.Code{fail}, addKey...)...)
	}
	s.uses[model.Context] = bloom.List.ContextAt >= 0
	params := []jen.Code{param, jen.Id(add).Func().Params(s.cached("Call"))}
	s.addWithContext("List", params, jen.Error(), append(body, loop, jen.Return(jen.Nil()))...)
}

func (w *wrapper) rebuildBloomMethod(m *model.Method) jen.Code {
	bloom, r, s := m.Read.Bloom, w.reads[m], w.newMethod(model.Signature{ReturnsErr: true})
	comment := doc(bloom.Rebuilder, "builds the Bloom filter of", m.Name, "from", bloom.List.Name,
		"now, for rows that were added elsewhere.")
	rebuild := w.optional("bloom", "Rebuild").
		Call(jen.Id(s.ctx), jen.Id(r.variable), s.bindingPointer(), r.callPointer(nil))
	return s.declare(comment, bloom.Rebuilder, true, jen.Return(rebuild))
}
