// Package load finds, parses and type-checks the packages to generate for.
//
// Load lists and parses the packages that the user named, which is cheap.
// TypeCheck then has go/packages load the types of those that have directives.
// Old output, whatever state it is in, is never looked at.
package load

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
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

// A Program is the named packages and whatever they refer to. It is not safe for
// concurrent use.
type Program struct {
	Fset  *token.FileSet
	Roots []*Package // the packages to generate for: those with directives or output, by path

	config   Config
	sources  map[string]*Package          // packages whose files are known
	loaded   map[string]*packages.Package // what the last TypeCheck found, with all dependencies
	wanted   map[string]bool              // packages whose types are needed; true once they were asked for
	byName   map[string][]string          // every package of the build; nil until needed
	module   []*Package                   // nil until needed
	goroot   string                       // the directory of the standard library
	standard map[string][]string          // its packages by name; nil until needed
	err      error
}

// Load finds and parses the packages that match patterns.
func Load(config Config, patterns []string) (*Program, error) {
	p := &Program{
		Fset:    token.NewFileSet(),
		config:  config,
		sources: map[string]*Package{},
		wanted:  map[string]bool{"context": false},
	}
	matches, err := p.findPackages(patterns)
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, pkg := range matches {
		group.Go(pkg.readDirectory)
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, pkg := range matches {
		if pkg.usesCachegen() {
			p.AddRoot(pkg)
		}
	}
	return p, p.err
}

// AddRoot adds a package of Module to those to generate for. Its types come
// with the next TypeCheck.
func (p *Program) AddRoot(pkg *Package) {
	i, found := slices.BinarySearchFunc(p.Roots, pkg, func(a, b *Package) int { return cmp.Compare(a.Path, b.Path) })
	if found {
		return
	}
	p.fail(pkg.readDirectory())
	p.Roots = slices.Insert(p.Roots, i, pkg)
	if pkg.HasDirectives() {
		p.wanted[pkg.Path] = false
		p.wantDirectiveImports(pkg)
	}
}

// Err returns the first failure to run the go command or to read what it named.
func (p *Program) Err() error { return p.err }

func (p *Program) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (c Config) packagesConfig(mode packages.LoadMode) *packages.Config {
	config := &packages.Config{Mode: mode | packages.NeedName | packages.NeedFiles, Dir: c.Dir}
	if c.Tags != "" {
		config.BuildFlags = []string{"-tags=" + c.Tags}
	}
	return config
}

// list asks only for the names and files of packages, so nothing is compiled.
func (c Config) list(patterns ...string) ([]*packages.Package, error) {
	config := c.packagesConfig(0)
	// Collecting garbage is a quarter of the go command's time.
	config.Env = append([]string{"GOGC=800"}, os.Environ()...)
	return packages.Load(config, patterns...)
}

func (p *Program) findPackages(patterns []string) ([]*Package, error) {
	// Listing context too shows where the standard library is.
	matches, err := p.config.list(append([]string{"context"}, patterns...)...)
	if err != nil {
		return nil, err
	}
	var found []*Package
	for _, match := range matches {
		switch {
		case len(match.GoFiles)+len(match.IgnoredFiles) == 0 && len(match.Errors) > 0:
			// Errors in a package that has files are ignored: they may come from its old output.
			return nil, errors.New(match.Errors[0].Msg)
		case match.PkgPath == "command-line-arguments":
			return nil, errors.New("the package has no import path; name packages, not files, from inside a module")
		case match.PkgPath == "context":
			p.goroot = filepath.Dir(match.Dir)
		default:
			found = append(found, p.source(match))
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no packages match %s", strings.Join(patterns, " "))
	}
	return found, nil
}

// Source returns the parsed files of an imported package, or nil if it has no
// directives.
func (p *Program) Source(path string) *Package {
	listed := p.loaded[path]
	if listed == nil || listed.Dir == filepath.Join(p.goroot, path) {
		return nil
	}
	pkg := p.source(listed)
	p.fail(pkg.read())
	if !pkg.mentionsCache {
		return nil
	}
	p.fail(pkg.parse())
	return pkg
}

func (p *Program) source(listed *packages.Package) *Package {
	if p.sources[listed.PkgPath] == nil {
		p.sources[listed.PkgPath] = newPackage(p.Fset, listed)
	}
	return p.sources[listed.PkgPath]
}

// Texts yields the content of each Go file of a package that the last TypeCheck found.
func (p *Program) Texts(path string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, name := range p.loaded[path].GoFiles {
			text, err := os.ReadFile(name)
			if errors.Is(err, fs.ErrNotExist) { // it is only in the overlay
				continue
			}
			p.fail(err)
			if !yield(text) {
				return
			}
		}
	}
}

// Dir returns the directory of a package that the last TypeCheck found.
func (p *Program) Dir(path string) string { return p.loaded[path].Dir }
