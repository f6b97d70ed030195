package generator

import (
	"bytes"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/build"
	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/load"
	"github.com/cachegen/cachegen/generator/model"
)

// A write evicts the reads of its tables in every package of the module, and the
// tags that those reads attach depend on all the writes. So a run that touches
// tables generates for every package that does, whichever it was asked for.

// buildModule builds the models of the named packages, and of the others whose
// output depends on theirs.
func buildModule(program *load.Program) ([]build.Result, error) {
	named := slices.Clone(program.Roots)
	for _, pkg := range named {
		if usesTables(pkg) || usedTables(pkg) {
			addTablePackages(program, pkg)
		}
	}
	needed := addTagPartners(program, named)
	for {
		built, err := buildModels(program)
		if err != nil {
			return nil, err
		}
		// Only now is it known which interfaces embed table directives.
		roots := len(program.Roots)
		for _, pkg := range built {
			if pkg.Model.UsesTables() {
				addTablePackages(program, pkg.Source)
			}
		}
		if len(program.Roots) > roots {
			continue
		}
		for _, pkg := range built {
			pkg.Model.Unnamed = !slices.Contains(named, pkg.Source)
		}
		return slices.DeleteFunc(built, func(pkg build.Result) bool {
			return pkg.Model.Unnamed && !needed[pkg.Source] && !touchesTables(pkg)
		}), nil
	}
}

func usesTables(pkg *load.Package) bool {
	return pkg.HasDirectives() &&
		slices.ContainsFunc(pkg.Files, func(f *load.File) bool { return f.Directives.UsesTables() })
}

// usedTables reports whether a package used tables when it was last generated for.
func usedTables(pkg *load.Package) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(pkg.Outputs)), func(text []byte) bool {
		return bytes.Contains(text, []byte(`/cachegen/runtime/tables"`))
	})
}

func touchesTables(pkg build.Result) bool { return usesTables(pkg.Source) || pkg.Model.UsesTables() }

func addTablePackages(program *load.Program, beside *load.Package) {
	for _, pkg := range program.Module() {
		if pkg.ModuleDir() == beside.ModuleDir() && (usesTables(pkg) || pkg.WrapsForeignMethods()) {
			program.AddRoot(pkg)
		}
	}
}

// incomplete reports whether a package must not be written because another has
// problems, which may hide a write that should evict its reads.
func incomplete(pkg build.Result, all []build.Result) bool {
	return pkg.Model.UsesTables() && slices.ContainsFunc(all, func(other build.Result) bool {
		return other.Source.ModuleDir() == pkg.Source.ModuleDir() && touchesTables(other) && other.Problems.Items != nil
	})
}

// tagWords is what the text of a package's directives says of hand-written tags.
type tagWords struct {
	shared, evictedBare map[string]bool
	withArguments       map[string]token.Pos // attached so
}

func tagWordsOf(pkg *load.Package) tagWords {
	words := tagWords{map[string]bool{}, map[string]bool{}, map[string]token.Pos{}}
	if !pkg.HasDirectives() {
		return words
	}
	for _, file := range pkg.Files {
		for _, t := range file.Directives.Types {
			if t.Wrap != nil {
				words.add(t.Wrap)
			}
			for _, m := range t.Methods {
				for _, d := range m.Directives {
					words.add(d)
				}
			}
		}
	}
	return words
}

func (w tagWords) add(d *directive.Directive) {
	if option := d.Options["shared"]; option != nil {
		for _, item := range option.Items {
			w.shared[item.Text] = true
		}
	}
	if option := d.Options["tags"]; option != nil {
		for _, item := range option.Items {
			if name, arguments, _ := strings.Cut(item.Text, "("); len(arguments) > len(")") {
				w.withArguments[name] = item.Pos
			}
		}
	}
	for _, word := range d.Args {
		if d.Verb == directive.Evict && token.IsIdentifier(word.Text) {
			w.evictedBare[word.Text] = true
		}
	}
}

// sharedWholeTags returns the shared tags that the packages evict by their bare name.
func sharedWholeTags(packages []*load.Package) map[string]bool {
	whole := map[string]bool{}
	for _, pkg := range packages {
		words := tagWordsOf(pkg)
		for name := range words.shared {
			if words.evictedBare[name] {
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
			words := tagWordsOf(pkg)
			pos, attaches := words.withArguments[name]
			if !attaches {
				continue
			}
			program.AddRoot(pkg)
			added[pkg] = true
			// Without shared=, a run for that package alone would not look for the write.
			if !words.shared[name] {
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

// checkBuilds refuses table directives that only some builds have. The output of
// the other files would depend on the build that it was generated for.
func checkBuilds(packages []build.Result) {
	first := map[string]*model.File{}
	for _, pkg := range packages {
		for _, file := range pkg.Model.Files {
			if file.UsesTables() && first[pkg.Source.ModuleDir()] == nil {
				first[pkg.Source.ModuleDir()] = file
			}
		}
	}
	for _, pkg := range packages {
		other := first[pkg.Source.ModuleDir()]
		for _, file := range slices.Concat(pkg.Source.Files, pkg.Source.Inactive) {
			if other == nil || file.IsTest() || !file.Directives.UsesTables() || file.Constraint() == other.Constraint {
				continue
			}
			pkg.Problems.Addf(file.Syntax.Package, "this file and the one with %s (%s) both use tables, but not in the "+
				"same builds, so a write could miss a read; give both the same build constraint, or none",
				other.Wrappers[0].Label, diag.Where(pkg.Problems.Fset, other.Wrappers[0].Interface.Pos()))
		}
	}
}
