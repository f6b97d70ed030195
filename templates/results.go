package templates

import (
	"go/types"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
)

// This file writes the methods of a call that inspect its results: Until, Unless and Missing.

func (s *spec) until() {
	until := s.read.Until
	if until == nil {
		return
	}
	timeType := s.Qual("time", "time", "Time")
	body := s.guarded(until.Guards, []jen.Code{jen.Return(s.expr(until))})
	if until.Guards != nil {
		body = append(body, jen.Return(jen.Add(timeType).Values()))
	}
	s.addWithContext("Until", nil, timeType, body...)
}

func (s *spec) unless() {
	if unless := s.read.Unless; unless != nil {
		condition := s.conjunction(slices.Concat(unless.Guards, []model.Code{unless.Code}))
		s.addWithContext("Unless", nil, jen.Bool(), jen.Return(jen.Id(condition)))
	}
}

// missing writes Missing, which reports that a result has no row to take tags from. The
// runtime then evicts its entry like a null one. A false positive only costs hits.
func (s *spec) missing() {
	r := s.read
	tags := r.tagsFrom(true)
	if r.resultTags() == nil {
		return
	}
	var condition string
	last := len(r.Types) - 1
	switch {
	case gotypes.IsList(r.Types[0]) || gotypes.Is[*types.Map](r.Types[0]):
		condition = "len(" + s.ret + ") == 0"
	case last > 0 && types.Identical(r.Types[last], types.Typ[types.Bool]):
		condition = "!" + s.results[last]
	default:
		condition = s.noTagValues(tags)
	}
	if condition != "" {
		s.add("Missing", nil, jen.Bool(), jen.Return(jen.Id(condition)))
	}
}

// noTagValues returns the condition that a result gives none of its tags a value, or "".
// That is so for a page whose list is empty, and for the zero row that gorm's Find
// returns with no error.
func (s *spec) noTagValues(tags []*model.Call) string {
	var tests []string
	for _, tag := range tags {
		test := s.noValue(tag)
		if test == "" {
			return ""
		}
		if !slices.Contains(tests, test) {
			tests = append(tests, test)
		}
	}
	return strings.Join(tests, " && ")
}

func (s *spec) noValue(tag *model.Call) string {
	for _, loop := range tag.Loops {
		if onlyReadsResults(loop.Over.Code) {
			return s.orNil(loop.Over.Guards, "len("+s.text(loop.Over.Code)+") == 0")
		}
	}
	if s.read.NilIsNull { // the origin has a plainer way to say that there is no row
		return ""
	}
	for _, arg := range tag.Args {
		if onlyReadsResults(arg.Code) && arg.Shape.Flat() && types.Comparable(arg.Type) {
			return s.orNil(arg.Guards, s.qualified(codecPath, "codec", "IsZero")+"("+s.text(arg.Code)+")")
		}
	}
	return ""
}

func onlyReadsResults(code model.Code) bool {
	return code.Uses(model.Result) && !code.Uses(model.Element) && !code.Uses(model.Context)
}

// orNil makes a condition hold too if there is a nil pointer on the way to it.
func (s *spec) orNil(guards []model.Code, condition string) string {
	// Missing is not asked of a nil result.
	guards = slices.DeleteFunc(slices.Clone(guards), func(guard model.Code) bool {
		return s.read.NilIsNull && s.text(guard) == s.ret+" != nil"
	})
	if len(guards) == 0 {
		return condition
	}
	return "(!(" + s.conjunction(guards) + ") || " + condition + ")"
}
