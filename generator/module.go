package generator

import (
	"bytes"
	"maps"
	"slices"

	"github.com/cachegen/cachegen/generator/build"
	"github.com/cachegen/cachegen/generator/load"
)

// A write evicts the reads of its tables in every package of the module, and the
// tags that those reads attach depend on all the writes. So a run that touches
// tables generates for every package that does, whichever it was asked for.

// buildModule builds the models of the named packages, and of the others whose
// output depends on theirs. It also builds those of peers, which are only for
// checks against them.
func buildModule(program *load.Program) (built []build.Result, peers []*load.Package, err error) {
	named := slices.Clone(program.Roots)
	for _, pkg := range named {
		if usesTables(pkg) || usedTables(pkg) {
			addTablePackages(program, pkg)
		}
	}
	needed := addTagPartners(program, named)
	program.AddPeers()
	for {
		built, err = buildModels(program)
		if err != nil {
			return nil, nil, err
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
			if pkg.Model.Unnamed && !needed[pkg.Source] && !touchesTables(pkg) {
				peers = append(peers, pkg.Source)
			}
		}
		return built, peers, nil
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

// checkBuilds refuses table directives that only some builds have. The output of
// the other files would depend on the build that it was generated for.
func checkBuilds(packages []build.Result) {
	constraints := map[string]map[string]bool{} // by module
	for _, pkg := range packages {
		for _, file := range tableFiles(pkg.Source) {
			module := pkg.Source.ModuleDir()
			if constraints[module] == nil {
				constraints[module] = map[string]bool{}
			}
			constraints[module][file.Constraint()] = true
		}
	}
	for _, pkg := range packages {
		for _, file := range tableFiles(pkg.Source) {
			if file.Constraint() != "" && len(constraints[pkg.Source.ModuleDir()]) > 1 {
				pkg.Problems.Addf(file.Syntax.Package, "this file uses tables only in builds with %s, unlike others "+
					"of the module, so a write could miss a read; give them all one build constraint, or none",
					file.Constraint())
			}
		}
	}
}

// tableFiles returns the files of any build that use tables.
func tableFiles(pkg *load.Package) []*load.File {
	return slices.DeleteFunc(slices.Concat(pkg.Files, pkg.Inactive), func(file *load.File) bool {
		return file.IsTest() || !file.Directives.UsesTables()
	})
}
