package templates

import (
	"go/types"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

func (w *wrapper) batchMethod(m *model.Method) jen.Code {
	batch, r, s := m.Batch, w.reads[m.Batch.Owner], w.newMethod(m.Signature)
	spec, load, row := s.local("batch"), s.local("load"), r.Types[0]
	var body []jen.Code
	if r.BatchIf != nil {
		bypass := jen.Id(s.ctx).Op("=").Add(w.Qual(runtimePath, "runtime", "Bypass")).Call(jen.Id(s.ctx))
		body = append(body, jen.If(jen.Op("!").Parens(jen.Id(s.conjunction(r.BatchIf)))).Block(bypass))
	}
	body = append(body, jen.Id(spec).Op(":=").Add(s.batchLiteral(m, r)))

	kind, rows := "Map", types.Type(types.NewMap(batch.ID, row))
	args := []jen.Code{jen.Id(s.ctx), s.bindingPointer(), jen.Id(spec), jen.Id(s.args[batch.IDs])}
	if batch.By != nil {
		by := s.local("by")
		kind, rows = "Slice", types.NewSlice(row)
		body = append(body, jen.Id(by).Op(":=").Add(s.by(batch, row)))
		args = append(args, jen.Id(by))
	}
	call := w.batches(kind).Call(append(args, jen.Id(load))...)
	convert := ""
	if !types.Identical(row, batch.Elem) {
		in, out := "Values", "Pointers"
		if types.Identical(row, types.NewPointer(batch.Elem)) {
			in, out = out, in
		}
		convert, call = kind+in, w.batches(kind+out).Call(call)
	}
	body = append(body, jen.Id(load).Op(":=").Add(s.batchLoad(m, r, rows, convert)))

	if m.ReturnsErr {
		body = append(body, jen.Return(call))
	} else { // without a scope, the only error would be the origin's
		body = append(body, jen.List(ids(s.ret, "_")...).Op(":=").Add(call), jen.Return(jen.Id(s.ret)))
	}
	return s.declare(describeBatch(m), m.Name, true, body...)
}

func (n *names) batches(name string) *jen.Statement { return n.optional("batches", name) }

// batchLiteral writes the batches.Batch.
func (m *method) batchLiteral(of *model.Method, r *read) jen.Code {
	defer m.block()()
	batch, call := of.Batch, m.local("call")
	id, row := m.Type(batch.ID), m.Type(r.Types[0])
	idField := r.argFields[slices.Index(batch.Args, batch.IDs)]
	parts := jen.Func().Params(pointerTo(call, jen.Id(r.callType))...).Params(jen.Op("*").Add(id), jen.Op("*").Add(row))

	var fields fields
	fields.set("Name", jen.Lit(m.model.Label+"."+of.Name))
	fields.set("Read", jen.Id(r.variable))
	if len(r.Params) > 1 {
		fields.set("Like", r.newCall(m.entryArgs(batch, "")))
	}
	fields.set("Parts", oneLine(parts, jen.Return(addressOf(call+"."+idField), addressOf(call+"."+r.resultFields[0]))))
	if of.Read == nil { // the getter's call may not hold all of the batch's handles
		fields.set("Handles", m.handlesAmong(of.Params, m.args))
	}
	fields.setIf(!of.ReturnsErr, "NoError", true)
	fields.setIf(sharesCallersMemory(of), "Foreground", true)
	return fields.literal(m.batches("Batch").Types(jen.Id(r.callType), id, row))
}

// sharesCallersMemory reports whether a batch has an argument that its getter lacks, and that
// the caller may reuse once the method has returned.
func sharesCallersMemory(m *model.Method) bool {
	for i, param := range m.Params {
		basic, isBasic := param.Type.Underlying().(*types.Basic)
		if !slices.Contains(m.Batch.Args, i) && (!isBasic || basic.Info()&types.IsString != 0) {
			return true
		}
	}
	return false
}

// batchLoad writes the function that asks the origin for some ids. It takes the other arguments
// from a call, which has clones of them in a refresh.
func (m *method) batchLoad(of *model.Method, r *read, rows types.Type, convert string) jen.Code {
	batch, like, args := of.Batch, "_", slices.Clone(m.args)
	for i, from := range batch.Args {
		if from >= 0 && from != batch.IDs {
			if like == "_" {
				like = m.local("like")
			}
			args[from] = like + "." + r.argFields[i]
		}
	}
	loaded := []jen.Code{forward(m.next(), of, m.ctx, args)}
	if !of.ReturnsErr {
		loaded = append(loaded, jen.Nil())
	}
	if convert != "" {
		loaded = []jen.Code{m.batches(convert).Call(loaded...)}
	}
	m.uses[model.Context] = of.ContextAt >= 0
	return jen.Func().Params(
		m.named(model.Context, m.ctx).Add(m.context("Context")),
		jen.Id(like).Op("*").Id(r.callType),
		jen.Id(args[batch.IDs]).Index().Add(m.Type(batch.ID)),
	).Params(m.Type(rows), jen.Error()).Block(jen.Return(loaded...))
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
