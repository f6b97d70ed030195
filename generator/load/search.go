package load

import (
	_ "embed"
	"go/ast"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cachegen/cachegen/generator/directive"
)

// standardList saves asking the go command, which takes longer than a whole run.
//
//go:embed standard.txt
var standardList string

var standard = sync.OnceValue(func() map[string][]string {
	byName := map[string][]string{}
	for importPath := range strings.FieldsSeq(standardList) {
		name := likelyName(importPath)
		byName[name] = append(byName[name], importPath)
	}
	return byName
})

var majorVersion = regexp.MustCompile(`/v\d+$`)

func likelyName(importPath string) string {
	return path.Base(majorVersion.ReplaceAllString(importPath, ""))
}

func isStandard(importPath string) bool {
	return slices.Contains(Standard(likelyName(importPath)), importPath)
}

// Standard returns the paths of the standard packages called name.
func Standard(name string) []string { return standard()[name] }

// Named returns the paths of the packages called name among those of the main
// modules and their dependencies.
func (p *Program) Named(name string) []string {
	if p.byName == nil {
		p.byName = map[string][]string{}
		all, err := p.config.load(0, "all")
		p.fail(err)
		for _, pkg := range all {
			p.byName[pkg.Name] = append(p.byName[pkg.Name], pkg.PkgPath)
		}
	}
	return p.byName[name]
}

var qualifier = regexp.MustCompile(`(?:^|[^\w.])([a-z]\w*)\.[A-Z]`)

// directiveImports foresees the packages that only directives name, so that
// they are listed along with the real imports. Import finds any that it misses.
func (p *Package) directiveImports() []string {
	var paths []string
	named, imported := map[string]bool{}, map[string]bool{}
	note := func(d *directive.Directive, params []*ast.Field) {
		for _, match := range qualifier.FindAllStringSubmatch(d.Text, -1) {
			if !declares(params, match[1]) {
				named[match[1]] = true
			}
		}
	}
	for _, file := range p.Files {
		for _, spec := range file.Syntax.Imports {
			imported[likelyName(ImportPath(spec))] = true
		}
		for _, d := range file.Directives.Imports {
			_, importPath := d.Imported()
			paths = append(paths, importPath)
			imported[likelyName(importPath)] = true
		}
		for _, d := range file.Directives.Codecs {
			note(d, nil)
		}
		for _, t := range file.Directives.Types {
			if t.Wrap != nil {
				note(t.Wrap, nil)
			}
			for _, method := range t.Methods {
				for _, d := range method.Directives {
					note(d, method.Field.Type.(*ast.FuncType).Params.List)
				}
			}
		}
	}
	for name := range named {
		if !imported[name] {
			paths = append(paths, Standard(name)...)
		}
	}
	return paths
}

func declares(params []*ast.Field, name string) bool {
	return slices.ContainsFunc(params, func(param *ast.Field) bool {
		return slices.ContainsFunc(param.Names, func(id *ast.Ident) bool { return id.Name == name })
	})
}

// Name returns the name of the package at an import path, or "".
func (p *Program) Name(importPath string) string {
	if listed := p.listed[importPath]; listed != nil {
		return listed.Name
	}
	if pkg, err := p.Import(importPath); err == nil {
		return pkg.Name()
	}
	return ""
}
