package build

import (
	"go/token"
	"maps"
	"slices"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/expr"
	"github.com/cachegen/cachegen/generator/model"
)

// This file reads ignore=, which names parameters, ctx, or expressions that read ctx.

// ignoredParams tells for each of params whether ignore= names it.
func (m *method) ignoredParams(params []model.Param) []bool {
	ignored := make([]bool, len(params))
	for _, s := range m.settings.all("ignore") {
		for _, item := range s.Items {
			if i := model.ParamIndex(params, item.Text); i >= 0 {
				ignored[i] = true
			} else if s.own() && !m.ignoresContext(s, item) {
				remedy := "name a parameter, ctx, or an expression that reads ctx"
				m.errorf(item.Pos, "%s has no parameter %s to ignore; %s", m.Name, item.Text,
					diag.Remedy(item.Text, slices.Values(model.ParamNames(params)), remedy))
			}
		}
	}
	return ignored
}

// ignoresContext reports whether an item of ignore= is about the context, and not a parameter.
func (m *method) ignoresContext(s *setting, item directive.Word) bool {
	hasParam := func(other *method) bool { return model.ParamIndex(other.Params, item.Text) >= 0 }
	switch {
	case !token.IsIdentifier(item.Text):
		return true
	case s.own():
		return !hasParam(m) && (item.Text == "ctx" || item.Text == m.contextName)
	}
	// A default that is meant for a ctx *gin.Context must not ignore the contexts of other methods.
	return item.Text == "ctx" && !slices.ContainsFunc(m.w.methods, hasParam)
}

// buildContextIgnores records which context values do not affect the result.
func (m *method) buildContextIgnores(perID int) {
	for _, s := range m.settings.all("ignore") {
		for _, item := range s.Items {
			switch {
			case !m.ignoresContext(s, item):
			case token.IsIdentifier(item.Text):
				m.Read.IgnoreContext = true
			case m.ContextAt < 0 && !s.own(): // the origin gets no context that could be watched
			default:
				m.ignoreExpression(m.envFor(s, perID), item)
			}
		}
	}
}

func (m *method) ignoreExpression(env *expr.Env, item directive.Word) {
	ignored := env.Values(item)
	switch {
	case ignored == nil:
	case !ignored.Code.Uses(model.Context):
		m.errorf(item.Pos, "%s does not read a context.Context, so ignoring it has no effect; "+
			"name a whole parameter, or list the fields that matter with key=", item.Text)
	default:
		m.Read.Ignore = append(m.Read.Ignore, ignored)
	}
}

// refuseContextIgnores is for a batch that shares the entries, and so the options, of a getter.
func (m *method) refuseContextIgnores(getter string) {
	s := m.settings.get("ignore")
	if !s.own() {
		return
	}
	for _, item := range s.Items {
		if m.ignoresContext(s, item) {
			m.errorf(item.Pos, "a batch with of= ignores the context values that its getter does; move %s to %s",
				item.Text, getter)
		}
	}
}

// checkDefaultIgnores reports a name in wrap's ignore= that no method has.
func (w *wrapper) checkDefaultIgnores() {
	option := w.decl.Wrap.Options["ignore"]
	if option == nil {
		return
	}
	names := map[string]bool{}
	for _, m := range w.methods {
		for i, param := range m.Params {
			names[param.Name], names[model.PositionalName(i)] = true, true
		}
	}
	for _, item := range option.Items {
		if token.IsIdentifier(item.Text) && item.Text != "ctx" && !names[item.Text] {
			w.errorf(item.Pos, "no method of %s has a parameter %s; %s", w.model.Interface.Name(), item.Text,
				diag.Remedy(item.Text, maps.Keys(names), "remove it from ignore="))
		}
	}
}
