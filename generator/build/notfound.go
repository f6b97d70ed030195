package build

import (
	"go/types"

	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
)

func (m *method) buildNotFound() {
	s, rebuild := m.settings.get("notfound"), m.settings.get("rebuild")
	if s != nil && !m.ReturnsErr {
		if s.own() {
			m.errorf(s.Name.Pos, "notfound has no effect, since %s returns no error; remove it", m.Name)
		}
		return
	}
	if s != nil && !m.classifyNotFound(s) {
		return
	}
	m.Read.RareNulls = s != nil && !s.own() && gotypes.IsList(m.Results[0])
	switch read := m.Read; {
	case read.IsNotFound != nil && rebuild == nil:
		m.errorf(s.Name.Pos, "notfound=%s tests an error and cannot make one; "+
			"add rebuild= with an expression for the error that a cached not-found returns",
			s.Value.Text)
	case read.IsNotFound != nil:
		read.Rebuild = m.envFor(rebuild, -1).Value(rebuild.Value, gotypes.Error, "rebuild")
		if read.Rebuild != nil { // an entry whose error could not be made again is of no use
			read.If = append(read.If, read.Rebuild.Guards...)
		}
	case rebuild != nil && (s == nil || rebuild.depth <= s.depth):
		m.errorf(rebuild.Name.Pos, "rebuild needs a notfound= that is a func(error) bool; add one, or remove rebuild")
	}
}

// classifyNotFound sorts the items of notfound= into sentinels and a predicate.
func (m *method) classifyNotFound(s *setting) bool {
	ok := true
	for _, item := range s.Items {
		expr := m.w.exprs.Env(s.site).Value(item, nil, "notfound")
		switch {
		case expr == nil:
		case types.AssignableTo(expr.Type, gotypes.Func(gotypes.Error, types.Typ[types.Bool])):
			if len(s.Items) == 1 {
				m.Read.IsNotFound = expr
				continue
			}
			m.errorf(item.Pos,
				"the predicate %s cannot be listed with others; write one function that covers them all", item.Text)
		case !types.AssignableTo(expr.Type, gotypes.Error):
			m.errorf(item.Pos, "%s has type %s; notfound takes error values or one func(error) bool",
				item.Text, m.w.typeName(expr.Type))
		case len(expr.Code) != 1 || expr.Code[0].Kind != model.Global:
			m.errorf(item.Pos, "%s makes a new error, which the origin's would never match; "+
				"name a package-level error, or use a predicate with rebuild=", item.Text)
		default:
			m.Read.NotFound = append(m.Read.NotFound, expr)
			continue
		}
		ok = false
	}
	return ok
}
