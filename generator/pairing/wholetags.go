package pairing

import (
	"slices"

	"github.com/cachegen/cachegen/generator/build"
	"github.com/cachegen/cachegen/generator/model"
)

// WholeTags lets "evict name" reach a tag for all its arguments, in constant
// time: every read that has name(args) also gets the bare name. elsewhere has
// the shared tags that other packages evict by their bare name.
func WholeTags(pkg build.Result, elsewhere map[string]bool) {
	whole := map[string]bool{}
	for _, w := range pkg.Model.Wrappers() {
		for _, tag := range w.Shared {
			whole[tag.Name] = whole[tag.Name] || elsewhere[tag.Name]
		}
		for _, m := range w.Methods {
			if m.Write == nil {
				continue
			}
			for _, target := range m.Write.Targets {
				whole[target.Name] = whole[target.Name] || target.Getter == nil && target.IsBare()
			}
		}
	}
	for _, w := range pkg.Model.Wrappers() {
		for _, m := range w.Methods {
			if m.Read != nil {
				addBareTags(m.Read, whole)
			}
		}
	}
}

func addBareTags(read *model.Read, whole map[string]bool) {
	for _, tag := range read.Tags {
		isBare := func(other *model.Call) bool { return other.Name == tag.Name && other.Args == nil }
		if whole[tag.Name] && !slices.ContainsFunc(read.Tags, isBare) {
			read.Tags = append(read.Tags, &model.Call{Name: tag.Name, Source: tag.Name, Pos: tag.Pos})
		}
	}
}
