package templates

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

// A read is one kind of entry: the variable that has its options, and the
// struct that holds the arguments and results of one call.
type read struct {
	*wrapper
	*model.Read
	method   *model.Method
	variable string
	callType string
	// The fields of callType.
	argFields, resultFields []string
}

// callMethods are the names that a call's methods may have, and so its fields may not.
var callMethods = []string{
	"Key", "Encode", "Decode", "Load", "If", "Tags", "ResultTags", "IsNil", "Missing", "Rebuild",
	"Until", "Unless", "Ignore", "Watch", "Handles", "Detach", "List",
}

func (w *wrapper) newRead(m *model.Method) *read {
	name := model.Unexport(w.model.Interface.Name()) + model.Capitalize(m.Name)
	r := &read{wrapper: w, Read: m.Read, method: m, variable: w.declare(name), callType: w.declare(name + "Call")}
	taken := slices.Clone(callMethods)
	field := func(name string) string {
		for slices.Contains(taken, name) {
			name += "_"
		}
		taken = append(taken, name)
		return name
	}
	for i, param := range r.Params {
		if m.Batch != nil && m.Batch.IDs == i {
			param.Name = model.ElementName(param.Name)
		}
		r.argFields = append(r.argFields, field(param.Name))
	}
	for i := range r.Types {
		r.resultFields = append(r.resultFields, field(model.ResultName(i)))
	}
	return r
}

// newCall is a literal of the read's call with these arguments. One that is "" stays zero.
func (r *read) newCall(args []string) *jen.Statement {
	var values fields
	for i, arg := range args {
		if arg != "" {
			values.set(r.argFields[i], jen.Id(arg))
		}
	}
	if len(values) > 3 {
		return values.literal(jen.Id(r.callType))
	}
	return jen.Id(r.callType).Values(values...)
}

func (r *read) callPointer(args []string) jen.Code { return jen.Op("&").Add(r.newCall(args)) }

// selected returns each of the fields, as selected from a variable.
func selected(variable string, fields []string) []string {
	var selections []string
	for _, field := range fields {
		selections = append(selections, variable+"."+field)
	}
	return selections
}

func (r *read) declarations() []jen.Code {
	call := doc(r.callType, "holds the arguments and results of one call.").
		Type().Id(r.callType).StructFunc(func(g *jen.Group) {
		for i, param := range r.Params {
			g.Id(r.argFields[i]).Add(r.Type(param.Type))
		}
		for i, t := range r.Types {
			g.Id(r.resultFields[i]).Add(r.Type(t))
		}
	})
	variable := jen.Var().Id(r.variable).Op("=").Add(r.cached("NewRead")).Call(r.policy())
	return append([]jen.Code{variable, call}, r.newSpec().methods()...)
}

func (w *wrapper) getMethod(m *model.Method) jen.Code {
	r, s := w.reads[m], w.newMethod(m.Signature)
	call := s.local("call")
	get := jen.Id(r.variable).Dot("Get").Call(jen.Id(s.ctx), s.bindingPointer(), jen.Op("&").Id(call))
	results := selected(call, r.resultFields)
	if m.ReturnsErr {
		err := s.local("err")
		get = jen.Id(err).Op(":=").Add(get)
		results = append(results, err)
	} else { // without a scope, the only error would be the origin's
		get = jen.Id("_").Op("=").Add(get)
	}
	return s.declare(describeGet(m), m.Name, true,
		jen.Id(call).Op(":=").Add(r.newCall(s.args)), get, jen.Return(ids(results...)...))
}
