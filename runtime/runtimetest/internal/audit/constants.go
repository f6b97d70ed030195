package audit

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
)

// Constants are read from the source, which a test has at hand. In generated code they would be
// linked into services, and each new one would make the output stale.

const (
	maxConstants = 8
	// A longer string is more likely a query than an argument.
	maxConstantLength = 32
)

// constantsFor returns the constants of type t, from its own package if it is a named type, and
// otherwise from the wrapper's.
func constantsFor(r *read, t reflect.Type) (values []value) {
	if !isInteger(t) && t.Kind() != reflect.String {
		return nil
	}
	for _, c := range constantsIn(sourceDirectory(r, t.PkgPath())) {
		named, isNamed := types.Unalias(c.Type()).(*types.Named)
		if len(values) == maxConstants || isNamed != (t.PkgPath() != "") || isNamed && named.Obj().Name() != t.Name() {
			continue
		}
		switch x := constant.Val(c.Val()).(type) {
		case int64:
			if isInteger(t) {
				values = append(values, valueOf(x))
			}
		case string:
			if t.Kind() == reflect.String && len(x) <= maxConstantLength {
				values = append(values, valueOf(x))
			}
		}
	}
	return values
}

// sourceDirectory finds a package of the wrapper's module, by how their import paths are related.
func sourceDirectory(r *read, importPath string) string {
	function := runtime.FuncForPC(r.function.Pointer())
	file, _ := function.FileLine(function.Entry())
	directory := filepath.Dir(file)
	if !filepath.IsAbs(directory) {
		directory = "." // built with -trimpath; a test runs in its package's directory
	}
	if importPath == "" {
		return directory
	}
	relative, err := filepath.Rel(r.wrapper.receiver.Type().Elem().PkgPath(), importPath)
	if err != nil {
		return ""
	}
	return filepath.Join(directory, relative)
}

var parsedConstants sync.Map // directory → []*types.Const

func constantsIn(directory string) []*types.Const {
	constants, ok := parsedConstants.Load(directory)
	if !ok {
		constants, _ = parsedConstants.LoadOrStore(directory, parseConstants(directory))
	}
	return constants.([]*types.Const)
}

// parseConstants checks a package's constants and types alone. Those that need an import are left out.
func parseConstants(directory string) (constants []*types.Const) {
	paths, _ := filepath.Glob(filepath.Join(directory, "*.go"))
	positions, merged := token.NewFileSet(), []*ast.File{}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, "_cachegen.go") {
			continue
		}
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		var kept []ast.Decl
		for _, decl := range file.Decls {
			if general, ok := decl.(*ast.GenDecl); ok && (general.Tok == token.CONST || general.Tok == token.TYPE) {
				kept = append(kept, decl)
			}
		}
		file.Decls, file.Imports = kept, nil
		merged = append(merged, file)
	}
	pkg, _ := (&types.Config{Error: func(error) {}}).Check(directory, positions, merged, nil)
	for _, name := range pkg.Scope().Names() {
		if c, ok := pkg.Scope().Lookup(name).(*types.Const); ok {
			constants = append(constants, c)
		}
	}
	return constants
}
