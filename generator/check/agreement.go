package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
)

// checkTagAgreement refuses uses of one tag that could never meet. Packages may
// belong to different namespaces, so only shared tags are compared across them.
func checkTagAgreement(checkers []*checker) {
	shared := map[string]bool{}
	for _, c := range checkers {
		maps.Copy(shared, c.tags.isShared)
	}
	everywhere := map[string]*tagUse{}
	for _, c := range checkers {
		here := map[string]*tagUse{}
		for _, use := range c.tags.uses {
			first := here
			if shared[use.name] {
				first = everywhere
			}
			switch {
			case use.call == nil:
			case first[use.name] == nil:
				first[use.name] = use
			default:
				c.compareTags(use, first[use.name])
			}
		}
	}
}

func (c *checker) compareTags(use, first *tagUse) {
	scope, firstScope := use.wrapper.model.Scope, first.wrapper.model.Scope
	if (scope == nil) != (firstScope == nil) || scope != nil && canonical(scope.Code) != canonical(firstScope.Code) {
		c.errorf(use.pos, "tag %s is under %s here but under %s at %s, so neither would evict the other; use one scope function, or two tag names",
			use.name, describeScope(scope), describeScope(firstScope), c.where(first.pos))
	}
	kinds, firstKinds := tagKinds(use.call), tagKinds(first.call)
	if !slices.EqualFunc(kinds, firstKinds, shape.TagKindsMeet) {
		c.errorf(use.pos, "tag %s takes (%s) here but (%s) at %s, so they would never match; give it the same kinds of argument, or use two tag names",
			use.name, strings.Join(kinds, ", "), strings.Join(firstKinds, ", "), c.where(first.pos))
	}
}

func describeScope(scope *model.Expr) string {
	if scope == nil {
		return "no scope"
	}
	return "scope=" + scope.Source
}

func tagKinds(call *model.Call) []string {
	var kinds []string
	for _, arg := range call.Args {
		kinds = append(kinds, arg.Shape.TagKind())
	}
	return kinds
}
