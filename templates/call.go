package templates

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

// loops repeats the statements of body for each element of the call's each(x).
func (s *scope) loops(call *model.Call, body func() []jen.Code) []jen.Code {
	s.elements = nil
	for _, loop := range call.Loops {
		s.elements = append(s.elements, s.local(loop.Name))
	}
	statements := body()
	for i, loop := range slices.Backward(call.Loops) {
		variables := ids("_", s.elements[i])
		if loop.Keys {
			variables = variables[1:]
		}
		statement := jen.For(jen.List(variables...).Op(":=").Range().Add(header(s.text(loop.Over.Code)))).Block(statements...)
		statements = s.guarded(loop.Over.Guards, []jen.Code{statement})
		delete(s.taken, s.elements[i])
	}
	return statements
}

func argumentGuards(call *model.Call) []model.Code {
	var guards []model.Code
	for _, arg := range call.Args {
		guards = append(guards, arg.Guards...)
	}
	return guards
}

// writeParts writes each part to key. A nil pointer on the way is written as nil.
func (s *scope) writeParts(key string, parts []model.Part) []jen.Code {
	var statements []jen.Code
	for _, part := range parts {
		write := s.codecs.WriteKey(jen.Id(key), s.expr(part.Expr), part.Shape)
		statements = append(statements, s.guarded(part.Guards, []jen.Code{write}, jen.Id(key).Dot("Nil").Call())...)
	}
	return statements
}

// writeNamed writes the arguments of a tag or lock to the key that start gives.
func (s *scope) writeNamed(start jen.Code, parts []model.Part, inBlock bool) []jen.Code {
	switch {
	case len(parts) == 0:
		return []jen.Code{start}
	case len(parts) == 1 && parts[0].Guards == nil:
		return []jen.Code{s.codecs.WriteKey(start, s.expr(parts[0].Expr), parts[0].Shape)}
	}
	key := s.local("key")
	if inBlock {
		defer delete(s.taken, key)
	}
	return append([]jen.Code{jen.Id(key).Op(":=").Add(start)}, s.writeParts(key, parts)...)
}

// writeTag attaches or evicts a tag, unless there is a nil pointer on the way.
func (s *scope) writeTag(call *model.Call, start jen.Code) []jen.Code {
	return s.loops(call, func() []jen.Code {
		guards := argumentGuards(call)
		var parts []model.Part
		for _, arg := range call.Args {
			parts = append(parts, model.Part{Expr: &model.Expr{Code: arg.Code}, Shape: arg.Shape})
		}
		return s.guarded(guards, s.writeNamed(start, parts, guards != nil || call.Loops != nil))
	})
}

// getterArgs returns the arguments of a target, with variadic ones in a slice.
func (s *scope) getterArgs(target *model.Target) []string {
	var args []string
	for _, arg := range target.Args {
		args = append(args, s.text(arg.Code))
	}
	getter := target.Getter
	last := len(getter.Params) - 1
	if !getter.Variadic || target.Spread || getter.Batch != nil && getter.Batch.IDs == last {
		return args
	}
	rest := "nil"
	if len(args) > last {
		rest = s.typeText(getter.Params[last].Type) + "{" + strings.Join(args[last:], ", ") + "}"
	}
	return append(args[:last], rest)
}
