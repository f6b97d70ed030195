package build

import (
	"go/token"
	"maps"
	"time"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/expr"
	"github.com/cachegen/cachegen/generator/model"
)

const defaultLockWait = 5 * time.Second

func (m *method) buildWrite() {
	if !m.hasVerb(writeVerbs...) && (m.query == nil || m.query.Changes == nil) {
		return
	}
	m.Write = &model.Write{}
	for _, d := range m.directives {
		if d.Verb == directive.Tx {
			m.buildTx(d.Pos)
		}
		if d.NamesTables() {
			continue
		}
		for _, word := range d.Args {
			if d.Verb == directive.Lock {
				m.buildLock(d, word)
			} else if target := m.buildTarget(word, d.Verb == directive.Put); target != nil {
				m.Write.Targets = append(m.Write.Targets, target)
			}
		}
	}
}

func (m *method) buildLock(d *directive.Directive, word directive.Word) {
	if !m.ReturnsErr {
		m.errorf(d.Pos, "%s cannot report a lock that it did not get; add an error result", m.Name)
	}
	e := m.env(m.site)
	e.NoResult = "a lock is taken before there is a result"
	call := e.Call(word, "lock")
	if call == nil || !call.TagArguments(m.w.shapes) {
		return
	}
	wait := settings{{m.site, d}}.duration("wait", defaultLockWait)
	m.Write.Locks = append(m.Write.Locks, &model.Lock{Call: call.Call, Wait: wait})
}

func (m *method) buildTarget(word directive.Word, put bool) *model.Target {
	e := m.env(m.site)
	e.Results, e.NoResult = m.namedResults(), m.Name+" has no result other than an error"
	call := e.Call(word, "target")
	if call == nil {
		return nil
	}
	if getter := m.w.byName[call.Name]; getter != nil {
		return m.getterTarget(call, getter, put)
	}
	if put && token.IsExported(call.Name) {
		m.w.reportNoMethod(word.Pos, call.Name, "put refills through a getter, so name one")
		return nil
	}
	if put {
		m.errorf(word.Pos, "put takes a getter, and %s is a tag; %s", call.Name,
			diag.Remedy(call.Name, maps.Keys(m.w.byName), "name a //cache:get method, or use evict"))
		return nil
	}
	if !m.w.checkTagName(word, call.Name) || !m.w.useTag(call, m.Params) {
		return nil
	}
	return &model.Target{Call: call.Call}
}

func (m *method) getterTarget(call *expr.Call, getter *method, put bool) *model.Target {
	pos, hasArguments := call.Pos, call.HasArguments()
	if getter.Batch != nil && !hasArguments {
		getter = m.w.byName[getter.Batch.Owner.Name]
	}
	target := &model.Target{Call: call.Call, Getter: getter.Method, All: !hasArguments, Put: put}
	switch {
	case getter.broken:
	case getter.Batch != nil && getter.Read == nil:
		m.errorf(pos, "%s keeps its entries under %s; name that, with each(ids) for several",
			getter.Name, getter.Batch.Owner.Name)
	case getter.Read == nil:
		m.errorf(pos, "%s is not cached, so it has no entries to evict; mark it //cache:get, or remove this target",
			getter.Name)
	case put && getter.Batch != nil:
		m.errorf(pos, "put cannot refill through the batch %s; use evict", getter.Name)
	case put && !hasArguments:
		m.errorf(pos, "put refills one entry; give the arguments of %s, or use evict for all its entries", getter.Name)
	case !hasArguments:
		// A getter without arguments has one entry, and needs no group.
		target.All = len(getter.Read.Params) > 0 || getter.keyUsesCtx
		getter.Read.Grouped = getter.Read.Grouped || target.All
		return target
	case getter.keyUsesCtx:
		m.errorf(pos,
			"the key of %s reads the context, so its arguments do not name one entry; evict a tag, or all of %[1]s",
			getter.Name)
	case call.GetterArguments(getter.Method):
		getter.refilled = getter.refilled || put
		return target
	}
	m.w.refuse(getter.Name)
	return nil
}
