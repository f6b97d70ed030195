package templates

import (
	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

// evictMethod writes Evict<Getter>, which takes the getter's arguments.
func (w *wrapper) evictMethod(m *model.Method) jen.Code {
	s := w.newMethod(model.Signature{Params: m.Params, Variadic: m.Variadic, ReturnsErr: true})
	targets := s.local("targets")
	evict := func(r *read, args []string) jen.Code {
		return jen.Id(r.variable).Dot("Evict").Call(jen.Id(targets), r.callPointer(args))
	}
	comment := doc(m.Evictor, "evicts what", m.Name,
		"has cached for these arguments, after a write that happened elsewhere.")
	if m.Batch == nil {
		return s.declareEviction(comment, m.Evictor, targets, evict(w.reads[m], s.args))
	}
	id := s.local("id")
	loop := jen.For(jen.List(ids("_", id)...).Op(":=").Range().Id(s.args[m.Batch.IDs])).
		Block(evict(w.reads[m.Batch.Owner], s.entryArgs(m.Batch, id)))
	return s.declareEviction(comment, m.Evictor, targets, loop)
}

// evictTagMethod writes EvictTag<Name>.
func (w *wrapper) evictTagMethod(tag *model.TagEviction) jen.Code {
	s := w.newMethod(model.Signature{Params: tag.Params, ReturnsErr: true})
	targets := s.local("targets")
	var parts []model.Part
	for i, shape := range tag.Shapes {
		argument := model.Code{{Kind: model.Argument, Index: i}}
		parts = append(parts, model.Part{Expr: &model.Expr{Code: argument}, Shape: shape})
	}
	comment := doc(tag.Method, "evicts every entry with this", tag.Tag, "tag, after a write that happened elsewhere.")
	return s.declareEviction(comment, tag.Method, targets, s.writeNamed(startTag(targets, tag.Tag), parts)...)
}

func (m *method) declareEviction(comment *jen.Statement, name, targets string, body ...jen.Code) jen.Code {
	spec := m.writeSpec(name)
	spec.set("Targets", m.targetsFunc(targets, body...))
	return m.declare(comment, name, true,
		jen.Return(m.binding().Dot("Evict").Call(jen.Id(m.ctx), spec.literal(m.cached("Write")))))
}
