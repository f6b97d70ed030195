package build

import (
	"go/token"
	"slices"

	"github.com/cachegen/cachegen/generator/model"
)

// usedParams returns the parameters that the expressions read, in order.
func usedParams(exprs ...*model.Expr) []int {
	var used []int
	for _, expr := range exprs {
		for _, t := range expr.Code {
			if t.Kind == model.Argument {
				used = append(used, t.Index)
			}
		}
	}
	slices.Sort(used)
	return slices.Compact(used)
}

func (m *method) firstIgnored(exprs []*model.Expr) int {
	for _, i := range usedParams(exprs...) {
		if m.ignored[i] {
			return i
		}
	}
	return -1
}

func (m *method) buildKey(pos token.Pos, perID int) {
	params := m.Read.Params
	if perID >= 0 && m.ignored[perID] {
		m.errorf(pos, "a batch cannot ignore its ids; take %s out of ignore=", params[perID].Name)
	}
	s := m.settings.get("key")
	if s == nil {
		for i, param := range params {
			if !m.ignored[i] {
				code := model.Code{{Kind: model.Argument, Index: i}}
				argument := &model.Expr{Source: param.Name, Code: code, Type: param.Type}
				if i == perID {
					argument.Source = "each(" + param.Name + ")"
				}
				m.addKeyPart(pos, argument)
			}
		}
		return
	}
	var exprs []*model.Expr
	for _, item := range s.Items {
		expr := m.envFor(s, perID).Value(item, nil, "key")
		if expr == nil {
			continue
		}
		exprs = append(exprs, expr)
		m.addKeyPart(item.Pos, expr)
		m.keyUsesCtx = m.keyUsesCtx || expr.Code.Uses(model.Context)
		// A nil pointer is written as one key part, which must not also stand
		// for every value of another argument.
		if len(usedParams(expr)) > 1 || expr.Code.Uses(model.Context) {
			m.Read.If = append(m.Read.If, expr.Guards...)
		}
	}
	if len(exprs) < len(s.Items) {
		return
	}
	used := usedParams(exprs...)
	for i, param := range params {
		switch inKey := slices.Contains(used, i); {
		case inKey && m.ignored[i] && m.settings.get("ignore").own():
			m.errorf(s.Name.Pos, "%s is both in key= and in ignore=; take it out of one", param.Name)
		case inKey:
			m.ignored[i] = false
		case !m.ignored[i]:
			m.errorf(s.Name.Pos, "key= leaves out %s, so calls that differ in it would share an entry; "+
				"add it, or write ignore=%[1]s if it does not affect the result",
				param.Name)
		}
	}
}

func (m *method) addKeyPart(pos token.Pos, expr *model.Expr) {
	part, refusal := m.w.shapes.Key(expr.Type)
	if refusal != nil {
		m.keyRefused = true
		m.errorf(pos, "%s cannot be part of a key: %s", expr.Source, m.w.explain(refusal))
		return
	}
	m.Read.Key = append(m.Read.Key, model.Part{Expr: expr, Shape: part})
}
