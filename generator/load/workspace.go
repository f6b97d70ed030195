package load

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// WrappedElsewhere reports whether a package that was not named, in the main
// modules, imports pkg, has directives and embeds an interface called name.
func (p *Program) WrappedElsewhere(pkg *Package, name string) bool {
	if p.workspace == nil {
		found, err := p.config.load(0, "work")
		p.fail(err)
		for _, listed := range found {
			if !slices.ContainsFunc(p.Roots, func(root *Package) bool { return root.Path == listed.PkgPath }) {
				p.workspace = append(p.workspace, newPackage(p.Fset, listed))
			}
		}
	}
	return slices.ContainsFunc(p.workspace, func(other *Package) bool {
		if p.fail(other.read()); !other.mentionsCache {
			return false
		}
		p.fail(other.parse())
		return other.HasDirectives() && slices.ContainsFunc(other.Files, func(f *File) bool { return f.embeds(pkg.Path, name) })
	})
}

func (f *File) embeds(importPath, name string) bool {
	if !slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool { return ImportPath(spec) == importPath }) {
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
