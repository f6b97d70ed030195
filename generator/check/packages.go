package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/load"
)

// global finds a name of the directive's package, or of one that its file
// imports with a dot.
func (e *env) global(name string) types.Object {
	if object := e.siteTypes().Scope().Lookup(name); object != nil {
		return object
	}
	for _, path := range e.importedAs(".", e.site.file) {
		if e.exports(path, name) {
			pkg, _ := e.program.Import(path) // exports has imported it
			return pkg.Scope().Lookup(name)
		}
	}
	return nil
}

func (c *checker) exports(path, name string) bool {
	pkg, err := c.program.Import(path)
	return err == nil && token.IsExported(name) && pkg.Scope().Lookup(name) != nil
}

// isCalled reports whether an import, with that alias or none, has the name.
func (c *checker) isCalled(name, alias, path string) bool {
	if alias != "" && (alias != "_" || name == ".") {
		return alias == name
	}
	return name != "." && c.program.Name(path) == name
}

func (c *checker) importedAs(name string, files ...*load.File) []string {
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

func (c *checker) directedAs(name string, files ...*load.File) []string {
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

// bindPackage finds the package in name.member. What the author has said, in an
// import directive or the file's imports, holds. Beyond that it takes the
// nearest package of that name that has the member.
func (x *expression) bindPackage(id *ast.Ident, member string) {
	name, file, all := id.Name, x.site.file, x.site.pkg.Files
	const stated = 3
	var fallback string
	for rank, search := range []func() []string{
		func() []string { return x.directedAs(name, file) },
		func() []string { return x.importedAs(name, file) },
		func() []string { return x.directedAs(name, all...) },
		func() []string { return x.importedAs(name, all...) },
		func() []string { return load.Standard(name) },
		func() []string { return x.program.Named(name) },
	} {
		paths := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(search()))), func(path string) bool {
			return rank >= stated && (path == x.site.pkg.Path || !importable(x.site.pkg.Path, path))
		})
		if rank >= stated {
			if fallback == "" && len(paths) > 0 {
				fallback = paths[0]
			}
			paths = slices.DeleteFunc(paths, func(path string) bool { return !x.exports(path, member) })
		}
		if len(paths) > 1 {
			x.errorf(id.Pos(), "%s could be package %s; choose with //cache:import %q", name, strings.Join(paths, " or "), paths[0])
			return
		}
		if len(paths) == 1 {
			x.declarePackage(id, paths[0])
			return
		}
	}
	if fallback != "" { // so that the error names the missing member
		x.declarePackage(id, fallback)
		return
	}
	x.errorf(id.Pos(), "undefined: %s; %s", name,
		diag.Remedy(name, slices.Values(x.visibleNames()), `if it is a package, add it to go.mod and name it with //cache:import "path"`))
}

func (x *expression) declarePackage(id *ast.Ident, path string) {
	pkg, err := x.program.Import(path)
	switch {
	case err != nil:
		x.errorf(id.Pos(), "cannot import %s: %v", path, err)
	case x.program.DependsOn(path, x.pkg.Path):
		x.errorf(id.Pos(), "package %s imports this one, so the wrapper cannot import it; move what the directive needs here, or to a third package", path)
	default:
		x.scope.Scope().Insert(types.NewPkgName(token.NoPos, x.scope, id.Name, pkg))
	}
}

func (c *checker) checkImportDirectives() {
	for _, file := range c.pkg.Files {
		for _, d := range file.Directives.Imports {
			c.checkImportDirective(d)
		}
	}
}

func (c *checker) checkImportDirective(d *directive.Directive) {
	_, path := d.Imported()
	if _, err := c.program.Import(path); err != nil {
		c.errorf(d.Args[len(d.Args)-1].Pos, "cannot import %q: %v; correct the path, or add its module with go get", path, err)
	}
}
