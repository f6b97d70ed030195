// Package expr compiles the Go expressions in directives: it resolves their
// names, type-checks them, and works out the nil checks that they need.
//
// A method that returns nil or false has already reported the problem.
package expr

import (
	"go/types"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/load"
)

// A Compiler compiles expressions for the output of one package.
type Compiler struct {
	program  *load.Program
	pkg      *load.Package
	problems *diag.List
	resolved map[qualifiedName]resolution
}

// NewCompiler returns a Compiler that adds what it finds wrong to problems.
func NewCompiler(program *load.Program, pkg *load.Package, problems *diag.List) *Compiler {
	return &Compiler{program: program, pkg: pkg, problems: problems, resolved: map[qualifiedName]resolution{}}
}

// Env returns the package-level names that a directive at the site can use. The
// caller adds those of a method.
func (c *Compiler) Env(site load.Site) *Env { return &Env{Compiler: c, site: site, PerID: -1} }

func (c *Compiler) typeName(t types.Type) string { return gotypes.String(c.pkg.Types, t) }

func (c *Compiler) unreachable(object types.Object) string {
	return gotypes.Unreachable(c.pkg.Types, object)
}
