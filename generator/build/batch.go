package build

import (
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
)

func (m *method) buildBatch() {
	d := m.directive(directive.Batch)
	if d == nil {
		return
	}
	batch := &model.Batch{Owner: m.Method}
	if !m.findIDs(d.Args[0], batch) || !m.findElement(d, batch) {
		m.abandon()
		return
	}
	params := slices.Clone(m.Params)
	params[batch.IDs].Type = batch.ID
	if of := d.Options["of"]; of != nil {
		if !m.shareEntries(d, params, batch) {
			m.abandon()
			return
		}
		m.Evictor = m.w.addMethod(d.Pos, "Evict", m.Name, m.fn.Exported())
		m.w.reads = append(m.w.reads, m)
	} else {
		m.newRead(d, params, []types.Type{batch.Elem}, batch.IDs)
		m.buildStaleness()
		for i := range params {
			batch.Args = append(batch.Args, i)
		}
	}
	m.Batch, batch.Owner.Read.Batched = batch, true
}

func (m *method) findIDs(ids directive.Word, batch *model.Batch) bool {
	batch.IDs = model.ParamIndex(m.Params, ids.Text)
	if batch.IDs < 0 {
		m.errorf(ids.Pos, "%s has no parameter %s; %s", m.Name, ids.Text,
			diag.Remedy(ids.Text, slices.Values(model.ParamNames(m.Params)), "name the slice of ids first"))
		return false
	}
	slice, ok := m.Params[batch.IDs].Type.Underlying().(*types.Slice)
	if !ok {
		m.errorf(ids.Pos, "%s has type %s; a batch needs a slice of ids, or a variadic",
			ids.Text, m.w.typeName(m.Params[batch.IDs].Type))
		return false
	}
	batch.ID = slice.Elem()
	return true
}

func (m *method) findElement(d *directive.Directive, batch *model.Batch) bool {
	by := d.Options["by"]
	var result types.Type
	if len(m.Results) == 1 {
		result = m.Results[0].Underlying()
	}
	switch result := result.(type) {
	case *types.Map:
		batch.Elem = result.Elem()
		switch {
		case by != nil:
			m.errorf(by.Name.Pos, "by has no effect, since the keys of the result are the ids; remove it")
		case !types.Identical(result.Key(), batch.ID):
			m.errorf(d.Pos, "the ids have type %s but the result is keyed by %s; key it by the ids, or use //cache:get",
				m.w.typeName(batch.ID), m.w.typeName(result.Key()))
		default:
			return true
		}
	case *types.Slice:
		batch.Elem = result.Elem()
		if by != nil {
			batch.By = m.buildBy(by.Value, batch)
			return batch.By != nil
		}
		m.errorf(d.Pos,
			"a batch that returns a slice needs by= to tell which id an element has; name the field, as in by=ID")
	default:
		m.errorf(d.Pos, "a batch returns one slice or map, and perhaps an error; "+
			"cache the results of %s together with //cache:get", m.Name)
	}
	return false
}

var mentionsRet = regexp.MustCompile(`(^|[^\pL\d_.])ret($|[^\pL\d_])`)

// buildBy reads by=Field as the expression ret.Field.
func (m *method) buildBy(by directive.Word, batch *model.Batch) *model.Expr {
	const prefix = "ret."
	if !mentionsRet.MatchString(by.Text) {
		by = directive.Word{Text: prefix + by.Text, Pos: by.Pos - token.Pos(len(prefix))}
	}
	e := m.w.exprs.Env(m.site)
	e.Results = []model.Param{{Type: batch.Elem}}
	expr := e.Value(by, batch.ID, "by")
	if expr == nil {
		return nil
	}
	// The runtime skips nil elements.
	if guards := len(expr.Guards); guards > 1 || guards == 1 && !gotypes.Is[*types.Pointer](batch.Elem) {
		m.errorf(by.Pos, "%s passes through a pointer that may be nil; "+
			"write a function from an element to its id, as in by=idOf(ret)", by.Text)
		return nil
	}
	return expr
}

func (m *method) shareEntries(d *directive.Directive, params []model.Param, batch *model.Batch) bool {
	of := d.Options["of"].Value
	getter := m.w.byName[of.Text]
	switch {
	case getter == nil:
		m.w.reportNoMethod(of.Pos, of.Text, "name the //cache:get method that returns one element")
		return false
	case getter.broken:
		return false
	case getter.directive(directive.Get) == nil:
		m.errorf(of.Pos,
			"%s is not a //cache:get method; name one, or remove of= to give the batch entries of its own", of.Text)
		return false
	case len(getter.Results) != 1 || !sameButForPointer(getter.Results[0], batch.Elem):
		m.errorf(of.Pos, "%s does not return just one %s, so it cannot share entries with %s; remove of=",
			of.Text, m.w.typeName(batch.Elem), m.Name)
		return false
	case getter.ReturnsErr && !m.ReturnsErr:
		m.errorf(of.Pos,
			"%s waits for loads of %s and could not report a cancelled wait; add an error result, or remove of=",
			m.Name, of.Text)
		return false
	}
	for name, option := range d.Options {
		if name != "of" && name != "by" && name != "ignore" {
			m.errorf(option.Name.Pos, "a batch with of= has the options of its getter; move %s to %s", name, of.Text)
		}
	}
	batch.Owner = getter.Method
	m.settings = m.settingsOf(d)
	m.ignored = m.ignoredParams(params)
	m.refuseContextIgnores(of.Text)
	for i, param := range params {
		if m.ignored[i] && getter.Read.Stale > 0 {
			m.checkShareable(d.Pos, param, "remove of=, or set stale=off on "+of.Text)
		}
	}
	return m.matchParams(of, params, getter, batch)
}

func sameButForPointer(a, b types.Type) bool {
	return types.Identical(a, b) || types.Identical(a, types.NewPointer(b)) || types.Identical(types.NewPointer(a), b)
}

// matchParams pairs the batch's parameters with the getter's: by name, ids with
// id, and the rest by type. Order would swap (org, ids) against (id, orgID), and
// store one row under another's key.
func (m *method) matchParams(of directive.Word, params []model.Param, getter *method, batch *model.Batch) bool {
	batch.Args = slices.Repeat([]int{-1}, len(getter.Params))
	var rest []int
	for i, param := range params {
		j := slices.IndexFunc(getter.Params, func(p model.Param) bool { return p.Name == param.Name })
		if j < 0 && i == batch.IDs {
			j = slices.IndexFunc(getter.Params, func(p model.Param) bool {
				return p.Name == model.ElementName(param.Name)
			})
		}
		switch {
		case j >= 0 && batch.Args[j] < 0 && types.Identical(param.Type, getter.Params[j].Type):
			batch.Args[j] = i
		case !m.ignored[i]:
			rest = append(rest, i)
		}
	}
	for j, param := range getter.Params {
		fits := slices.DeleteFunc(slices.Clone(rest), func(i int) bool {
			return !types.Identical(params[i].Type, param.Type)
		})
		switch {
		case batch.Args[j] >= 0:
		case len(fits) > 1:
			m.errorf(of.Pos,
				"either %s or %s could be the %s of %s; name the parameters of both methods alike, with ids for id",
				params[fits[0]].Name, params[fits[1]].Name, param.Name, of.Text)
			return false
		case len(fits) == 1 && (!getter.ignored[j] || fits[0] != batch.IDs):
			batch.Args[j] = fits[0]
			rest = slices.DeleteFunc(rest, func(i int) bool { return i == fits[0] })
		case !getter.ignored[j]:
			m.errorf(of.Pos,
				"%s takes %s %s, and %s has no parameter to match it; give them one name and type, or remove of=",
				of.Text, param.Name, m.w.typeName(param.Type), m.Name)
			return false
		}
	}
	if j := slices.Index(batch.Args, batch.IDs); j < 0 || getter.ignored[j] {
		m.errorf(of.Pos, "the key of %s has no place for one of %s; name the getter for a single id",
			of.Text, params[batch.IDs].Name)
		return false
	}
	if len(rest) > 0 {
		m.errorf(of.Pos,
			"%s has no parameter to match %s; write ignore=%[2]s if it does not affect the result, or remove of=",
			of.Text, params[rest[0]].Name)
		return false
	}
	return true
}
