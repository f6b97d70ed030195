package templates

import (
	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

// A read is the package-level variable that describes one kind of entry.
type read struct {
	*wrapper
	*model.Read
	method   *model.Method
	variable string
	// These structs exist when there are several arguments, or several results.
	argsStruct, resultStruct string
}

func (w *wrapper) newRead(m *model.Method) *read {
	stem := model.Unexport(w.model.Interface.Name()) + model.Capitalize(m.Name)
	r := &read{wrapper: w, Read: m.Read, method: m, variable: w.declare(stem)}
	if len(r.Params) > 1 {
		r.argsStruct = w.declare(stem + "Args")
	}
	if len(r.Types) > 1 {
		r.resultStruct = w.declare(stem + "Result")
	}
	return r
}

func (r *read) argsType() jen.Code {
	switch len(r.Params) {
	case 0:
		return jen.Struct()
	case 1:
		return r.Type(r.Params[0].Type)
	}
	return jen.Id(r.argsStruct)
}

// pack makes one value of the arguments. One that is "" stays zero.
func (r *read) pack(args []string) jen.Code {
	switch len(r.Params) {
	case 0:
		return jen.Struct().Values()
	case 1:
		return jen.Id(args[0])
	}
	var values fields
	for i, arg := range args {
		if arg != "" {
			values.set(r.Params[i].Name, jen.Id(arg))
		}
	}
	if len(values) > 3 {
		return values.literal(jen.Id(r.argsStruct))
	}
	return jen.Id(r.argsStruct).Values(values...)
}

func (r *read) resultType() jen.Code {
	if r.resultStruct != "" {
		return jen.Id(r.resultStruct)
	}
	return r.Type(r.Types[0])
}

// unpack selects each result from a variable of the result type.
func (r *read) unpack(variable string) []string {
	if r.resultStruct == "" {
		return []string{variable}
	}
	var results []string
	for i := range r.Types {
		results = append(results, variable+"."+model.ResultName(i))
	}
	return results
}

func (r *read) declarations() []jen.Code {
	var all []jen.Code
	if r.argsStruct != "" {
		all = append(all, jen.Type().Id(r.argsStruct).StructFunc(func(g *jen.Group) {
			for _, param := range r.Params {
				g.Id(param.Name).Add(r.Type(param.Type))
			}
		}))
	}
	if r.resultStruct != "" {
		all = append(all, jen.Type().Id(r.resultStruct).StructFunc(func(g *jen.Group) {
			for i, t := range r.Types {
				g.Id(model.ResultName(i)).Add(r.Type(t))
			}
		}))
	}
	return append(all, jen.Var().Id(r.variable).Op("=").Add(r.cached("NewRead")).Call(r.newSpec().literal()))
}

func (w *wrapper) getMethod(m *model.Method) jen.Code {
	r, s := w.reads[m], w.newMethod(m.Signature)
	var body []jen.Code
	args := r.pack(s.args)
	if r.argsStruct != "" {
		name := s.local("args")
		body, args = append(body, jen.Id(name).Op(":=").Add(args)), jen.Id(name)
	}
	get := jen.Id(r.variable).Dot("Get").Call(jen.Id(s.ctx), s.originPointer(), args)
	if r.resultStruct == "" {
		return s.declare(describeGet(m), m.Name, true, append(body, s.returnCall(get)...)...)
	}
	result, err := s.local("result"), "_"
	results := r.unpack(result)
	if m.ReturnsErr {
		err = s.local("err")
		results = append(results, err)
	}
	body = append(body, jen.List(ids(result, err)...).Op(":=").Add(get), jen.Return(ids(results...)...))
	return s.declare(describeGet(m), m.Name, true, body...)
}

// returnCall returns a value and an error, or just the value: a method without
// an error has no scope or lock, so its call cannot fail.
func (m *method) returnCall(call jen.Code) []jen.Code {
	if m.signature.ReturnsErr {
		return []jen.Code{jen.Return(call)}
	}
	return []jen.Code{jen.List(ids(m.ret, "_")...).Op(":=").Add(call), jen.Return(jen.Id(m.ret))}
}
