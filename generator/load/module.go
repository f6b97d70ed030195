package load

import (
	"go/ast"
	"go/types"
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
	return slices.ContainsFunc(candidates, func(t ast.Expr) bool {
		generic, _, _ := strings.Cut(types.ExprString(t), "[")
		return !strings.Contains(generic, " ") && strings.HasSuffix(generic, "."+name)
	})
}
