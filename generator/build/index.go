package build

import (
	"go/token"
	"go/types"
	"path/filepath"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/load"
)

// An index finds the directives of a package from its types. Types may come
// from export data, which keeps a method's file and line and no more.
type index struct {
	types   map[string]annotatedType
	methods map[methodKey]annotatedMethod
}

type annotatedType struct {
	site load.Site
	*directive.Type
}

type annotatedMethod struct {
	owner annotatedType
	*directive.Method
}

type methodKey struct {
	file string // without the directory, which -trimpath changes
	line int
	name string
}

func keyOf(fset *token.FileSet, pos token.Pos, name string) methodKey {
	position := fset.Position(pos)
	return methodKey{filepath.Base(position.Filename), position.Line, name}
}

func (r *run) indexOf(pkg *types.Package) *index {
	if pkg == nil { // the predeclared error and any
		return &index{}
	}
	if known := r.indexes[pkg.Path()]; known != nil {
		return known
	}
	x := &index{types: map[string]annotatedType{}, methods: map[methodKey]annotatedMethod{}}
	r.indexes[pkg.Path()] = x
	source := r.program.Source(pkg.Path())
	if source == nil {
		return x
	}
	for _, file := range source.Files {
		for _, decl := range file.Directives.Types {
			owner := annotatedType{load.Site{Package: source, File: file}, decl}
			x.types[decl.Spec.Name.Name] = owner
			for _, method := range decl.Methods {
				name := method.Field.Names[0]
				x.methods[keyOf(r.program.Fset, name.Pos(), name.Name)] = annotatedMethod{owner, method}
			}
		}
	}
	return x
}
