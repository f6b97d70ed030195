package templates

import (
	"cmp"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/tables"
)

// A cascadeList is a variable with the tags that the cascades of one write evict
// whole. It is made from the lists of writes further down, so that the output for a
// chain of n tables names n tags and not n²/2.
type cascadeList struct {
	variable string
	method   *model.Method
	tags     []*tables.Tag
}

// Fewer tags than this are written where they are evicted.
const minCascadeList = 8

// declareCascadeLists must run before the wrapper's writes are written.
func (w *wrapper) declareCascadeLists() []jen.Code {
	for _, m := range w.model.Methods {
		if m.Tables == nil || m.Tables.Write == nil {
			continue
		}
		for _, tags := range groupBy(m.Tables.Write.Cascaded, func(tag *tables.Tag) bool { return tag.Scoped }) {
			if len(tags) >= minCascadeList {
				w.cascadeLists = append(w.cascadeLists, &cascadeList{method: m, tags: tags})
			}
		}
	}
	slices.SortStableFunc(w.cascadeLists, func(a, b *cascadeList) int { return cmp.Compare(len(a.tags), len(b.tags)) })
	var declarations []jen.Code
	for i, list := range w.cascadeLists {
		prefix := model.Unexport(w.model.Interface.Name())
		list.variable = w.Declare(prefix + model.Capitalize(list.method.Name) + "Cascade")
		parts, rest := cover(list.tags, w.cascadeLists[:i])
		if len(rest) > 0 {
			parts = append(parts, jen.Index().String().Values(nameLiterals(rest)...))
		}
		value := parts[0]
		if len(parts) > 1 {
			value = jen.Id(w.qualified("slices", "slices", "Concat")).Call(parts...)
		}
		comment := doc(list.variable, "is the tags that the cascades of", list.method.Name, "evict whole.")
		declarations = append(declarations, comment.Var().Id(list.variable).Op("=").Add(value))
	}
	return declarations
}

// cover splits tags into the lists that they include in full, longest first, and the rest.
func cover(tags []*tables.Tag, lists []*cascadeList) (variables []jen.Code, rest []*tables.Tag) {
	left := map[*tables.Tag]bool{}
	for _, tag := range tags {
		left[tag] = true
	}
	isTaken := func(tag *tables.Tag) bool { return !left[tag] }
	for _, list := range slices.Backward(lists) {
		if slices.ContainsFunc(list.tags, isTaken) {
			continue
		}
		variables = append(variables, jen.Id(list.variable))
		for _, tag := range list.tags {
			delete(left, tag)
		}
	}
	return variables, slices.DeleteFunc(slices.Clone(tags), isTaken)
}

// nameLiterals lists the names of tags, sorted and several to a line.
func nameLiterals(tags []*tables.Tag) []jen.Code {
	var names []string
	for _, tag := range tags {
		names = append(names, tag.Name)
	}
	slices.Sort(names)
	return filledLines(slices.Compact(names))
}
