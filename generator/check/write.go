package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"time"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/model"
)

const defaultLockWait = 5 * time.Second

func (m *method) checkWrite() {
	if len(m.directives) == 0 || !slices.Contains(writeVerbs, m.directives[0].Verb) {
		return
	}
	m.Write = &model.Write{}
	for _, d := range m.directives {
		if d.Verb == directive.Tx {
			m.checkTx(d.Pos)
		}
		for _, word := range d.Args {
			if d.Verb == directive.Lock {
				m.checkLock(d, word)
			} else if target := m.checkTarget(word, d.Verb == directive.Put); target != nil {
				m.Write.Targets = append(m.Write.Targets, target)
			}
		}
	}
}

func (m *method) writeEnv() *env {
	e := m.w.globalEnv(m.site)
	e.method, e.params = m, m.Params
	return e
}

func (m *method) checkLock(d *directive.Directive, word directive.Word) {
	if !m.ReturnsErr {
		m.errorf(d.Pos, "%s cannot report a lock that it did not get; add an error result", m.Name)
	}
	e := m.writeEnv()
	e.noResult = "a lock is taken before there is a result"
	x, call := e.call(word, "lock")
	if call == nil || !x.tagArguments(call) {
		return
	}
	m.Write.Locks = append(m.Write.Locks, &model.Lock{Call: call, Wait: settings{{m.site, d}}.duration("wait", defaultLockWait)})
}

func (m *method) checkTarget(word directive.Word, put bool) *model.Target {
	e := m.writeEnv()
	e.results, e.noResult = m.namedResults(), m.Name+" has no result other than an error"
	x, call := e.call(word, "target")
	if call == nil {
		return nil
	}
	if getter := m.w.byName[call.Name]; getter != nil {
		return m.getterTarget(x, call, getter, put)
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
	if !m.w.checkTagName(word, call.Name) {
		return nil
	}
	use := m.w.useTag(word.Pos, call.Name, evicts)
	if !x.tagArguments(call) {
		return nil
	}
	use.call, use.params = call, m.Params
	return &model.Target{Call: call, Shared: m.w.shared[call.Name]}
}

func (m *method) getterTarget(x *expression, call *model.Call, getter *method, put bool) *model.Target {
	pos := x.word.Pos
	syntax, hasArguments := x.root.(*ast.CallExpr)
	if getter.Batch != nil && !hasArguments {
		getter = m.w.byName[getter.Batch.Owner.Name]
	}
	getter.targeted = true
	target := &model.Target{Call: call, Getter: getter.Method, All: !hasArguments, Put: put}
	switch {
	case getter.broken:
	case getter.Batch != nil && getter.Read == nil:
		m.errorf(pos, "%s keeps its entries under %s; name that, with each(ids) for several", getter.Name, getter.Batch.Owner.Name)
	case getter.Read == nil:
		m.errorf(pos, "%s is not cached, so it has no entries to evict; mark it //cache:get, or remove this target", getter.Name)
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
		m.errorf(pos, "the key of %s reads the context, so its arguments do not name one entry; evict a tag, or all of %[1]s", getter.Name)
	case x.getterArguments(call, syntax, getter):
		getter.refilled = getter.refilled || put
		return target
	}
	return nil
}

// getterArguments checks a target as Go would check a call of the getter.
func (x *expression) getterArguments(call *model.Call, syntax *ast.CallExpr, getter *method) bool {
	params, variadic := getter.Read.Params, getter.Variadic
	if batch := getter.Batch; batch != nil {
		variadic = variadic && batch.IDs != len(params)-1
		if !x.spreadIDs(syntax, batch, variadic) {
			return false
		}
	}
	var vars []*types.Var
	for _, param := range params {
		vars = append(vars, types.NewParam(syntax.Pos(), nil, param.Name, param.Type))
	}
	x.getter = types.NewSignatureType(nil, nil, nil, types.NewTuple(vars...), nil, variadic)
	x.declareFunc(syntax.Fun.(*ast.Ident), x.getter)
	if !x.check(syntax) {
		return false
	}
	for _, arg := range syntax.Args {
		if is[*types.Tuple](x.info.TypeOf(arg)) {
			x.errorf(arg.Pos(), "%s has several values; write one expression for each argument", x.source(arg))
			return false
		}
		call.Args = append(call.Args, model.Part{Expr: x.expr(arg)})
	}
	call.Loops, call.Spread = x.loops, syntax.Ellipsis.IsValid()
	return true
}

// spreadIDs lets the target of a batch give a slice of ids, as a call would.
func (x *expression) spreadIDs(syntax *ast.CallExpr, batch *model.Batch, keepEllipsis bool) bool {
	if batch.IDs >= len(syntax.Args) {
		return true
	}
	ids := syntax.Args[batch.IDs]
	if !x.check(ids) {
		return false
	}
	if t := x.info.TypeOf(ids); is[*types.Slice](t) && !types.AssignableTo(t, batch.ID) {
		syntax.Args[batch.IDs] = &ast.CallExpr{Fun: &ast.Ident{NamePos: ids.Pos(), Name: "each"}, Args: []ast.Expr{ids}, Rparen: ids.End() - 1}
		if !keepEllipsis {
			syntax.Ellipsis = 0
		}
	}
	return true
}
