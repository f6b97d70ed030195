// Package load finds, parses and type-checks the packages to generate for.
//
// It asks the go command twice: for the files of the packages named, and for
// the export data of what they import. So the named packages are never
// compiled, and their old output, whatever state it is in, is never looked at.
package load

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/packages"
)

// Config says how to run the go command.
type Config struct {
	Dir  string // "" for the current directory
	Tags string // as for go build -tags
}

// A Program is the named packages and, on demand, whatever they refer to. It is
// not safe for concurrent use.
type Program struct {
	Fset  *token.FileSet
	Roots []*Package // the named packages that have directives or output, by path

	config    Config
	sources   map[string]*Package          // packages whose files are known
	listed    map[string]*packages.Package // dependencies, with their export data
	imported  map[string]*types.Package
	byName    map[string][]string // every package of the build; nil until needed
	workspace []*Package          // the rest of the main modules; nil until needed
	err       error
}

// Load reads and type-checks the packages that match patterns.
func Load(config Config, patterns []string) (*Program, error) {
	p := &Program{
		Fset:     token.NewFileSet(),
		config:   config,
		sources:  map[string]*Package{},
		listed:   map[string]*packages.Package{},
		imported: map[string]*types.Package{"unsafe": types.Unsafe},
	}
	prefetched := config.prefetch(patterns)
	err := p.findRoots(patterns)
	p.remember(<-prefetched)
	if err != nil {
		return nil, err
	}
	wanted := map[string]bool{}
	for _, root := range p.Roots {
		if root.HasDirectives() {
			p.collectImports(root, wanted)
			for _, path := range root.directiveImports() {
				p.want(path, wanted)
			}
		}
	}
	p.list(slices.DeleteFunc(slices.Sorted(maps.Keys(wanted)), func(path string) bool { return p.sources[path] != nil }))
	for _, root := range p.Roots {
		if root.HasDirectives() {
			p.check(root)
		}
	}
	return p, p.err
}

// Err returns the first failure to run the go command or to read what it named.
func (p *Program) Err() error { return p.err }

func (p *Program) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (c Config) load(mode packages.LoadMode, patterns ...string) ([]*packages.Package, error) {
	config := &packages.Config{Mode: mode | packages.NeedName | packages.NeedFiles, Dir: c.Dir}
	// Collecting garbage is a quarter of the go command's time. The compiler
	// inherits the setting, so it is not for builds that may be large.
	if mode&packages.NeedExportFile == 0 || !slices.ContainsFunc(patterns, func(path string) bool { return !isStandard(path) }) {
		config.Env = append([]string{"GOGC=800"}, os.Environ()...)
	}
	if c.Tags != "" {
		config.BuildFlags = []string{"-tags=" + c.Tags}
	}
	return packages.Load(config, patterns...)
}

func (p *Program) findRoots(patterns []string) error {
	matches, err := p.config.load(0, patterns...)
	if err != nil {
		return err
	}
	if len(matches) == 0 {
		return fmt.Errorf("no packages match %s", strings.Join(patterns, " "))
	}
	for _, match := range matches {
		// Errors in a package that has files may come from its old output.
		if len(match.GoFiles)+len(match.IgnoredFiles) == 0 && len(match.Errors) > 0 {
			return errors.New(match.Errors[0].Msg)
		}
		if match.PkgPath == "command-line-arguments" {
			return errors.New("the package has no import path; name packages, not files, from inside a module")
		}
		p.sources[match.PkgPath] = newPackage(p.Fset, match)
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, pkg := range p.sources {
		group.Go(pkg.survey)
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(p.sources)) {
		if pkg := p.sources[path]; pkg.concerned() {
			p.Roots = append(p.Roots, pkg)
		}
	}
	return nil
}

func (p *Program) collectImports(pkg *Package, wanted map[string]bool) {
	p.fail(pkg.parse())
	for _, path := range pkg.imports() {
		p.want(path, wanted)
	}
}

// want notes an import. One of the named packages is checked from source, so
// its own imports are wanted too.
func (p *Program) want(path string, wanted map[string]bool) {
	if wanted[path] {
		return
	}
	wanted[path] = true
	if pkg := p.sources[path]; pkg != nil {
		p.collectImports(pkg, wanted)
	}
}

// Source returns the parsed files of an imported package, or nil if it has no
// directives.
func (p *Program) Source(path string) *Package {
	pkg := p.source(path)
	if pkg == nil || isStandard(path) {
		return nil
	}
	p.fail(pkg.read())
	if !pkg.mentionsCache {
		return nil
	}
	p.fail(pkg.parse())
	return pkg
}

func (p *Program) source(path string) *Package {
	if p.sources[path] == nil && p.listed[path] != nil {
		p.sources[path] = newPackage(p.Fset, p.listed[path])
	}
	return p.sources[path]
}
