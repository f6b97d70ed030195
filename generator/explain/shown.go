package explain

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
)

// A tag from the rows of a list reaches only the entries that show such a row. To
// say just "evicted by" would hide that other entries may depend on it too.

// reachesOnlyShownRows reports whether a read takes every tag that the write
// evicts from the rows of its result.
func reachesOnlyShownRows(write *model.Method, read *Read) bool {
	for _, target := range write.Write.Targets {
		reaches := func(tag *model.Call) bool {
			isFromRows := tag.Loops != nil && tag.Uses(model.Result)
			return tag.Name == target.Name && (!isFromRows || target.IsBare())
		}
		if target.Getter == nil && slices.ContainsFunc(read.entry.Tags, reaches) ||
			target.Getter != nil && target.Getter.Read == read.entry {
			return false
		}
	}
	return true
}

var (
	skipping = regexp.MustCompile(`(?i)(^|\.)(offset|skip|page|page_?(no|num|number|index))$`)
	counting = regexp.MustCompile(`(?i)^[^.]*\.(total\w*|count)$`)
)

// warnOfUnshownRows warns if a read seems to depend on rows that it does not show.
func (r *Read) warnOfUnshownRows() {
	if r.EvictedIfShownBy == nil || r.Of != "" {
		return
	}
	var signs []string
	for _, part := range r.entry.Key {
		signs = append(signs, slices.DeleteFunc(append(fieldPaths(part.Shape), part.Source), notMatching(skipping))...)
	}
	for i, result := range r.entry.Results {
		if i > 0 && result.TagKind() == "integer" {
			signs = append(signs, model.ResultName(i))
		}
		if result.Kind != shape.Slice {
			signs = append(signs, slices.DeleteFunc(fieldPaths(result), notMatching(counting))...)
		}
	}
	if signs != nil {
		writes := strings.Join(r.owner.shorten(r.EvictedIfShownBy), " or ")
		r.Warnings = append(r.Warnings, Warning{"unshown-rows", "this seems to page or count (" + signs[0] + "), so " +
			"entries that do not show a row go stale if " + writes + " adds, removes or moves it; " +
			"use reads=, or evict a tag made from the arguments"})
	}
}

func fieldPaths(s *shape.Shape) []string {
	var paths []string
	for _, path := range s.FieldPaths() {
		paths = append(paths, path.Path)
	}
	return paths
}

func notMatching(pattern *regexp.Regexp) func(string) bool {
	return func(text string) bool { return !pattern.MatchString(text) }
}
