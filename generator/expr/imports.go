package expr

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/load"
)

// global finds a name of the directive's package, or of one that its file
// imports with a dot.
func (e *Env) global(name string) types.Object {
	if object := e.siteTypes().Scope().Lookup(name); object != nil {
		return object
	}
	for _, path := range e.importedAs(".", e.site.File) {
		if e.exports(path, name) {
			pkg, _ := e.program.Import(path) // exports has imported it
			return pkg.Scope().Lookup(name)
		}
	}
	return nil
}

func (c *Compiler) exports(path, name string) bool {
	pkg, err := c.program.Import(path)
	return err == nil && token.IsExported(name) && pkg.Scope().Lookup(name) != nil
}

// isCalled reports whether an import, with that alias or none, has the name.
func (c *Compiler) isCalled(name, alias, path string) bool {
	if alias != "" && (alias != "_" || name == ".") {
		return alias == name
	}
	return name != "." && c.program.Name(path) == name
}

func (c *Compiler) importedAs(name string, files ...*load.File) []string {
	var paths []string
	for _, file := range files {
		for _, spec := range file.Syntax.Imports {
			alias := ""
			if spec.Name != nil {
				alias = spec.Name.Name
			}
			if path := load.ImportPath(spec); c.isCalled(name, alias, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func (c *Compiler) directedAs(name string, files ...*load.File) []string {
	var paths []string
	for _, file := range files {
		for _, d := range file.Directives.Imports {
			if alias, path := d.Imported(); c.isCalled(name, alias, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// A qualifiedName is pkg.Member, as some file's directives write it.
type qualifiedName struct {
	site        load.Site
	pkg, member string
}

// A resolution is the package that a qualifiedName means, or what is wrong. With
// neither, there is no such package.
type resolution struct {
	pkg     *types.Package
	problem string
}

// bindPackage declares the package in id.member.
func (x *expression) bindPackage(id *ast.Ident, member string) {
	name := qualifiedName{x.site, id.Name, member}
	found, known := x.resolved[name]
	if !known {
		found = x.resolve(name)
		x.resolved[name] = found
	}
	switch {
	case found.pkg != nil:
		x.scope.Scope().Insert(types.NewPkgName(token.NoPos, x.scope, id.Name, found.pkg))
	case found.problem != "":
		x.errorf(id.Pos(), "%s", found.problem)
	default:
		x.errorf(id.Pos(), "undefined: %s; %s", id.Name,
			diag.Remedy(id.Name, slices.Values(x.visibleNames()),
				`if it is a package, add it to go.mod and name it with //cache:import "path"`))
	}
}

func (c *Compiler) resolve(name qualifiedName) resolution {
	paths := c.candidates(name)
	if len(paths) == 0 {
		return resolution{}
	}
	if len(paths) > 1 {
		return resolution{problem: fmt.Sprintf("%s could be package %s; choose with //cache:import %q",
			name.pkg, strings.Join(paths, " or "), paths[0])}
	}
	pkg, err := c.program.Import(paths[0])
	switch {
	case err != nil:
		return resolution{problem: fmt.Sprintf("cannot import %s: %v", paths[0], err)}
	case c.program.DependsOn(paths[0], c.pkg.Path):
		return resolution{problem: "package " + paths[0] +
			" imports this one, so the wrapper cannot import it; " +
			"move what the directive needs here, or to a third package"}
	}
	return resolution{pkg: pkg}
}

// candidates returns the packages that a name may mean. What the author has
// said, in an import directive or the file's imports, holds. Beyond that, they
// are the nearest of that name that have the member.
func (c *Compiler) candidates(name qualifiedName) []string {
	own := name.site.Package
	for _, stated := range [][]string{
		c.directedAs(name.pkg, name.site.File),
		c.importedAs(name.pkg, name.site.File),
		c.directedAs(name.pkg, own.Files...),
	} {
		if stated != nil {
			return distinct(stated)
		}
	}
	var lacking []string
	for _, search := range []func(string) []string{
		func(pkg string) []string { return c.importedAs(pkg, own.Files...) }, c.program.Standard, c.program.Named,
	} {
		var found []string
		for _, path := range distinct(search(name.pkg)) {
			switch {
			case path == own.Path || !gotypes.Importable(own.Path, path):
			case c.exports(path, name.member):
				found = append(found, path)
			case lacking == nil:
				lacking = []string{path}
			}
		}
		if found != nil {
			return found
		}
	}
	return lacking // so that the error names the missing member
}

func distinct(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }

// CheckImports reports the import directives of the package that name no package.
func (c *Compiler) CheckImports() {
	for _, file := range c.pkg.Files {
		for _, d := range file.Directives.Imports {
			c.checkImportDirective(d)
		}
	}
}

func (c *Compiler) checkImportDirective(d *directive.Directive) {
	_, path := d.Imported()
	if _, err := c.program.Import(path); err != nil {
		c.problems.Addf(d.Args[len(d.Args)-1].Pos,
			"cannot import %q: %v; correct the path, or add its module with go get", path, err)
	}
}
