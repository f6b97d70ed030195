package generator

import (
	"go/token"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/load"
	"github.com/cachegen/cachegen/generator/model"
)

// "evict name" reaches a tag for all its arguments only if the reads that have it
// were generated knowing so. For a shared tag they may be in other packages, whose
// directives are enough to tell: their types need not be loaded.

// tagMentions is what the text of a package's directives says of hand-written tags.
type tagMentions struct {
	shared, evictedBare map[string]bool
	withArguments       map[string]token.Pos // where a read attaches the tag with arguments
}

func tagMentionsOf(pkg *load.Package) tagMentions {
	mentions := tagMentions{map[string]bool{}, map[string]bool{}, map[string]token.Pos{}}
	if !pkg.HasDirectives() {
		return mentions
	}
	for _, file := range pkg.Files {
		for _, d := range file.Directives.OnTypes() {
			mentions.add(d)
		}
	}
	return mentions
}

func (m tagMentions) add(d *directive.Directive) {
	if option := d.Options["shared"]; option != nil {
		for _, item := range option.Items {
			m.shared[item.Text] = true
		}
	}
	if option := d.Options["tags"]; option != nil {
		for _, item := range option.Items {
			if name, arguments, _ := strings.Cut(item.Text, "("); len(arguments) > len(")") {
				m.withArguments[name] = item.Pos
			}
		}
	}
	for _, word := range d.Args {
		if d.Verb == directive.Evict && token.IsIdentifier(word.Text) {
			m.evictedBare[word.Text] = true
		}
	}
}

// sharedWholeTags returns the shared tags that the packages evict by their bare name.
func sharedWholeTags(packages []*load.Package) map[string]bool {
	whole := map[string]bool{}
	for _, pkg := range packages {
		mentions := tagMentionsOf(pkg)
		for name := range mentions.shared {
			if mentions.evictedBare[name] {
				whole[name] = true
			}
		}
	}
	return whole
}

// addTagPartners adds the packages whose reads need a further tag, because one of
// the named packages evicts a shared tag for all its arguments.
func addTagPartners(program *load.Program, named []*load.Package) map[*load.Package]bool {
	added := map[*load.Package]bool{}
	for name := range sharedWholeTags(named) {
		for _, pkg := range program.Module() {
			mentions := tagMentionsOf(pkg)
			pos, attaches := mentions.withArguments[name]
			if !attaches {
				continue
			}
			program.AddRoot(pkg)
			added[pkg] = true
			// Without shared=, a run for that package alone would not look for the write.
			if !mentions.shared[name] {
				pkg.Problems.Addf(pos, "another package evicts tag %s for all its arguments; "+
					"write shared=%[1]s on //cache:wrap here too", name)
			}
		}
	}
	return added
}

// wholeTagsFor returns the shared tags that the module evicts whole, if they can
// concern pkg.
func wholeTagsFor(program *load.Program, pkg *model.Package) map[string]bool {
	if !slices.ContainsFunc(pkg.Wrappers(), func(w *model.Wrapper) bool { return w.Shared != nil }) {
		return nil
	}
	return sharedWholeTags(program.Module())
}
