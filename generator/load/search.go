package load

import (
	"go/ast"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"

	"github.com/cachegen/cachegen/generator/directive"
)

var majorVersion = regexp.MustCompile(`/v\d+$`)

func likelyName(importPath string) string {
	return path.Base(majorVersion.ReplaceAllString(importPath, ""))
}

// Standard returns the paths of the standard packages called name. It looks for
// their directories, since go list std takes longer than a whole run.
func (p *Program) Standard(name string) []string {
	if p.standard == nil {
		p.standard = map[string][]string{}
		p.fail(fs.WalkDir(os.DirFS(p.goroot), ".", func(dir string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || !entry.IsDir():
				return err
			case slices.Contains([]string{"cmd", "internal", "testdata", "vendor"}, entry.Name()) || dir == "builtin":
				return fs.SkipDir
			}
			p.standard[likelyName(dir)] = append(p.standard[likelyName(dir)], dir)
			return nil
		}))
	}
	return p.standard[name]
}

// Named returns the paths of the packages called name among those of the main
// modules and their dependencies.
func (p *Program) Named(name string) []string {
	if p.byName == nil {
		p.byName = map[string][]string{}
		all, err := p.config.list("all")
		p.fail(err)
		for _, pkg := range all {
			p.byName[pkg.Name] = append(p.byName[pkg.Name], pkg.PkgPath)
		}
	}
	return p.byName[name]
}

var qualifier = regexp.MustCompile(`(?:^|[^\w.])([a-z]\w*)\.[A-Z]`)

// wantDirectiveImports guesses the packages that only directives name, such as
// sql in notfound=sql.ErrNoRows. Missing one costs a second TypeCheck.
func (p *Program) wantDirectiveImports(pkg *Package) {
	named, imported := map[string]bool{}, map[string]bool{}
	note := func(d *directive.Directive, params []*ast.Field) {
		for _, match := range qualifier.FindAllStringSubmatch(d.Text, -1) {
			if !declares(params, match[1]) {
				named[match[1]] = true
			}
		}
	}
	for _, file := range pkg.Files {
		for _, spec := range file.Syntax.Imports {
			imported[likelyName(ImportPath(spec))] = true
		}
		for _, d := range file.Directives.Imports {
			_, importPath := d.Imported()
			p.want(importPath)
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
			for _, importPath := range p.Standard(name) {
				p.want(importPath)
			}
		}
	}
}

func declares(params []*ast.Field, name string) bool {
	return slices.ContainsFunc(params, func(param *ast.Field) bool {
		return slices.ContainsFunc(param.Names, func(id *ast.Ident) bool { return id.Name == name })
	})
}
