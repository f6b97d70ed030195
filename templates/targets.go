package templates

import (
	"go/types"
	"slices"

	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/dave/jennifer/jen"
)

// targets writes the Targets function, or nothing.
func (m *method) targets(targets []*model.Target, tables *model.Tables) jen.Code {
	param := m.local("targets")
	during := func(pass string) []model.Code {
		return []model.Code{model.Literal(param + "." + pass + "()")}
	}
	var clauses, afterCall []clause
	unknown := map[string]bool{}
	for _, target := range targets {
		c := m.target(param, target)
		if target.Uses(model.Result) {
			// These come last, since an expression may panic on the result of a write that failed.
			c.guards = slices.Concat(during("Returned"), c.guards)
			afterCall = append(afterCall, c)
		} else {
			clauses = append(clauses, c)
		}
		if m.learnsFromOrigin(target) && !unknown[target.Name] {
			unknown[target.Name] = true
			clauses = append(clauses, clause{during("Unknown"), []jen.Code{m.unknownTarget(param, target)}})
		}
	}
	body := slices.Concat(m.merge(clauses), m.tableTargets(param, tables), m.merge(afterCall))
	if body == nil {
		return nil // nothing reads its tables
	}
	return m.targetsFunc(param, body...)
}

// learnsFromOrigin reports whether a target uses the result, or an argument that the origin may
// fill, as Create does with an id.
func (m *method) learnsFromOrigin(target *model.Target) bool {
	for _, e := range target.Exprs() {
		for _, t := range e.Code {
			if t.Kind == model.Result || t.Kind == model.Argument && holdsRows(m.signature.Params[t.Index].Type, 0) {
				return true
			}
		}
	}
	return false
}

// holdsRows reports whether a callee can change a struct through a value of type t.
func holdsRows(t types.Type, depth int) bool {
	isRow := func(t types.Type) bool { return gotypes.Is[*types.Struct](t) || holdsRows(t, depth+1) }
	if depth > 4 {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		return isRow(t.Elem())
	case *types.Slice:
		return isRow(t.Elem())
	case *types.Map:
		return holdsRows(t.Elem(), depth+1)
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() && gotypes.QualifiedName(gotypes.Pointee(field.Type())) != "time.Time" &&
				holdsRows(field.Type(), depth+1) {
				return true
			}
		}
	}
	return false
}

// unknownTarget evicts all that a target could name, for a write whose outcome is unknown.
func (m *method) unknownTarget(targets string, target *model.Target) jen.Code {
	if target.Getter == nil {
		return jen.Id(targets).Dot("UnknownTag").Call(jen.Lit(target.Name))
	}
	return jen.Id(m.reads[target.Getter].variable).Dot("EvictUnknown").Call(jen.Id(targets))
}

func (m *method) targetsFunc(param string, body ...jen.Code) jen.Code {
	return jen.Func().Params(jen.Id(param).Op("*").Add(m.cached("Targets"))).Block(body...)
}

func startTag(targets, name string) jen.Code { return jen.Id(targets).Dot("Tag").Call(jen.Lit(name)) }

func (m *method) target(targets string, target *model.Target) clause {
	if target.Getter == nil {
		return m.writeTag(target.Call, startTag(targets, target.Name))
	}
	r := m.reads[target.Getter]
	if target.All {
		return clause{body: []jen.Code{jen.Id(r.variable).Dot("EvictAll").Call(jen.Id(targets))}}
	}
	verb := "Evict"
	if target.Put {
		verb = "Put"
	}
	return m.loops(target.Call, func() clause {
		statement := jen.Id(r.variable).Dot(verb).Call(jen.Id(targets), r.callPointer(m.getterArgs(target)))
		return clause{argumentGuards(target.Call), []jen.Code{statement}}
	})
}
