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

// isResultTag reports whether the runtime learns only from the result if an entry has the tag.
func isResultTag(t *model.Tables, a tables.Attachment) bool {
	return a.Family == tables.Absent || isLate(t, a.Values)
}

// tableTagNames lists the table tags that come from a read's arguments.
func tableTagNames(t *model.Tables) (names []string) {
	if t == nil {
		return nil
	}
	for _, a := range t.Read.Attachments {
		if !isResultTag(t, a) && !slices.Contains(names, a.Name) {
			names = append(names, a.Name)
		}
	}
	return names
}

// tableResultTags lists the table tags that come from a read's result, each as a cached.ResultTag.
func tableResultTags(t *model.Tables) (tags []jen.Code) {
	if t == nil {
		return nil
	}
	for _, group := range groupBy(t.Read.Attachments, func(a tables.Attachment) *tables.Tag { return a.Tag }) {
		if !slices.ContainsFunc(group, func(a tables.Attachment) bool { return isResultTag(t, a) }) {
			continue
		}
		var tag fields
		tag.set("Name", jen.Lit(group[0].Name))
		tag.setIf(!group[0].Scoped, "Unscoped", true)
		// The rules reach the null entries of a derived read by its other tags.
		tag.setIf(t.Derived && group[0].Family == tables.Shows, "Shown", true)
		tags = append(tags, jen.Line().Values(tag...))
	}
	return tags
}

// tablesOf lists the tables that a method names, for its comment.
func tablesOf(t *model.Tables) []string {
	var names []string
	for _, o := range t.Occurrences {
		names = append(names, o.Table)
	}
	for _, change := range t.Changes {
		names = append(names, change.Table)
	}
	slices.Sort(names)
	return slices.Compact(names)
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
	always := w.evictAll(t.Write.Whole)
	var settled []jen.Code // run once the origin has returned
	var unknownTags, failedTags []*tables.Tag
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
			// After an error, a result that cannot be nil holds zeros, which name no row.
			if e.Declared && slices.ContainsFunc(compiled(t, e.Values), isUnguardedResult) {
				failedTags = append(failedTags, e.Whole...)
			}
		}
	}
	unknown := w.evictAll(unknownTags)
	for _, change := range t.Filters {
		drop := w.optional("bloom", "Drop").Call(jen.Id(targets), w.filterRef(change))
		switch member := change.Member; {
		case member == nil:
			always = append(always, drop)
		case member.Late || member.Fillable:
			settled = append(settled, w.addMember(change, drop)...)
			unknown = append(unknown, drop)
		default:
			always = append(always, w.addMember(change, drop)...)
		}
	}
	return slices.Concat(always,
		w.when("Unknown", unknown), w.when("Failed", w.evictAll(failedTags)), w.when("Returned", settled))
}

func isUnguardedResult(v *model.ColumnValue) bool { return v != nil && v.Late && v.Guards == nil }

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
		start := []jen.Code{w.start(group[0])}
		variables, rest := cover(group, w.cascadeLists)
		for _, variable := range variables {
			statements = append(statements, w.tablesFunc("EvictAll").Call(start[0], jen.Add(variable).Op("...")))
		}
		if len(rest) > 0 {
			statements = append(statements, w.tablesFunc("EvictAll").Call(append(start, nameLiterals(rest)...)...))
		}
	}
	return statements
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
	doubtful := func(e *tables.Eviction) []*model.ColumnValue {
		return either(e.Declared, r.mayBeAbsent(e.Values), nil)
	}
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
	ref.setIf(!change.Scoped && w.model.Scope != nil, "Unscoped", true)
	return w.optional("bloom", "Getter").Values(ref...)
}

// addMember adds the keys of new rows to a Bloom filter, or drops the filter.
func (w tableWrite) addMember(change model.FilterChange, drop jen.Code) []jen.Code {
	member := change.Member
	r := w.newRow(w.Tables)
	r.loops = member.Loops
	add := func() []jen.Code {
		key := w.optional("bloom", "Member").Call(jen.Id(w.targets), w.filterRef(change))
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
			i = len(groups)
			groups = append(groups, nil)
			at[key(item)] = i
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}
