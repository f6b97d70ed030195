package templates

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/tables"
)

// tableTags attaches those of a read's table tags that come from its result, or
// those that do not.
func (s *scope) tableTags(tags string, t *model.Tables, fromResult bool) []jen.Code {
	if t == nil {
		return nil
	}
	attachments := slices.DeleteFunc(slices.Clone(t.Read.Attachments), func(a tables.Attachment) bool {
		return a.Family == tables.Absent || isLate(t, a.Values) != fromResult
	})
	var statements []jen.Code
	for _, group := range groupBy(attachments, func(a tables.Attachment) string { return loopsKey(t, a.Values) }) {
		r := s.newRow(t)
		for _, a := range group {
			r.need(a.Values)
		}
		attach := func() []jen.Code {
			var body []jen.Code
			for _, a := range group {
				start := jen.Id(tags).Dot(either(a.Scoped, "Add", "AddUnscoped")).Call(jen.Lit(a.Name))
				body = append(body, r.write(start, a.Values))
			}
			return body
		}
		// An empty list of ids is how a filter says "any", so its column is left blank.
		statements = append(statements, r.evaluate(attach, either(t.Derived || fromResult, nil, attach))...)
	}
	return statements
}

// tableTagNames sorts the names of a read's table tags by how the runtime treats them.
func tableTagNames(t *model.Tables) (fromArgs, fromResult, shown []string) {
	if t == nil {
		return nil, nil, nil
	}
	for _, a := range t.Read.Attachments {
		switch {
		case a.Family == tables.Absent:
			fromResult = append(fromResult, a.Name) // only null entries have it
		case !isLate(t, a.Values):
			fromArgs = append(fromArgs, a.Name)
		case t.Derived:
			shown = append(shown, a.Name) // the rules reach its null entries by other tags
		default:
			fromResult = append(fromResult, a.Name)
		}
	}
	return fromArgs, fromResult, shown
}

// A tableWrite writes the part of a Targets function that comes from tables.
type tableWrite struct {
	*scope
	*model.Tables
	targets string
}

// tableTargets evicts what a write's changes reach.
func (s *scope) tableTargets(targets string, t *model.Tables) []jen.Code {
	if t == nil {
		return nil
	}
	w := tableWrite{s, t, targets}
	always, settled := w.evictAll(t.Write.Whole), []jen.Code(nil)
	var unknownTags []*tables.Tag
	key := func(e *tables.Eviction) string { return either(w.waits(e), "after ", "") + loopsKey(t, e.Values) }
	for _, group := range groupBy(t.Write.Evictions, key) {
		if w.waits(group[0]) {
			settled = append(settled, w.evictByValue(group)...)
		} else {
			always = append(always, w.evictByValue(group)...)
		}
		for _, e := range group {
			if isLate(t, e.Values) || isFillable(t, e.Values) {
				unknownTags = append(unknownTags, e.Whole...)
			}
		}
	}
	unknown := w.evictAll(unknownTags)
	for _, change := range t.Filters {
		drop := jen.Id(targets).Dot("DropFilter").Call(w.filterRef(change))
		switch member := change.Member; {
		case member == nil:
			always = append(always, drop)
		case member.Late || member.Fillable:
			settled, unknown = append(settled, w.addMember(change, drop)...), append(unknown, drop)
		default:
			always = append(always, w.addMember(change, drop)...)
		}
	}
	return slices.Concat(always, w.when("Returned", settled), w.when("Unknown", unknown))
}

// waits reports whether an eviction's values exist only after the call.
func (w tableWrite) waits(e *tables.Eviction) bool {
	return isLate(w.Tables, e.Values) || !e.Existing && isFillable(w.Tables, e.Values)
}

func (w tableWrite) when(state string, body []jen.Code) []jen.Code {
	if body == nil {
		return nil
	}
	return []jen.Code{jen.If(jen.Id(w.targets).Dot(state).Call()).Block(body...)}
}

func (w tableWrite) start(tag *tables.Tag) *jen.Statement {
	return jen.Id(w.targets).Dot(either(tag.Scoped, "Tag", "UnscopedTag"))
}

// evictAll evicts tags that have no values.
func (w tableWrite) evictAll(tags []*tables.Tag) []jen.Code {
	var statements []jen.Code
	for _, group := range groupBy(tags, func(tag *tables.Tag) bool { return tag.Scoped }) {
		var names []string
		for _, tag := range group {
			names = append(names, tag.Name)
		}
		slices.Sort(names)
		arguments := append([]jen.Code{w.start(group[0])}, filledLines(slices.Compact(names))...)
		statements = append(statements, w.tablesFunc("EvictAll").Call(arguments...))
	}
	return statements
}

// filledLines lists string literals, several to a line.
func filledLines(texts []string) []jen.Code {
	const width = 60
	var literals []jen.Code
	used := 0
	for _, text := range texts {
		literal := jen.Lit(text)
		if used > 0 && used+len(text) > width {
			literal, used = jen.Line().Add(literal), 0
		}
		literals, used = append(literals, literal), used+len(text)+len(`"", `)
	}
	return literals
}

// evictByValue writes evictions that need the same loops.
func (w tableWrite) evictByValue(evictions []*tables.Eviction) []jen.Code {
	r := w.newRow(w.Tables)
	var whole []*tables.Tag
	for _, e := range evictions {
		r.need(e.Values)
		if e.Declared {
			whole = append(whole, e.Whole...)
		}
	}
	body := func() []jen.Code { return w.evictIfGiven(r, evictions, nil) }
	return r.evaluate(body, either(whole == nil, nil, func() []jen.Code { return w.evictAll(whole) }))
}

// evictIfGiven falls back on wider tags for the values that turn out to be absent.
// lastResort is the whole tags of the evictions that these stand in for.
func (w tableWrite) evictIfGiven(r *row, evictions []*tables.Eviction, lastResort []*tables.Tag) []jen.Code {
	var statements []jen.Code
	doubtful := func(e *tables.Eviction) []*model.ColumnValue { return either(e.Declared, r.mayBeAbsent(e.Values), nil) }
	for _, group := range groupBy(evictions, func(e *tables.Eviction) string { return sources(doubtful(e)) }) {
		var narrow, otherwise []jen.Code
		whole := slices.Clone(lastResort)
		for _, e := range group {
			if e.Blanks {
				arguments := append([]jen.Code{w.start(e.Tag), jen.Lit(e.Name)}, r.codes(e.Values)...)
				narrow = append(narrow, w.tablesFunc("Evict").Call(arguments...))
			} else {
				narrow = append(narrow, r.write(w.start(e.Tag).Call(jen.Lit(e.Name)), e.Values))
			}
			if e.Wider != nil {
				otherwise = append(otherwise, w.evictIfGiven(r, e.Wider, e.Whole)...)
			} else {
				whole = append(whole, e.Whole...)
			}
		}
		values := doubtful(group[0])
		if values == nil {
			statements = append(statements, narrow...)
			continue
		}
		given := w.tablesFunc("Given").CallFunc(func(g *jen.Group) {
			for _, value := range values {
				g.Add(r.code(value))
			}
		})
		otherwise = append(otherwise, w.evictAll(whole)...)
		statements = append(statements, jen.If(given).Block(narrow...).Else().Block(otherwise...))
	}
	return statements
}

func (w tableWrite) filterRef(change model.FilterChange) jen.Code {
	var ref fields
	ref.set("Name", jen.Lit(change.Getter.Name))
	ref.setIf(change.Getter.Package != "", "Package", change.Getter.Package)
	ref.setIf(change.Getter.Secret, "Secret", true)
	return w.cached("Ref").Values(ref...)
}

// addMember adds the keys of new rows to a Bloom filter, or drops the filter.
func (w tableWrite) addMember(change model.FilterChange, drop jen.Code) []jen.Code {
	member := change.Member
	r := w.newRow(w.Tables)
	r.loops = member.Loops
	add := func() []jen.Code {
		key := jen.Id(w.qualified(runtimePath+"/bloom", "bloom", "Member")).Call(jen.Id(w.targets), w.filterRef(change))
		return w.guarded(member.Guards, []jen.Code{w.codecs.WriteKey(key, w.expr(member.Expr), member.Key)}, drop)
	}
	return r.evaluate(add, either(w.Derived, nil, func() []jen.Code { return []jen.Code{drop} }))
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// groupBy keeps the order in which the groups, and the items of each, first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	at := map[K]int{}
	for _, item := range items {
		i, seen := at[key(item)]
		if !seen {
			i, groups = len(groups), append(groups, nil)
			at[key(item)] = i
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}
