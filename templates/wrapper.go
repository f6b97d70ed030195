package templates

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

// A wrapper writes the declarations for one interface.
type wrapper struct {
	*unit
	model *model.Wrapper
	// The fields of the wrapper's struct.
	nextField, bindingField string
	outliner                string
	reads                   map[*model.Method]*read
	cascadeLists            []*cascadeList
}

func (u *unit) newWrapper(m *model.Wrapper) *wrapper {
	w := &wrapper{unit: u, model: m, reads: map[*model.Method]*read{}}
	field := func(name string) string {
		for slices.ContainsFunc(m.Methods, func(method *model.Method) bool { return method.Name == name }) {
			name += "_"
		}
		return name
	}
	w.nextField, w.bindingField = field("next"), field("cache")
	w.outliner = u.declare(model.Unexport(m.Interface.Name()) + "Outline")
	for _, method := range m.Methods {
		if method.Read != nil {
			w.reads[method] = w.newRead(method)
		}
	}
	return w
}

func (w *wrapper) iface() *jen.Statement { return jen.Id(w.model.Interface.Name()) }

func (w *wrapper) declarations() []jen.Code {
	all := append(w.structAndConstructor(), w.declareCascadeLists()...)
	for _, m := range w.model.Methods {
		switch {
		case m.Batch != nil:
			all = append(all, w.batchMethod(m))
		case m.Read != nil:
			all = append(all, w.getMethod(m))
		case m.Write != nil:
			all = append(all, w.writeMethod(m))
		default:
			all = append(all, w.passMethod(m))
		}
		if m.Read != nil {
			all = append(all, w.reads[m].declarations()...)
		}
	}
	for _, m := range w.model.Methods {
		if m.Evictor != "" {
			all = append(all, w.evictMethod(m))
		}
	}
	for _, tag := range w.model.Tags {
		all = append(all, w.evictTagMethod(tag))
	}
	for _, m := range w.model.Methods {
		if m.Read != nil && m.Read.Bloom != nil {
			all = append(all, w.rebuildBloomMethod(m))
		}
	}
	all = append(all, w.link())
	return append(all, w.outline()...)
}

func (w *wrapper) structAndConstructor() []jen.Code {
	s := w.newScope(nil)
	next, cache := s.local("next"), s.local("cache")
	binding := w.cached("Bind").Call(ids(next, cache)...).Dot("Outlined").Call(jen.Id(w.outliner).Values())
	return []jen.Code{
		describeWrapper(w.model).Type().Id(w.model.Type).
			Struct(jen.Id(w.nextField).Add(w.iface()), jen.Id(w.bindingField).Add(w.cached("Binding"))),
		jen.Var().Id("_").Add(w.iface()).Op("=").Parens(jen.Op("*").Id(w.model.Type)).Call(jen.Nil()),
		doc(w.model.Constructor, "returns a wrapper whose origin is", next+".", "It does no I/O.").
			Func().Id(w.model.Constructor).
			Params(jen.Id(next).Add(w.iface()), jen.Id(cache).Op("*").Add(w.Qual(runtimePath, "runtime", "Cache"))).
			Op("*").Id(w.model.Type).
			Block(jen.Return(w.wrap(next, binding))),
	}
}

func (w *wrapper) wrap(next string, binding jen.Code) jen.Code {
	return jen.Op("&").Id(w.model.Type).
		Values(jen.Id(w.nextField).Op(":").Id(next), jen.Id(w.bindingField).Op(":").Add(binding))
}

// A method is the scope of one of the wrapper's methods.
type method struct {
	*scope
	signature model.Signature
	receiver  string
}

func (w *wrapper) newMethod(signature model.Signature) *method {
	s := w.newScope(signature.Params)
	return &method{s, signature, s.local("c")}
}

func (m *method) next() *jen.Statement { return jen.Id(m.receiver).Dot(m.nextField) }

func (m *method) binding() *jen.Statement { return jen.Id(m.receiver).Dot(m.bindingField) }

func (m *method) bindingPointer() jen.Code { return jen.Op("&").Add(m.binding()) }

// declare writes the method. One without a context that needs it makes its own.
func (m *method) declare(comment *jen.Statement, name string, needsContext bool, body ...jen.Code) jen.Code {
	var params []jen.Code
	for i, param := range m.signature.Params {
		params = append(params, m.param(m.args[i], param.Type, m.signature.Variadic && i == len(m.args)-1))
	}
	if m.signature.ContextAt >= 0 {
		params = slices.Insert(params, m.signature.ContextAt, jen.Code(jen.Id(m.ctx).Add(m.context("Context"))))
	} else if needsContext {
		body = slices.Insert(body, 0, jen.Code(jen.Id(m.ctx).Op(":=").Add(m.ownContext())))
	}
	return comment.Func().Params(jen.Id(m.receiver).Op("*").Id(m.model.Type)).Id(name).
		Params(params...).Add(m.results(m.signature.Results, m.signature.ReturnsErr)).Block(body...)
}

func (m *method) ownContext() jen.Code {
	for i, param := range m.signature.Params {
		if param.Name == m.signature.Carrier {
			return m.context("Context").Call(jen.Id(m.args[i]))
		}
	}
	return m.context("Background").Call()
}

func (w *wrapper) param(name string, t types.Type, variadic bool) jen.Code {
	if variadic {
		return jen.Id(name).Op("...").Add(w.Type(t.(*types.Slice).Elem()))
	}
	return jen.Id(name).Add(w.Type(t))
}

func (w *wrapper) results(list []types.Type, andError bool) jen.Code {
	var results []jen.Code
	for _, t := range list {
		results = append(results, w.Type(t))
	}
	if andError {
		results = append(results, jen.Error())
	}
	if len(results) > 1 {
		return jen.Params(results...)
	}
	return jen.Add(results...)
}

// forward calls the method on next. It spreads a variadic, if args has one.
func forward(next *jen.Statement, m *model.Method, ctx string, args []string) *jen.Statement {
	args = slices.Clone(args)
	if m.Variadic && len(args) == len(m.Params) {
		args[len(args)-1] += "..."
	}
	if m.ContextAt >= 0 {
		args = slices.Insert(args, m.ContextAt, ctx)
	}
	return next.Dot(m.Name).Call(ids(args...)...)
}

func (w *wrapper) passMethod(m *model.Method) jen.Code {
	s := w.newMethod(m.Signature)
	call := forward(s.next(), m, s.ctx, s.args)
	if m.ReturnsErr || len(m.Results) > 0 {
		call = jen.Return(call)
	}
	return s.declare(doc(m.Name, "goes straight to the origin."), m.Name, false, s.auditPass(m.Name), call)
}

// function refers to a function that a directive names. Anything but a declared
// function is looked up at each call, since it may be set after this package's
// variables are.
func (s *scope) function(e *model.Expr, param string, paramType, results jen.Code) jen.Code {
	if _, isDeclared := e.Code[0].Object.(*types.Func); isDeclared && len(e.Code) == 1 {
		return s.expr(e)
	}
	callee := s.expr(e)
	if e.Code[0].Kind == model.Text {
		callee = jen.Parens(callee)
	}
	return oneLine(jen.Func().Params(jen.Id(param).Add(paramType)).Add(results), jen.Return(callee.Call(jen.Id(param))))
}

// scopeFunc is the wrapper's scope=, or nil.
func (s *scope) scopeFunc() jen.Code {
	if s.model.Scope == nil {
		return nil
	}
	return s.function(s.model.Scope, s.ctx, s.context("Context"), jen.Params(jen.String(), jen.Error()))
}
