package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/build"
	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
)

// A tagUse is one mention of a tag, by a read or by a write.
type tagUse struct {
	*model.Call
	wrapper *model.Wrapper
	evicts  bool
}

// evictsAll reports whether the use is "evict name", which suits any arguments.
func (u tagUse) evictsAll() bool { return u.evicts && u.IsBare() }

// tagUses lists the tags of each wrapper: those of its reads, then of its writes.
func tagUses(pkg *model.Package) []tagUse {
	var uses []tagUse
	for _, w := range pkg.Wrappers() {
		var evicted []tagUse
		for _, m := range w.Methods {
			if m.Read != nil {
				for _, tag := range m.Read.Tags {
					uses = append(uses, tagUse{Call: tag, wrapper: w})
				}
			}
			if m.Write != nil {
				for _, target := range m.Write.Targets {
					if target.Getter == nil {
						evicted = append(evicted, tagUse{Call: target.Call, wrapper: w, evicts: true})
					}
				}
			}
		}
		uses = append(uses, evicted...)
	}
	return uses
}

func sharedTags(pkg *model.Package) map[string]bool {
	shared := map[string]bool{}
	for _, w := range pkg.Wrappers() {
		for _, tag := range w.Shared {
			shared[tag.Name] = true
		}
	}
	return shared
}

// checkTagPartners looks for typos: tags that are only attached, or only evicted.
func checkTagPartners(pkg build.Result) {
	uses, shared := tagUses(pkg.Model), sharedTags(pkg.Model)
	attached, evicted := map[string]bool{}, map[string]bool{}
	for _, use := range uses {
		if use.evicts {
			evicted[use.Name] = true
		} else {
			attached[use.Name] = true
		}
	}
	excused := func(name string) bool { return shared[name] || mayMention(pkg.Model, name) }
	reported := map[string]bool{}
	for _, use := range uses {
		if attached[use.Name] || excused(use.Name) {
			continue
		}
		reported[use.Name] = true
		candidates := slices.Collect(maps.Keys(attached))
		for _, m := range use.wrapper.Methods {
			candidates = append(candidates, m.Name)
		}
		remedy := "add it to a read's tags=, or write shared=" + use.Name + " on //cache:wrap if another package does"
		pkg.Problems.Addf(use.Pos, "tag %s is evicted but no read has it; %s",
			use.Name, diag.Remedy(use.Name, slices.Values(candidates), remedy))
	}
	// An EvictTag method may be all that evicts a tag, so only a tag that
	// resembles an evicted one is suspect.
	for _, use := range uses {
		if evicted[use.Name] || excused(use.Name) {
			continue
		}
		if near := diag.Nearest(use.Name, maps.Keys(evicted)); near != "" && !reported[near] {
			pkg.Problems.Addf(use.Pos,
				"no write evicts tag %s; did you mean %s? If not, write shared=%[1]s on //cache:wrap", use.Name, near)
		}
	}
	checkSharedAreUsed(pkg, slices.AppendSeq(slices.Collect(maps.Keys(attached)), maps.Keys(evicted)))
}

func checkSharedAreUsed(pkg build.Result, used []string) {
	for _, w := range pkg.Model.Wrappers() {
		for _, tag := range w.Shared {
			if tag.Own && !slices.Contains(used, tag.Name) && !mayMention(pkg.Model, tag.Name) {
				pkg.Problems.Addf(tag.Pos, "no directive in this package uses the shared tag %s; %s",
					tag.Name, diag.Remedy(tag.Name, slices.Values(used), "remove it"))
			}
		}
	}
}

// checkTagAgreement refuses uses of one tag that could never meet. Packages may
// belong to different namespaces, so only shared tags are compared across them.
func checkTagAgreement(packages []build.Result) {
	shared := map[string]bool{}
	for _, pkg := range packages {
		maps.Copy(shared, sharedTags(pkg.Model))
	}
	firstAnywhere := map[string]tagUse{}
	for _, pkg := range packages {
		firstHere := map[string]tagUse{}
		for _, use := range tagUses(pkg.Model) {
			firsts := firstHere
			if shared[use.Name] {
				firsts = firstAnywhere
			}
			if first, seen := firsts[use.Name]; seen {
				compareTags(pkg.Problems, use, first)
			}
			if first, seen := firsts[use.Name]; !seen || first.evictsAll() {
				firsts[use.Name] = use
			}
		}
	}
}

func compareTags(problems *diag.List, use, first tagUse) {
	where := diag.Where(problems.Fset, first.Pos)
	scope, firstScope := use.wrapper.Scope, first.wrapper.Scope
	if (scope == nil) != (firstScope == nil) || scope != nil && scope.Code.Canonical() != firstScope.Code.Canonical() {
		problems.Addf(use.Pos, "tag %s is under %s here but under %s at %s, so neither would evict the other; "+
			"use one scope function, or two tag names",
			use.Name, describeScope(scope), describeScope(firstScope), where)
	}
	kinds, firstKinds := tagKinds(use.Call), tagKinds(first.Call)
	if !use.evictsAll() && !first.evictsAll() && !slices.EqualFunc(kinds, firstKinds, shape.TagKindsMeet) {
		problems.Addf(use.Pos, "tag %s takes (%s) here but (%s) at %s, so they would never match; "+
			"give it the same kinds of argument, or use two tag names",
			use.Name, strings.Join(kinds, ", "), strings.Join(firstKinds, ", "), where)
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
