// Package build makes the model of each package from its types and directives.
//
// It reports what is wrong with one directive, method or wrapper. Package check
// then looks at the finished models together.
package build

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/expr"
	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/load"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
)

// A Result is the outcome for one package. With problems, the model is partial.
type Result struct {
	Source   *load.Package
	Model    *model.Package
	Problems *diag.List // later stages add theirs
}

// Program builds the model of each of the program's roots.
func Program(program *load.Program) []Result {
	r := &run{
		program: program, indexes: map[string]*index{}, reached: map[*directive.Type]bool{},
		databases: map[databaseKey]*database{}, queries: map[*types.Package]map[string]string{},
	}
	var builders []*builder
	for _, pkg := range program.Roots {
		problems := &diag.List{Fset: program.Fset, Items: slices.Clone(pkg.Problems.Items)}
		b := &builder{run: r, pkg: pkg, problems: problems, exprs: expr.NewCompiler(program, pkg, problems)}
		b.model = &model.Package{Types: pkg.Types}
		builders = append(builders, b)
	}
	declareDatabases(builders)
	for _, b := range builders {
		b.buildPackage()
	}
	var results []Result
	for _, b := range builders {
		b.reportUnreached()
		results = append(results, Result{b.pkg, b.model, b.problems})
	}
	return results
}

// A run is the state that packages share.
type run struct {
	program *load.Program
	indexes map[string]*index
	reached map[*directive.Type]bool

	databases map[databaseKey]*database
	queries   map[*types.Package]map[string]string
}

// A builder builds the model of one package.
type builder struct {
	*run
	pkg      *load.Package
	problems *diag.List
	model    *model.Package
	exprs    *expr.Compiler
	shapes   *shape.Analyzer

	declared map[string]token.Pos // package-level names that output must not repeat
}

func (b *builder) errorf(pos token.Pos, format string, args ...any) {
	b.problems.Addf(pos, format, args...)
}

// refuse records the text of a directive that is left out of the model.
func (b *builder) refuse(text string) { b.model.Refused = append(b.model.Refused, text) }

func (b *builder) where(pos token.Pos) string { return diag.Where(b.program.Fset, pos) }

func (b *builder) typeName(t types.Type) string { return gotypes.String(b.pkg.Types, t) }

func (b *builder) unnameable(t types.Type) (types.Type, string) {
	return gotypes.Unnameable(b.pkg.Types, t)
}

func (b *builder) explain(refusal *shape.Refusal) string { return refusal.Explain(b.pkg.LikelyCause()) }

func (b *builder) buildPackage() {
	for _, file := range b.pkg.Inactive {
		for _, decl := range file.Directives.Types {
			if file.IsTest() && decl.Wrap != nil {
				b.errorf(decl.Spec.Pos(),
					"cachegen does not generate for test files; move %s to a file that is not a test",
					decl.Spec.Name.Name)
			}
		}
	}
	if !b.pkg.HasDirectives() {
		return
	}
	b.collectNames()
	b.exprs.CheckImports()

	// An embedded interface brings the codecs of its package, so method sets come first.
	wrappers := map[*load.File][]*wrapper{}
	var all []*wrapper
	for _, file := range b.pkg.Files {
		for _, decl := range file.Directives.Types {
			if decl.Wrap == nil {
				continue
			}
			if w := b.newWrapper(file, decl); w != nil {
				wrappers[file] = append(wrappers[file], w)
				all = append(all, w)
			}
		}
	}
	sources := b.directiveSources(all)
	for _, other := range sources[1:] { // a mistake there would leave something out of these wrappers
		b.problems.Items = append(b.problems.Items, other.Problems.Items...)
		b.adoptCascades(other)
	}
	b.shapes = shape.NewAnalyzer(b.pkg.Types, b.codecs(sources))
	for _, file := range b.pkg.Files {
		if len(wrappers[file]) == 0 {
			continue
		}
		output := &model.File{Path: model.OutputPath(file.Path), Constraint: file.Constraint()}
		for _, w := range wrappers[file] {
			w.build()
			output.Wrappers = append(output.Wrappers, w.model)
		}
		b.model.Files = append(b.model.Files, output)
	}
}

// directiveSources returns this package, then the others whose directives its
// wrappers use.
func (b *builder) directiveSources(wrappers []*wrapper) []*load.Package {
	sources := []*load.Package{b.pkg}
	add := func(pkg *load.Package) {
		if pkg != nil && !slices.Contains(sources, pkg) {
			sources = append(sources, pkg)
		}
	}
	for _, w := range wrappers {
		for _, m := range w.members {
			add(m.site.Package)
			for _, outer := range m.defaults {
				add(outer.site.Package)
			}
		}
	}
	return sources
}

// collectNames looks at every build's files, so that the names chosen for the
// output do not depend on the platform.
func (b *builder) collectNames() {
	b.model.Declared, b.model.Reserved = map[string]bool{}, map[string]bool{}
	b.declared = map[string]token.Pos{}
	note := func(file *load.File, names map[string]bool, built bool) {
		for name := range file.Declarations {
			names[name.Name] = true
			if built {
				b.declared[name.Name] = name.Pos()
			}
		}
	}
	for _, file := range b.pkg.Files {
		note(file, b.model.Declared, true)
	}
	for _, file := range b.pkg.Inactive {
		switch {
		case file.Syntax.Name.Name != b.pkg.Types.Name():
		case file.IsTest():
			note(file, b.model.Reserved, true)
		default:
			note(file, b.model.Declared, false)
		}
	}
}

func (b *builder) reportUnreached() {
	for _, file := range b.pkg.Files {
		for _, decl := range file.Directives.Types {
			if decl.Wrap != nil || b.reached[decl] {
				continue
			}
			name := decl.Spec.Name
			if name.IsExported() && b.program.WrappedElsewhere(b.pkg, name.Name) {
				continue
			}
			b.errorf(decl.Methods[0].Directives[0].Pos,
				"no wrapper reaches the directives of %s; "+
					"write //cache:wrap above it, or embed it in an interface that has one", name.Name)
		}
	}
}
