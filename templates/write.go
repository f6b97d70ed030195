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
		body, results = append(body, jen.Var().Id(name).Add(w.Type(t))), append(results, name)
	}
	write, err := s.local("write"), s.local("err")
	spec := s.writeSpec(m.Name)
	spec.set("Locks", s.locks(m.Write.Locks))
	spec.set("Targets", s.targets(m.Write.Targets))
	spec.setIf(m.Write.Tx != nil, "Tx", true)
	body = append(body, jen.Id(write).Op(":=").Add(spec.literal(w.cached("Write"))))

	call := s.origin().Dot("Write").Call(jen.Id(s.ctx), jen.Id(write), s.callOrigin(m, results, err))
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
	call, result := forward(m.origin().Dot("Next"), origin, ctx, args), jen.Error()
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
	param := m.local("locks")
	var clauses []clause
	for _, lock := range locks {
		start := jen.Id(param).Dot("Add").Call(jen.Lit(lock.Name), m.duration(lock.Wait))
		clauses = append(clauses, m.loops(lock.Call, func() clause { return clause{body: m.writeNamed(start, lock.Args)} }))
	}
	return jen.Func().Params(jen.Id(param).Op("*").Add(m.cached("Locks"))).Block(m.merge(clauses)...)
}

// targets writes the Targets function, or nothing.
func (m *method) targets(targets []*model.Target) jen.Code {
	if targets == nil {
		return nil
	}
	param := m.local("targets")
	returned := []model.Code{{{Kind: model.Text, Text: param + ".Returned()"}}}
	var clauses []clause
	for _, target := range targets {
		c := m.target(param, target)
		if target.Uses(model.Result) {
			c.guards = slices.Concat(returned, c.guards)
		}
		clauses = append(clauses, c)
	}
	return m.targetsFunc(param, m.merge(clauses)...)
}

func (m *method) targetsFunc(param string, body ...jen.Code) jen.Code {
	return jen.Func().Params(jen.Id(param).Op("*").Add(m.cached("Targets"))).Block(body...)
}

func startTag(targets, name string, shared bool) jen.Code {
	if shared {
		return jen.Id(targets).Dot("SharedTag").Call(jen.Lit(name))
	}
	return jen.Id(targets).Dot("Tag").Call(jen.Lit(name))
}

func (m *method) target(targets string, target *model.Target) clause {
	if target.Getter == nil {
		return m.writeTag(target.Call, startTag(targets, target.Name, target.Shared))
	}
	r := m.reads[target.Getter]
	if target.All {
		return clause{body: []jen.Code{jen.Id(r.variable).Dot("EvictAll").Call(jen.Id(targets))}}
	}
	return m.loops(target.Call, func() clause {
		args := r.pack(m.getterArgs(target))
		statement := jen.Id(r.variable).Dot("Evict").Call(jen.Id(targets), args)
		if target.Put {
			statement = jen.Id(r.variable).Dot("Put").Call(jen.Id(targets), m.originPointer(), args)
		}
		return clause{argumentGuards(target.Call), []jen.Code{statement}}
	})
}
