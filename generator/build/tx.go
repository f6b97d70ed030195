package build

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
)

// callbacks returns the parameters that could be the body of a transaction.
func (m *method) callbacks() []*model.Tx {
	var found []*model.Tx
	for i, param := range m.Params {
		callback, ok := param.Type.Underlying().(*types.Signature)
		if !ok {
			continue
		}
		tx := &model.Tx{Param: i, Callback: callback}
		for v := range callback.Params().Variables() {
			tx.Roles = append(tx.Roles, m.w.roleOf(v.Type()))
		}
		if slices.ContainsFunc(tx.Roles, func(role model.Role) bool { return role != model.RoleOther }) {
			found = append(found, tx)
		}
	}
	return found
}

// takesCallback reports whether a parameter is a function, or a list of functions
// that take a context. Other lists of functions are options.
func (m *method) takesCallback() bool {
	return slices.ContainsFunc(m.Params, func(param model.Param) bool {
		if list, ok := param.Type.Underlying().(*types.Slice); ok {
			return takesContext(list.Elem())
		}
		return gotypes.Is[*types.Signature](param.Type)
	})
}

func takesContext(t types.Type) bool {
	fn, ok := t.Underlying().(*types.Signature)
	return ok && slices.ContainsFunc(slices.Collect(fn.Params().Variables()), func(v *types.Var) bool {
		return gotypes.IsContext(v.Type())
	})
}

func (m *method) buildTx(pos token.Pos) {
	const byHand = "mark the method //cache:pass and call it under Cache.Tx"
	found := m.callbacks()
	if found == nil {
		m.errorf(pos, "%s has no callback that takes a context.Context or %s itself; change the callback, or %s",
			m.Name, m.w.model.Interface.Name(), byHand)
		m.abandon()
		return
	}
	m.Write.Tx = found[0]
	if len(found) > 1 {
		m.errorf(pos, "%s has two callbacks, %s and %s; split it, or %s",
			m.Name, m.Params[found[0].Param].Name, m.Params[found[1].Param].Name, byHand)
	} else if bad, reason := m.w.unnameable(found[0].Callback); bad != nil {
		m.errorf(pos, "the callback of %s cannot be written in this package: %s %s; %s",
			m.Name, m.w.typeName(bad), reason, byHand)
	}
}

// roleOf treats any interface with the same methods as the wrapped one. When a wrapper
// embeds an interface of another package, its callbacks take that interface.
func (w *wrapper) roleOf(t types.Type) model.Role {
	switch {
	case gotypes.IsContext(t):
		return model.RoleContext
	case types.Identical(t.Underlying(), w.model.Interface.Type().Underlying()):
		return model.RoleRepository
	}
	return model.RoleOther
}

// checkLeaks refuses a method that gives its caller the origin, or a transaction
// that the cache does not know of, unless the author has said pass.
func (m *method) checkLeaks() {
	if m.directive(directive.Pass) != nil {
		return
	}
	for _, result := range m.Results {
		if m.w.isRepository(result) {
			m.errorf(m.pos(), "%s returns %s unwrapped, and writes through that evict nothing; "+
				"mark it //cache:pass, and wrap its result with %s",
				m.Name, m.w.typeName(result), m.w.model.Constructor)
		}
	}
	for i, param := range m.Params {
		callback, ok := param.Type.Underlying().(*types.Signature)
		if !ok {
			continue
		}
		// Under a lock, as in a transaction, reads skip the cache.
		if m.Write != nil && m.Write.Tx == nil && m.verbs[directive.Lock] == nil && takesContext(callback) {
			m.errorf(m.pos(), "%s hands a context to its callback, and rows that are read with it may be rolled back; "+
				"add //cache:tx", m.Name)
			continue
		}
		wrapsSelf := m.Write != nil && m.Write.Tx != nil && m.Write.Tx.Param == i
		for v := range callback.Params().Variables() {
			isSelf := m.w.roleOf(v.Type()) == model.RoleRepository
			if isSelf && wrapsSelf || !m.w.isRepository(v.Type()) {
				continue
			}
			remedy := "mark it //cache:tx"
			if !isSelf {
				remedy = "make the callback take " + m.w.model.Interface.Name() + " and use //cache:tx"
			}
			m.errorf(m.pos(), "%s hands %s to its callback unwrapped, and writes through that evict nothing; "+
				"%s, or accept that with //cache:pass",
				m.Name, m.w.typeName(v.Type()), remedy)
		}
	}
}

// isRepository reports whether t is the interface, or has all its cached reads.
func (w *wrapper) isRepository(t types.Type) bool {
	if w.roleOf(t) == model.RoleRepository {
		return true
	}
	return len(w.reads) > 0 && !slices.ContainsFunc(w.reads, func(read *method) bool {
		found, _, _ := types.LookupFieldOrMethod(t, true, read.fn.Pkg(), read.Name)
		return found == nil || !types.Identical(found.Type(), read.fn.Type())
	})
}
