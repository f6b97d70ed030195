package templates

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

// A clause is statements that run only if its guards hold.
type clause struct {
	guards []model.Code
	body   []jen.Code
}

// merge writes clauses, with those that have the same guards in one if. The
// order of tags, targets and locks means nothing.
func (s *scope) merge(clauses []clause) []jen.Code {
	var merged []clause
	at := map[string]int{}
	for _, c := range clauses {
		condition := s.conjunction(c.guards)
		if i, seen := at[condition]; seen {
			merged[i].body = append(merged[i].body, c.body...)
		} else {
			at[condition] = len(merged)
			merged = append(merged, c)
		}
	}
	var statements []jen.Code
	for _, c := range merged {
		statements = append(statements, s.guarded(c.guards, c.body)...)
	}
	return statements
}

// loops repeats a clause for each element of the call's each(x).
func (s *scope) loops(call *model.Call, inner func() clause) clause {
	if call.Loops != nil {
		defer s.block()()
	}
	s.elements = nil
	for _, loop := range call.Loops {
		s.elements = append(s.elements, s.local(loop.Name))
	}
	c := inner()
	for i, loop := range slices.Backward(call.Loops) {
		statement := s.rangeOver(loop, s.elements[i]).Block(s.guarded(c.guards, c.body)...)
		c = clause{loop.Over.Guards, []jen.Code{statement}}
	}
	return c
}

// rangeOver starts the for statement of one each(x).
func (s *scope) rangeOver(loop model.Loop, element string) *jen.Statement {
	variables := ids("_", element)
	if loop.Keys {
		variables = variables[1:]
	}
	return jen.For(jen.List(variables...).Op(":=").Range().Add(header(s.text(loop.Over.Code))))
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
func (s *scope) writeNamed(start jen.Code, parts []model.Part) []jen.Code {
	switch {
	case len(parts) == 0:
		return []jen.Code{start}
	case len(parts) == 1 && parts[0].Guards == nil:
		return []jen.Code{s.codecs.WriteKey(start, s.expr(parts[0].Expr), parts[0].Shape)}
	}
	key := s.local("key")
	return append([]jen.Code{jen.Id(key).Op(":=").Add(start)}, s.writeParts(key, parts)...)
}

// writeTag attaches or evicts a tag, unless there is a nil pointer on the way.
func (s *scope) writeTag(call *model.Call, start jen.Code) clause {
	return s.loops(call, func() clause {
		var parts []model.Part
		for _, arg := range call.Args {
			parts = append(parts, model.Part{Expr: &model.Expr{Code: arg.Code}, Shape: arg.Shape})
		}
		return clause{argumentGuards(call), s.writeNamed(start, parts)}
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
