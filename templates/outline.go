package templates

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

// This file writes what the audit in tests needs: see cached.Outline.

// outline declares the wrapper's cached.Outliner. It is a type of its own, so that the wrapper gains
// no method and the linker can drop it.
func (w *wrapper) outline() []jen.Code {
	s := w.newScope(nil)
	next, binding := s.local("next"), s.local("binding")
	var methods fields
	for _, m := range w.model.Methods {
		methods = append(methods, w.outlineOf(m))
	}
	var outline fields
	outline.set("Name", jen.Lit(w.model.Label))
	outline.set("Wrapper", jen.Op("&").Id(w.model.Type).Values(
		jen.Id(w.nextField).Op(":").Id(next).Assert(w.iface()), jen.Id(w.bindingField).Op(":").Id(binding)))
	outline.set("Methods", methods.literal(jen.Index().Add(w.cached("Method"))))
	return []jen.Code{
		doc(w.outliner, "describes the wrapper to runtimetest.Audit.").Type().Id(w.outliner).Struct(),
		jen.Func().Params(jen.Id(w.outliner)).Id("Outline").
			Params(jen.Id(next).Add(w.emptyInterface()), jen.Id(binding).Add(w.cached("Binding"))).
			Add(w.cached("Outline")).Block(jen.Return(outline.literal(w.cached("Outline")))),
	}
}

func (w *wrapper) outlineOf(m *model.Method) jen.Code {
	var row fields
	list := func(field string, names ...string) {
		text := strings.Join(names, " ")
		row.setIf(text != "", field, text)
	}
	list("Name", m.Name)
	list("Params", model.ParamNames(m.Params)...)
	owner := m
	if m.Batch != nil {
		owner = m.Batch.Owner
		list("IDs", m.Params[m.Batch.IDs].Name)
	}
	if r := w.reads[owner]; r != nil {
		row.set("Read", jen.Id(r.variable))
		row.set("Func", jen.Parens(jen.Op("*").Id(w.model.Type)).Dot(m.Name))
	}
	named, cascades := reachOf(m.Tables)
	list("Verb", verbOf(m))
	list("Tables", named...)
	list("Cascades", cascades...)
	return jen.Values(row...)
}

func verbOf(m *model.Method) string {
	switch {
	case m.Write == nil:
		return ""
	case m.Tables != nil && len(m.Tables.Changes) > 0:
		return string(m.Tables.Changes[0].Op)
	case m.Write.Tx != nil:
		return "tx"
	}
	return "evict"
}

// reachOf returns the tables that a method names, and the nearest that only its cascades reach.
func reachOf(t *model.Tables) (named, cascades []string) {
	if t == nil {
		return nil, nil
	}
	add := func(list *[]string, table string) {
		if !slices.Contains(named, table) && !slices.Contains(cascades, table) {
			*list = append(*list, table)
		}
	}
	for _, o := range t.Occurrences {
		add(&named, o.Table)
	}
	for _, change := range t.Changes {
		add(&named, change.Table)
	}
	for _, step := range t.Database.Schema.Steps(t.Statement) {
		add(&cascades, step.Table)
	}
	// The audit uses these only in its hints. Listing all of a long chain would make the output quadratic.
	const nearest = 16
	return named, cascades[:min(len(cascades), nearest)]
}

// auditValues is the Values of a cached.Write.
func (m *method) auditValues(write *model.Method, results []string) jen.Code {
	values := ids(m.args...)
	for _, result := range results {
		values = append(values, addressOf(result))
	}
	if len(values) == 0 || write.Write.Tx != nil || write.BatchResults != nil {
		return nil
	}
	return jen.Index().Add(m.emptyInterface()).Values(values...)
}

// auditPass starts a method that goes straight to the origin.
func (m *method) auditPass(name string) jen.Code {
	ctx := m.ownContext()
	if m.signature.ContextAt >= 0 {
		ctx = jen.Id(m.ctx)
	}
	args := append([]jen.Code{ctx, jen.Lit(m.model.Label + "." + name)}, ids(m.args...)...)
	return jen.If(m.binding().Dot("Audited").Call()).
		Block(jen.Defer().Add(m.binding()).Dot("Pass").Call(args...).Call())
}
