package load

import (
	"bufio"
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

// list finds the export data of paths and of their dependencies.
func (p *Program) list(paths []string) {
	paths = slices.DeleteFunc(listable(paths), func(path string) bool { return p.listed[path] != nil })
	if len(paths) > 0 {
		found, err := p.config.loadExports(paths)
		p.fail(err)
		p.remember(found)
	}
}

func (c Config) loadExports(paths []string) ([]*packages.Package, error) {
	return c.load(packages.NeedImports|packages.NeedDeps|packages.NeedExportFile, paths...)
}

func (p *Program) remember(found []*packages.Package) {
	for pkg := range packages.Postorder(found) {
		if p.listed[pkg.ID] == nil {
			p.listed[pkg.ID] = pkg
		}
	}
}

// listable drops repeats, and text that the go command would not take for one package.
func listable(paths []string) []string {
	special := []string{"C", "unsafe", "all", "std", "cmd", "tool", "work"}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		return module.CheckImportPath(path) != nil || strings.Contains(path, "...") ||
			strings.HasSuffix(path, ".go") || slices.Contains(special, path)
	})
}

// Import returns the types of a package: from its export data or, when it is
// one of the named packages or does not compile, from its source.
func (p *Program) Import(path string) (*types.Package, error) {
	if pkg := p.imported[path]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	if p.source(path) == nil {
		p.list([]string{path})
	}
	listed, source := p.listed[path], p.source(path)
	switch {
	case listed != nil && listed.ExportFile != "":
		pkg, err := p.readExportData(listed)
		p.fail(err)
		return pkg, err
	case source != nil && source.checking:
		return nil, errors.New("import cycle")
	case source != nil && len(source.goFiles) > 0:
		p.check(source)
		return source.Types, nil
	case listed != nil && len(listed.Errors) > 0:
		return nil, errors.New(strings.Join(strings.Fields(listed.Errors[0].Msg), " "))
	}
	return nil, errors.New("no such package")
}

func (p *Program) readExportData(listed *packages.Package) (*types.Package, error) {
	file, err := os.Open(listed.ExportFile)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // opened for reading
	var pkg *types.Package
	data, err := gcexportdata.NewReader(bufio.NewReader(file)) //nolint:staticcheck // as go/packages does: up to Go 1.27, go list gives archives
	if err == nil {
		pkg, err = gcexportdata.Read(data, p.Fset, p.imported, listed.PkgPath)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the compiled form of %s, probably because the go command is newer than "+
			"this cachegen, built with %s; update cachegen and run it as go tool cachegen: %w", listed.PkgPath, runtime.Version(), err)
	}
	return pkg, nil
}

// check type-checks declarations only, and carries on past errors: hand-written
// code may use output that does not exist yet.
func (p *Program) check(pkg *Package) {
	if pkg.Types != nil {
		return
	}
	p.fail(pkg.parse())
	var files []*ast.File
	for _, file := range pkg.Files {
		files = append(files, file.Syntax)
	}
	config := types.Config{
		Importer:         p,
		IgnoreFuncBodies: true,
		FakeImportC:      true,
		Error: func(err error) {
			if typeErr, ok := errors.AsType[types.Error](err); ok {
				pkg.TypeErrors = append(pkg.TypeErrors, typeErr)
			}
		},
	}
	pkg.checking = true
	pkg.Types, _ = config.Check(pkg.Path, p.Fset, files, nil) // Error has seen every error
	pkg.checking = false
	// Where there is export data, importers get that, as their other imports do.
	if listed := p.listed[pkg.Path]; listed == nil || listed.ExportFile == "" {
		p.imported[pkg.Path] = pkg.Types
	}
}

// DependsOn reports whether the package at path imports target, directly or not.
func (p *Program) DependsOn(path, target string) bool {
	seen := map[string]bool{}
	var reaches func(string) bool
	reaches = func(path string) bool {
		if path == target || seen[path] {
			return path == target
		}
		seen[path] = true
		if listed := p.listed[path]; listed != nil {
			for next := range listed.Imports {
				if reaches(next) {
					return true
				}
			}
			return false
		}
		pkg := p.imported[path]
		return pkg != nil && slices.ContainsFunc(pkg.Imports(), func(next *types.Package) bool { return reaches(next.Path()) })
	}
	return reaches(path)
}
