package templates

import (
	"go/types"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

func (w *wrapper) batchMethod(m *model.Method) jen.Code {
	batch, r, s := m.Batch, w.reads[m.Batch.Owner], w.newMethod(m.Signature)
	id, spec, load, ids := s.local("id"), s.local("batch"), s.local("load"), s.args[batch.IDs]
	row := r.Types[0]

	var fields fields
	fields.set("Name", jen.Lit(w.model.Label+"."+m.Name))
	fields.set("Read", jen.Id(r.variable))
	fields.set("Args", oneLine(jen.Func().Params(jen.Id(id).Add(w.Type(batch.ID))).Add(r.argsType()), jen.Return(r.pack(s.entryArgs(batch, id)))))
	var body []jen.Code
	if r.BatchIf != nil {
		bypass := jen.Id(s.ctx).Op("=").Add(w.Qual(runtimePath, "runtime", "Bypass")).Call(jen.Id(s.ctx))
		body = append(body, jen.If(jen.Op("!").Parens(jen.Id(s.conjunction(r.BatchIf)))).Block(bypass))
	}
	body = append(body, jen.Id(spec).Op(":=").Add(fields.literal(w.cached("Batch").Types(r.argsType(), r.resultType(), w.Type(batch.ID)))))
	kind, rows := "Map", types.Type(types.NewMap(batch.ID, row))
	args := []jen.Code{jen.Id(s.ctx), s.originPointer(), jen.Id(spec), jen.Id(ids)}
	if batch.By != nil {
		by := s.local("by")
		kind, rows = "Slice", types.NewSlice(row)
		body, args = append(body, jen.Id(by).Op(":=").Add(s.by(batch, row))), append(args, jen.Id(by))
	}

	loaded := []jen.Code{forward(s.origin().Dot("Next"), m, s.ctx, s.args)}
	if !m.ReturnsErr {
		loaded = append(loaded, jen.Nil())
	}
	call := w.cached(kind).Call(append(args, jen.Id(load))...)
	if !types.Identical(row, batch.Elem) {
		in, out := "Values", "Pointers"
		if types.Identical(row, types.NewPointer(batch.Elem)) {
			in, out = out, in
		}
		loaded, call = []jen.Code{w.cached(kind + in).Call(loaded...)}, w.cached(kind+out).Call(call)
	}
	s.uses[model.Context] = m.ContextAt >= 0
	body = append(body, jen.Id(load).Op(":=").Func().
		Params(s.named(model.Context, s.ctx).Add(w.context("Context")), jen.Id(ids).Index().Add(w.Type(batch.ID))).
		Params(w.Type(rows), jen.Error()).Block(jen.Return(loaded...)))
	return s.declare(describeBatch(m), m.Name, true, append(body, s.returnCall(call)...)...)
}

// entryArgs returns the arguments of the entry for one id.
func (m *method) entryArgs(batch *model.Batch, id string) []string {
	args := make([]string, len(batch.Args))
	for i, from := range batch.Args {
		if from == batch.IDs {
			args[i] = id
		} else if from >= 0 {
			args[i] = m.args[from]
		}
	}
	return args
}

// by writes the function from a row to its id. The expression is over the
// batch's element, which may be a pointer where the getter's row is not, or the
// reverse.
func (m *method) by(batch *model.Batch, row types.Type) jen.Code {
	name, code := m.ret, batch.By.Code
	defer func() { m.ret = name }()
	selects := len(code) == 2 && code[0].Kind == model.Result && strings.HasPrefix(code[1].Text, ".")
	switch {
	case selects || types.Identical(row, batch.Elem):
	case types.Identical(row, types.NewPointer(batch.Elem)):
		m.ret = "(*" + name + ")"
	default:
		m.ret = "(&" + name + ")"
	}
	return oneLine(jen.Func().Params(jen.Id(name).Add(m.Type(row))).Add(m.Type(batch.ID)), jen.Return(m.expr(batch.By)))
}
