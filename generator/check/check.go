// Package check holds directives against the types that they are written on,
// and turns them into the model of what to generate.
package check

import (
	"go/token"
	"slices"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/load"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
)

// A Result is the outcome for one package. With problems, the model is partial.
type Result struct {
	Source   *load.Package
	Model    *model.Package
	Problems []diag.Diagnostic
}

// Program checks each of the program's roots.
func Program(program *load.Program) []Result {
	r := &run{program: program, indexes: map[string]*index{}, reached: map[*directive.Type]bool{}}
	var checkers []*checker
	for _, pkg := range program.Roots {
		c := &checker{run: r, pkg: pkg, problems: diag.List{Fset: program.Fset}, resolved: map[qualifiedName]resolution{}}
		c.problems.Items = append(c.problems.Items, pkg.Problems.Items...)
		c.checkPackage()
		checkers = append(checkers, c)
	}
	checkEntryNames(checkers)
	checkTagAgreement(checkers)
	var results []Result
	for _, c := range checkers {
		c.reportUnreached()
		results = append(results, Result{c.pkg, c.model, c.problems.Items})
	}
	return results
}

// A run is the state that packages share.
type run struct {
	program *load.Program
	indexes map[string]*index
	reached map[*directive.Type]bool
}

// A checker checks one package.
type checker struct {
	*run
	pkg      *load.Package
	problems diag.List
	model    *model.Package
	shapes   *shape.Analyzer

	declared   map[string]token.Pos // package-level names that output must not repeat
	resolved   map[qualifiedName]resolution
	entryNames []entryName
	tags       tagTable
}

func (c *checker) errorf(pos token.Pos, format string, args ...any) {
	c.problems.Addf(pos, format, args...)
}

// where gives a position for use inside a message.
func (c *checker) where(pos token.Pos) string { return shortPosition(c.program.Fset, pos) }

func (c *checker) checkPackage() {
	c.model = &model.Package{Types: c.pkg.Types}
	for _, file := range c.pkg.Inactive {
		for _, decl := range file.Directives.Types {
			if file.IsTest() && decl.Wrap != nil {
				c.errorf(decl.Spec.Pos(), "cachegen does not generate for test files; move %s to a file that is not a test", decl.Spec.Name.Name)
			}
		}
	}
	if !c.pkg.HasDirectives() {
		return
	}
	c.collectNames()
	c.checkImportDirectives()

	// Codecs come along with embedded interfaces, so method sets are first.
	wrappers := map[*load.File][]*wrapper{}
	var all []*wrapper
	for _, file := range c.pkg.Files {
		for _, decl := range file.Directives.Types {
			if decl.Wrap == nil {
				continue
			}
			if w := c.newWrapper(file, decl); w != nil {
				wrappers[file] = append(wrappers[file], w)
				all = append(all, w)
			}
		}
	}
	sources := c.directiveSources(all)
	for _, other := range sources[1:] { // a mistake there would leave something out of these wrappers
		c.problems.Items = append(c.problems.Items, other.Problems.Items...)
	}
	c.shapes = shape.NewAnalyzer(c.pkg.Types, c.codecs(sources))
	for _, file := range c.pkg.Files {
		if len(wrappers[file]) == 0 {
			continue
		}
		output := &model.File{Path: model.OutputPath(file.Path), Constraint: file.Constraint()}
		for _, w := range wrappers[file] {
			w.check()
			output.Wrappers = append(output.Wrappers, w.model)
		}
		c.model.Files = append(c.model.Files, output)
	}
	c.checkTagPartners()
}

// directiveSources returns this package, then the others whose directives its
// wrappers use.
func (c *checker) directiveSources(wrappers []*wrapper) []*load.Package {
	sources := []*load.Package{c.pkg}
	add := func(pkg *load.Package) {
		if pkg != nil && !slices.Contains(sources, pkg) {
			sources = append(sources, pkg)
		}
	}
	for _, w := range wrappers {
		for _, m := range w.members {
			add(m.site.pkg)
			for _, outer := range m.defaults {
				add(outer.pkg)
			}
		}
	}
	return sources
}

// collectNames looks at every build's files, so that the names chosen for the
// output do not depend on the platform.
func (c *checker) collectNames() {
	c.model.Declared, c.model.Reserved = map[string]bool{}, map[string]bool{}
	c.declared = map[string]token.Pos{}
	note := func(file *load.File, names map[string]bool, built bool) {
		for name := range file.Declarations {
			names[name.Name] = true
			if built {
				c.declared[name.Name] = name.Pos()
			}
		}
	}
	for _, file := range c.pkg.Files {
		note(file, c.model.Declared, true)
	}
	for _, file := range c.pkg.Inactive {
		switch {
		case file.Syntax.Name.Name != c.pkg.Types.Name():
		case file.IsTest():
			note(file, c.model.Reserved, true)
		default:
			note(file, c.model.Declared, false)
		}
	}
}

func (c *checker) reportUnreached() {
	for _, file := range c.pkg.Files {
		for _, decl := range file.Directives.Types {
			if decl.Wrap != nil || c.reached[decl] {
				continue
			}
			name := decl.Spec.Name
			if name.IsExported() && c.program.WrappedElsewhere(c.pkg, name.Name) {
				continue
			}
			c.errorf(decl.Methods[0].Directives[0].Pos,
				"no wrapper reaches the directives of %s; write //cache:wrap above it, or embed it in an interface that has one", name.Name)
		}
	}
}
