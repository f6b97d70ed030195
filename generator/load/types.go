package load

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/tools/go/packages"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/model"
)

// TypeCheck loads the types of the roots, and of every package that Import was
// asked for. It replaces all the types of an earlier call.
func (p *Program) TypeCheck() error {
	roots := slices.DeleteFunc(slices.Clone(p.Roots), func(pkg *Package) bool { return !pkg.HasDirectives() })
	if len(roots) == 0 {
		clear(p.wanted)
		return nil
	}
	dir, err := os.MkdirTemp("", "cachegen")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is only a temporary directory
	overlay, err := writeOverlay(dir, roots)
	if err != nil {
		return err
	}

	config := p.config.packagesConfig(packages.NeedTypes | packages.NeedImports)
	config.BuildFlags = append(config.BuildFlags, "-overlay="+overlay)
	config.Fset, config.ParseFile = p.Fset, declarationParser(roots)
	found, err := packages.Load(config, slices.Sorted(maps.Keys(p.wanted))...)
	if err != nil {
		return err
	}
	for path := range p.wanted {
		p.wanted[path] = true
	}
	p.loaded = map[string]*packages.Package{}
	for pkg := range packages.Postorder(found) {
		p.loaded[pkg.ID] = pkg
	}
	for _, root := range roots {
		loaded := p.loaded[root.Path]
		if loaded == nil {
			return fmt.Errorf("the go command does not find package %s by its import path", root.Path)
		}
		root.Types, root.TypeErrors = loaded.Types, p.withImportErrors(loaded.TypeErrors)
	}
	return nil
}

var failedImport = regexp.MustCompile(`^could not import (\S+)`)

// withImportErrors words each failed import as the go command does, which knows the cause.
func (p *Program) withImportErrors(errs []types.Error) []types.Error {
	for i, err := range errs {
		match := failedImport.FindStringSubmatch(err.Msg)
		if match == nil {
			continue
		}
		if pkg := p.loaded[match[1]]; pkg != nil && len(pkg.Errors) > 0 {
			errs[i].Msg = match[0] + " (" + diag.OneLine(pkg.Errors[0].Msg) + ")"
		}
	}
	return errs
}

// writeOverlay writes a file for the go command's -overlay flag. It hides the old
// output of the roots, and gives each a file that cannot be built.
//
// That file keeps the go command from compiling the roots, which would take
// most of a run. go/packages then checks them from source, and still uses export
// data for their imports. Its own Overlay option would turn export data off.
func writeOverlay(dir string, roots []*Package) (string, error) {
	replace := map[string]string{}
	for i, root := range roots {
		for path, text := range root.Outputs {
			if model.IsOutput(text) {
				replace[path] = ""
			}
		}
		unbuildable := filepath.Join(dir, strconv.Itoa(i))
		text := fmt.Sprintf("package %s\nimport _ %q\n", root.Files[0].Syntax.Name.Name, root.Path)
		if err := os.WriteFile(unbuildable, []byte(text), 0o600); err != nil {
			return "", err
		}
		replace[filepath.Join(root.Dir, "cachegen_overlay.go")] = unbuildable
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, text, 0o600)
}

// declarationParser gives go/packages the files that are already parsed, so that
// types and directives agree on positions. It skips the old output of dependencies.
func declarationParser(roots []*Package) func(*token.FileSet, string, []byte) (*ast.File, error) {
	parsed := map[string]*ast.File{}
	for _, root := range roots {
		for _, file := range root.Files {
			parsed[file.Path] = file.Syntax
		}
	}
	return func(fset *token.FileSet, path string, text []byte) (*ast.File, error) {
		if file := parsed[path]; file != nil {
			return withoutBodies(file), nil
		}
		if strings.HasSuffix(path, model.OutputSuffix) && model.IsOutput(text) {
			return nil, nil
		}
		return parser.ParseFile(fset, path, text, parser.SkipObjectResolution)
	}
}

// withoutBodies copies a file without its function bodies. They need no
// checking, and may use output that does not exist yet.
func withoutBodies(file *ast.File) *ast.File {
	bare := *file
	bare.Decls = slices.Clone(file.Decls)
	for i, decl := range bare.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			bare.Decls[i] = &ast.FuncDecl{Recv: fn.Recv, Name: fn.Name, Type: fn.Type}
		}
	}
	return &bare
}

// Import returns the types of a package. If they are not loaded yet, it fails,
// and the program is Incomplete.
func (p *Program) Import(path string) (*types.Package, error) {
	pkg := p.loaded[path]
	switch {
	case pkg == nil:
	case len(pkg.GoFiles) == 0 && len(pkg.Errors) > 0:
		return nil, errors.New(diag.OneLine(pkg.Errors[0].Msg))
	case pkg.Types != nil && pkg.Types.Complete():
		return pkg.Types, nil
	}
	p.want(path)
	return nil, errors.New("no such package")
}

// want adds a package to the next TypeCheck, unless the go command would take
// its path for something else.
func (p *Program) want(path string) {
	isPattern := strings.Contains(path, "...") || strings.HasSuffix(path, ".go") ||
		slices.Contains([]string{"C", "all", "std", "cmd", "tool", "work"}, path)
	if !isPattern && module.CheckImportPath(path) == nil && !p.wanted[path] {
		p.wanted[path] = false
	}
}

// Incomplete reports whether packages were asked for since the last TypeCheck.
func (p *Program) Incomplete() bool {
	return slices.Contains(slices.Collect(maps.Values(p.wanted)), false)
}

// Context returns the type context.Context.
func (p *Program) Context() types.Type {
	pkg, err := p.Import("context")
	if err != nil {
		return types.Typ[types.Invalid]
	}
	return pkg.Scope().Lookup("Context").Type()
}

// Name returns the name of the package at an import path, or "".
func (p *Program) Name(path string) string {
	if pkg := p.loaded[path]; pkg != nil {
		return pkg.Name
	}
	p.want(path)
	return ""
}

// DependsOn reports whether the package at path imports target, directly or not.
func (p *Program) DependsOn(path, target string) bool {
	for pkg := range packages.Postorder([]*packages.Package{p.loaded[path]}) {
		if pkg.ID == target {
			return true
		}
	}
	return false
}

// usesOutput matches the errors that come of leaving the output out of the package.
var usesOutput = regexp.MustCompile(`^undefined: ([Nn]ewC|[Cc])ached`)

// LikelyCause ends a message about a type that does not compile.
func (p *Package) LikelyCause() string {
	cause := "; run go build to find the cause"
	for _, err := range p.TypeErrors {
		switch {
		case err.Soft || usesOutput.MatchString(err.Msg): // these leave every type valid
		case strings.HasPrefix(err.Msg, "could not import C "):
			cause = " without cgo, which cachegen does not run; use a Go type in place of the C type"
		default:
			where := diag.Where(err.Fset, err.Pos)
			return "; fix the package's errors, starting at " + where + ": " + diag.OneLine(err.Msg)
		}
	}
	return cause
}
