package templates

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

func (w *wrapper) writeMethod(m *model.Method) jen.Code {
	s := w.newMethod(m.Signature)
	var body []jen.Code
	var results []string
	for i, t := range m.Results {
		name := s.ret
		if i > 0 {
			name = s.local(model.ResultName(i))
			s.laterResults = append(s.laterResults, name)
		}
		body = append(body, jen.Var().Id(name).Add(w.Type(t)))
		results = append(results, name)
	}
	write, err := s.local("write"), s.local("err")
	spec := s.writeSpec(m.Name)
	spec.set("Locks", s.locks(m.Write.Locks))
	spec.set("Targets", s.targets(m.Write.Targets, m.Tables))
	spec.setIf(m.Write.Tx != nil, "Tx", true)
	spec.set("Handles", w.handlesAmong(m.Params, s.args))
	spec.set("Values", s.auditValues(m, results))
	body = append(body, jen.Id(write).Op(":=").Add(spec.literal(w.cached("Write"))))

	if m.BatchResults != nil {
		// The variable for the result is not needed.
		body = append(body[len(m.Results):], s.batchWrite(m, write)...)
		return s.declare(describeWrite(m), m.Name, true, body...)
	}
	call := s.binding().Dot("Write").Call(jen.Id(s.ctx), jen.Id(write), s.callOrigin(m, results, err))
	switch {
	case m.ReturnsErr && results == nil:
		body = append(body, jen.Return(call))
	case m.ReturnsErr:
		body = append(body, jen.Id(err).Op(":=").Add(call), jen.Return(ids(append(results, err)...)...))
	default: // without a scope or a lock, the only error is the origin's
		body = append(body, jen.Id("_").Op("=").Add(call))
		if results != nil {
			body = append(body, jen.Return(ids(results...)...))
		}
	}
	return s.declare(describeWrite(m), m.Name, true, body...)
}

// writeSpec starts a cached.Write.
func (m *method) writeSpec(name string) fields {
	var spec fields
	spec.set("Name", jen.Lit(m.model.Label+"."+name))
	spec.set("Scope", m.scopeFunc())
	return spec
}

// callOrigin writes the function that the runtime calls, which leaves the
// origin's results in variables.
func (m *method) callOrigin(origin *model.Method, results []string, err string) jen.Code {
	var body []jen.Code
	ctx, args := m.ctx, slices.Clone(m.args)
	if tx := origin.Write.Tx; tx != nil {
		ctx, args[tx.Param] = m.local("txCtx"), m.local("inTx")
		body = append(body, jen.Id(args[tx.Param]).Op(":=").Add(m.callback(tx, ctx)))
	} else if origin.ContextAt < 0 {
		ctx = "_"
	}
	call, result := forward(m.next(), origin, ctx, args), jen.Error()
	switch {
	case origin.ReturnsErr && results == nil:
		body = append(body, jen.Return(call))
	case origin.ReturnsErr:
		result = jen.Params(jen.Id(err).Error())
		body = append(body, jen.List(ids(append(results, err)...)...).Op("=").Add(call), jen.Return(jen.Id(err)))
	case results == nil:
		body = append(body, call, jen.Return(jen.Nil()))
	default:
		body = append(body, jen.List(ids(results...)...).Op("=").Add(call), jen.Return(jen.Nil()))
	}
	return jen.Func().Params(jen.Id(ctx).Add(m.context("Context"))).Add(result).Block(body...)
}

// locks writes the Locks function, or nothing. A nil pointer on the way does not
// drop a lock, or the origin would run without it.
func (m *method) locks(locks []*model.Lock) jen.Code {
	if locks == nil {
		return nil
	}
	defer m.block()()
	param := m.local("set")
	var clauses []clause
	for _, lock := range locks {
		start := jen.Id(param).Dot("Add").Call(jen.Lit(lock.Name), m.duration(lock.Wait))
		add := func() clause { return clause{body: m.writeNamed(start, lock.Args)} }
		clauses = append(clauses, m.loops(lock.Call, add))
	}
	take := jen.Func().Params(pointerTo(param, m.optional("locks", "Set"))...).Block(m.merge(clauses)...)
	return m.optional("locks", "Take").Call(take)
}
