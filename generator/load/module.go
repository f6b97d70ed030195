package load

import (
	"go/ast"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Module returns the packages of the main modules that have directives, parsed
// but without types. The first call costs one go list and a read of their files.
func (p *Program) Module() []*Package {
	if p.module != nil {
		return p.module
	}
	p.module = []*Package{}
	found, err := p.config.list("work")
	p.fail(err)
	for _, listed := range found {
		pkg := p.source(listed)
		p.fail(pkg.read())
		if pkg.mentionsCache {
			p.fail(pkg.parse())
		}
		if pkg.HasDirectives() {
			p.module = append(p.module, pkg)
		}
	}
	return p.module
}

// WrappedElsewhere reports whether a package of Module that is not a root
// imports pkg and embeds an interface called name.
func (p *Program) WrappedElsewhere(pkg *Package, name string) bool {
	embeds := func(f *File) bool { return f.embeds(pkg.Path, name) }
	return slices.ContainsFunc(p.Module(), func(other *Package) bool {
		return !slices.Contains(p.Roots, other) && slices.ContainsFunc(other.Files, embeds)
	})
}

func (f *File) embeds(importPath, name string) bool {
	imports := func(spec *ast.ImportSpec) bool { return ImportPath(spec) == importPath }
	if !slices.ContainsFunc(f.Syntax.Imports, imports) {
		return false
	}
	return slices.ContainsFunc(f.namedTypes(), func(t ast.Expr) bool {
		generic, _, _ := strings.Cut(types.ExprString(t), "[")
		return !strings.Contains(generic, " ") && strings.HasSuffix(generic, "."+name)
	})
}

// namedTypes returns the places where the file may take in another interface.
func (f *File) namedTypes() []ast.Expr {
	var candidates []ast.Expr
	for n := range ast.Preorder(f.Syntax) {
		switch n := n.(type) {
		case *ast.TypeSpec:
			candidates = append(candidates, n.Type)
		case *ast.InterfaceType:
			for _, field := range n.Methods.List {
				candidates = append(candidates, field.Type)
			}
		}
	}
	return candidates
}

// ModuleDir returns the directory of the module that the package belongs to.
func (p *Package) ModuleDir() string {
	for dir := p.Dir; p.moduleDir == ""; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil || dir == filepath.Dir(dir) {
			p.moduleDir = dir
		}
	}
	return p.moduleDir
}

// WrapsForeignMethods reports whether a wrapper of the package may get methods,
// and so directives, from another package.
func (p *Package) WrapsForeignMethods() bool {
	isForeign := func(t ast.Expr) bool {
		name, _, _ := strings.Cut(types.ExprString(t), "[")
		return !strings.ContainsAny(name, " (*{") && strings.Contains(name, ".")
	}
	wraps := slices.ContainsFunc(p.Files, func(f *File) bool { return f.Directives.Wraps() })
	return wraps && slices.ContainsFunc(p.Files, func(f *File) bool {
		return slices.ContainsFunc(f.namedTypes(), isForeign)
	})
}
