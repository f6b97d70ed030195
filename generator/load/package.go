package load

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/model"
)

// A Package is the hand-written files of a Go package. Its old output is kept apart, in Outputs.
type Package struct {
	Path       string
	Dir        string
	Files      []*File // those in the current build, by name
	Inactive   []*File // test files, and files that the current build excludes
	Problems   diag.List
	Types      *types.Package // nil for a package without directives
	TypeErrors []types.Error

	// Outputs holds every file whose name is that of an output, by path.
	Outputs map[string][]byte

	goFiles         []string
	moduleDir       string
	mentionsCache   bool
	isRead, parsed  bool
	isDirectoryRead bool
}

// A File is one source file.
type File struct {
	Path       string
	Syntax     *ast.File
	Directives *directive.File

	text []byte
}

// A Site is the file that a directive is written in. It decides what the names
// in the directive mean.
type Site struct {
	Package *Package
	File    *File
}

// IsTest reports whether only go test builds the file.
func (f *File) IsTest() bool { return strings.HasSuffix(f.Path, "_test.go") }

// ImportPath returns the path that spec imports.
func ImportPath(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value) // the parser has reported a bad literal
	return path
}

func newPackage(fset *token.FileSet, listed *packages.Package) *Package {
	return &Package{
		Path:     listed.PkgPath,
		Dir:      listed.Dir,
		Problems: diag.List{Fset: fset},
		Outputs:  map[string][]byte{},
		goFiles:  slices.Sorted(slices.Values(listed.GoFiles)),
	}
}

// HasDirectives reports whether a file in the current build has a directive.
func (p *Package) HasDirectives() bool {
	return p.parsed && slices.ContainsFunc(p.Files, func(f *File) bool { return !f.Directives.Empty() })
}

// usesCachegen reports whether the package may have a directive, or has old output.
func (p *Package) usesCachegen() bool { return p.mentionsCache || len(p.Outputs) > 0 }

// read reads the files of the current build.
func (p *Package) read() error {
	if p.isRead {
		return nil
	}
	p.isRead = true
	return p.readInto(&p.Files, p.goFiles)
}

func (p *Package) readInto(files *[]*File, paths []string) error {
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if strings.HasSuffix(path, model.OutputSuffix) {
			p.Outputs[path] = text
			if model.IsOutput(text) {
				continue
			}
		}
		p.mentionsCache = p.mentionsCache || directive.MayHaveAny(text)
		*files = append(*files, &File{Path: path, text: text})
	}
	return nil
}

// readDirectory reads the files of every build, and parses them if the package
// uses cachegen.
func (p *Package) readDirectory() error {
	if p.isDirectoryRead {
		return nil
	}
	p.isDirectoryRead = true
	entries, err := os.ReadDir(p.Dir)
	if err != nil {
		return err
	}
	var inactive []string
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(p.Dir, name)
		_, active := slices.BinarySearch(p.goFiles, path)
		if !active && !entry.IsDir() && strings.HasSuffix(name, ".go") && name[0] != '.' && name[0] != '_' {
			inactive = append(inactive, path)
		}
	}
	if err := errors.Join(p.read(), p.readInto(&p.Inactive, inactive)); err != nil || !p.usesCachegen() {
		return err
	}
	for _, file := range p.Inactive {
		// Mistakes in these files are for the build that includes them to report.
		file.parse(&diag.List{Fset: p.Problems.Fset})
	}
	return p.parse()
}

func (p *Package) parse() error {
	if p.parsed {
		return nil
	}
	p.parsed = true
	err := p.read()
	var syntaxErrors []diag.Diagnostic
	annotated := len(p.Outputs) > 0
	for _, file := range p.Files {
		annotated = annotated || bytes.Contains(file.text, []byte("cache:wrap"))
		syntaxErrors = append(syntaxErrors, file.parse(&p.Problems)...)
	}
	// A syntax error may hide a directive, or a declaration that the output depends on.
	if annotated || p.HasDirectives() {
		p.Problems.Items = append(p.Problems.Items, syntaxErrors...)
	}
	return err
}

// parse reports bad directives to problems, and returns the first syntax error.
func (f *File) parse(problems *diag.List) []diag.Diagnostic {
	var err error
	f.Syntax, err = parser.ParseFile(problems.Fset, f.Path, f.text, parser.ParseComments|parser.SkipObjectResolution)
	f.text = nil
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		f.Directives = directive.Scan(f.Syntax, &diag.List{Fset: problems.Fset})
		return []diag.Diagnostic{{Pos: list[0].Pos, Message: list[0].Msg + "; fix this syntax error first"}}
	}
	f.Directives = directive.Scan(f.Syntax, problems)
	return nil
}

// Declarations yields the package-level names that the file declares.
func (f *File) Declarations(yield func(*ast.Ident) bool) {
	var names []*ast.Ident
	for _, decl := range f.Syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv == nil {
				names = append(names, decl.Name)
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					names = append(names, spec.Name)
				case *ast.ValueSpec:
					names = append(names, spec.Names...)
				}
			}
		}
	}
	slices.Values(names)(yield)
}
