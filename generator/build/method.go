package build

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/expr"
	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/load"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
	"github.com/cachegen/cachegen/generator/sqlc"
)

// A method is one method of a wrapper, being built.
type method struct {
	*model.Method
	w *wrapper
	member
	verbs       map[directive.Verb][]*directive.Directive
	contextName string      // "" when the context has no name, or there is none
	broken      bool        // something was reported, so references to it are not reported too
	query       *sqlc.Query // of a method that sqlc generated
	implied     bool        // it is a query with a get that nobody wrote

	// Of a method that owns entries.
	settings   settings
	ignored    []bool
	keyUsesCtx bool
	keyRefused bool
	refilled   bool // a put names it
}

func (m *method) errorf(pos token.Pos, format string, args ...any) { m.w.errorf(pos, format, args...) }

// directive returns the method's directive with that verb, or nil.
func (m *method) directive(verb directive.Verb) *directive.Directive {
	if found := m.verbs[verb]; found != nil {
		return found[0]
	}
	return nil
}

// pos is where a problem with the method itself is shown: for a method of
// another package, at the interface that embeds it.
func (m *method) pos() token.Pos {
	if m.fn.Pkg() == m.w.pkg.Types {
		return m.fn.Pos()
	}
	return m.w.decl.Spec.Name.Pos()
}

func (w *wrapper) newMethod(member member) *method {
	m := &method{
		Method: &model.Method{Name: member.fn.Name()}, w: w, member: member,
		verbs: map[directive.Verb][]*directive.Directive{},
	}
	m.splitSignature()
	before := len(w.problems.Items)
	m.checkNameable()
	m.readQuery()
	m.sortDirectives()
	if m.broken || len(w.problems.Items) > before {
		m.abandon()
	}
	return m
}

// abandon skips the rest of a method, whose problem would only cause further, false ones.
func (m *method) abandon() {
	m.broken = true
	for _, d := range m.directives {
		m.w.refuse(d.Text)
	}
}

func (m *method) splitSignature() {
	signature := m.fn.Signature()
	m.ContextAt, m.Variadic = -1, signature.Variadic()
	taken := map[string]bool{}
	for param := range signature.Params().Variables() {
		taken[param.Name()] = true
	}
	for i, param := range slices.Collect(signature.Params().Variables()) {
		name := param.Name()
		if m.ContextAt < 0 && gotypes.IsContext(param.Type()) {
			m.ContextAt, m.contextName = i, name
			continue
		}
		if name == "_" || !token.IsIdentifier(name) {
			name = model.PositionalName(len(m.Params))
			for taken[name] {
				name += "_"
			}
		}
		m.Params = append(m.Params, model.Param{Name: name, Type: param.Type()})
	}
	for _, param := range m.Params {
		if m.ContextAt < 0 && m.Carrier == "" && shape.IsContext(param.Type) &&
			types.AssignableTo(param.Type, m.w.program.Context()) {
			m.Carrier = param.Name
		}
	}
	for result := range signature.Results().Variables() {
		m.Results = append(m.Results, result.Type())
	}
	if last := len(m.Results) - 1; last >= 0 && types.Identical(m.Results[last], gotypes.Error) {
		m.Results, m.ReturnsErr = m.Results[:last], true
	}
}

// env returns the names that an expression at the site may use in a call of the method.
func (m *method) env(site load.Site) *expr.Env {
	e := m.w.exprs.Env(site)
	e.Method, e.ContextName, e.Params = m.Name, m.contextName, m.Params
	return e
}

// namedResults returns the results before the error, as expressions see them.
func (m *method) namedResults() []model.Param {
	var results []model.Param
	for i, t := range m.Results {
		results = append(results, model.Param{Name: m.fn.Signature().Results().At(i).Name(), Type: t})
	}
	return results
}

func (m *method) checkNameable() {
	if !m.fn.Exported() && m.fn.Pkg().Path() != m.w.pkg.Path {
		m.errorf(m.pos(), "method %s is unexported in package %s, so nothing here can implement it; "+
			"declare the methods that you need instead of embedding",
			m.Name, m.fn.Pkg().Name())
		return
	}
	switch bad, reason := m.w.unnameable(m.fn.Signature()); {
	case bad == types.Typ[types.Invalid]:
		m.errorf(m.pos(), "the signature of %s has a type that does not compile%s", m.Name, m.w.pkg.LikelyCause())
	case bad != nil:
		m.errorf(m.pos(),
			"the signature of %s cannot be written in this package: %s %s; wrap the interface in package %s",
			m.Name, m.w.typeName(bad), reason, m.fn.Pkg().Name())
	}
}

var writeVerbs = append(
	[]directive.Verb{directive.Evict, directive.Put, directive.Lock, directive.Tx}, directive.TableVerbs...)

func (m *method) sortDirectives() {
	if m.rival != nil {
		m.errorf(m.w.decl.Spec.Name.Pos(), "%s is embedded twice with different directives, at %s and %s; "+
			"redeclare it in %s with those that you mean",
			m.Name, m.w.where(m.directives[0].Pos), m.w.where(m.rival.directives[0].Pos), m.w.model.Interface.Name())
	}
	passesOthers := m.wrapOption("others") != nil
	if m.directives == nil && m.query == nil && !m.broken && (!passesOthers || m.takesCallback()) {
		m.reportNoDirective()
	}
	for _, d := range m.directives {
		first := m.directives[0]
		switch {
		case d.Broken || first.Broken:
			m.broken = true
		case m.verbs[d.Verb] != nil && (d.Verb == directive.Tx || !slices.Contains(writeVerbs, d.Verb)):
			m.errorf(d.Pos, "%s has a second %s directive; keep one", m.Name, d.Verb)
		case d != first && (!slices.Contains(writeVerbs, d.Verb) || !slices.Contains(writeVerbs, first.Verb)):
			m.errorf(d.Pos, "%s cannot be both %s and %s; only the directives of a write combine",
				m.Name, first.Verb, d.Verb)
		}
		m.verbs[d.Verb] = append(m.verbs[d.Verb], d)
	}
	if m.w.model.Scope != nil && !m.ReturnsErr && m.directives != nil && m.verbs[directive.Pass] == nil && !m.broken {
		m.errorf(m.directives[0].Pos,
			"%s cannot return the error of scope=%s; add an error result, or mark it //cache:pass",
			m.Name, m.w.model.Scope.Source)
	}
}

func (m *method) reportNoDirective() {
	verbs, otherwise := "//cache:get, //cache:evict or //cache:pass", ", or add others=pass to //cache:wrap"
	switch {
	case m.callbacks() != nil:
		verbs, otherwise = "//cache:tx", " if it runs its callback in a transaction, and otherwise //cache:pass"
	case m.takesCallback():
		verbs = "//cache:evict or //cache:pass"
		otherwise = ", and call it under Cache.Tx if it runs its callback in a transaction"
	}
	remedy := "write " + verbs + " above it"
	if m.fn.Pkg() != m.w.pkg.Types {
		remedy = "redeclare it here under " + verbs
	}
	m.errorf(m.pos(), "method %s has no directive; %s%s", m.Name, remedy, otherwise)
}
