package templates

import (
	"go/token"
	"go/types"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

const (
	runtimePath = "github.com/cachegen/cachegen/runtime"
	cachedPath  = runtimePath + "/cached"
	codecPath   = runtimePath + "/codec"
)

// names is the one allocator of imports, package-level names and locals, so
// that none hides another or clashes with the user's.
type names struct {
	pkg *model.Package
	// suffix keeps the declarations of files with a build constraint apart from
	// those of files that the current build does not show.
	suffix string

	declared map[string]bool   // generated package-level names
	global   map[string]bool   // those, and the names of imports
	imports  map[string]string // path to name
	used     map[string]string // the current file's imports: path to package name
	locals   map[string]string // hint to name
	isLocal  map[string]bool
	counters map[string]int

	longTypes bool // a type was written that gofmt spreads over several lines
}

func newNames(pkg *model.Package, files []*model.File, declaredElsewhere map[string]bool) *names {
	n := &names{
		pkg: pkg, declared: map[string]bool{}, global: map[string]bool{},
		imports: map[string]string{}, used: map[string]string{},
		locals: map[string]string{}, isLocal: map[string]bool{}, counters: map[string]int{},
	}
	if files[0].Constraint != "" {
		n.suffix = "For" + model.Capitalize(files[0].Wrappers[0].Interface.Name())
	}
	for name := range declaredElsewhere {
		n.global[name] = true
	}
	for _, file := range files {
		for _, w := range file.Wrappers {
			for _, name := range []string{w.Type, w.Constructor} {
				n.declared[name], n.global[name] = true, true
			}
		}
	}
	n.reserveImports(files)
	return n
}

// reserveImports names the packages that a reader will see most before any
// parameter can take their names.
func (n *names) reserveImports(files []*model.File) {
	n.importName("context", "context")
	n.importName("time", "time")
	for _, file := range files {
		for _, w := range file.Wrappers {
			for _, m := range w.Methods {
				for _, param := range m.Params {
					n.typeText(param.Type)
				}
				for _, result := range m.Results {
					n.typeText(result)
				}
			}
		}
	}
	for _, ours := range []string{runtimePath, cachedPath, codecPath} {
		n.importName(ours, path.Base(ours))
	}
}

// freeLocal reports whether a local of that name would hide nothing in use. Of
// the built-in functions, generated code calls only a few.
func (n *names) freeLocal(name string) bool {
	_, isBuiltin := types.Universe.Lookup(name).(*types.Builtin)
	predeclared := types.Universe.Lookup(name) != nil && (!isBuiltin || name == "len")
	return token.IsIdentifier(name) && !predeclared && !n.global[name] && !n.pkg.Declared[name]
}

func (n *names) freeGlobal(name string) bool {
	return n.freeLocal(name) && !n.isLocal[name] && !n.pkg.Reserved[name] &&
		types.Universe.Lookup(name) == nil && name != "init" && name != "main"
}

// numbered returns hint, or else hint2, hint3 and so on.
func (n *names) numbered(hint string, free func(string) bool) string {
	name := hint
	for !free(name) {
		n.counters[hint]++
		name = hint + strconv.Itoa(n.counters[hint]+1)
	}
	return name
}

// Declare implements codecs.Names.
func (n *names) Declare(hint string) string { return n.declare(hint + n.suffix) }

func (n *names) declare(hint string) string {
	name := n.numbered(hint, n.freeGlobal)
	n.declared[name], n.global[name] = true, true
	return name
}

// Local implements codecs.Names.
func (n *names) Local(hint string) string {
	name, ok := n.locals[hint]
	if !ok {
		name = n.numbered(hint, func(name string) bool { return n.freeLocal(name) && !n.isLocal[name] })
		n.locals[hint], n.isLocal[name] = name, true
	}
	return name
}

func (n *names) importName(importPath, pkgName string) string {
	name, ok := n.imports[importPath]
	if !ok {
		name = pkgName
		if !n.freeGlobal(name) {
			name = n.numbered(aliasFor(importPath, pkgName), n.freeGlobal)
		}
		n.imports[importPath], n.global[name] = name, true
	}
	return name
}

// aliasFor qualifies a package's name with its parent directory: mathrand.
func aliasFor(importPath, pkgName string) string {
	if !strings.Contains(importPath, "/") {
		return "std" + pkgName
	}
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, path.Base(path.Dir(importPath))) + pkgName
}

// qualifier imports a package into the current file, and returns its name there.
func (n *names) qualifier(importPath, pkgName string) string {
	if importPath == n.pkg.Types.Path() {
		return ""
	}
	n.used[importPath] = pkgName
	return n.importName(importPath, pkgName)
}

func (n *names) qualified(importPath, pkgName, name string) string {
	if qualifier := n.qualifier(importPath, pkgName); qualifier != "" {
		return qualifier + "." + name
	}
	return name
}

// Qual implements codecs.Names.
func (n *names) Qual(importPath, pkgName, name string) jen.Code {
	return jen.Id(n.qualified(importPath, pkgName, name))
}

// typeText has go/types write the type, which keeps aliases, struct
// tags and nested variadics as they were written.
func (n *names) typeText(t types.Type) string {
	text := types.TypeString(t, func(pkg *types.Package) string { return n.qualifier(pkg.Path(), pkg.Name()) })
	if !strings.ContainsAny(text, `;"`) {
		return text
	}
	n.longTypes = true
	return structTag.ReplaceAllStringFunc(text, func(quoted string) string {
		if tag, err := strconv.Unquote(quoted); err == nil && strconv.CanBackquote(tag) {
			return "`" + tag + "`"
		}
		return quoted
	})
}

var structTag = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// Package implements codecs.Names.
func (n *names) Package() *types.Package { return n.pkg.Types }

// Type implements codecs.Names.
func (n *names) Type(t types.Type) jen.Code { return jen.Id(n.typeText(t)) }

func (n *names) cached(name string) *jen.Statement {
	return jen.Id(n.qualified(cachedPath, "cached", name))
}

// optional is a name in one of the runtime's packages that only some wrappers link.
func (n *names) optional(pkg, name string) *jen.Statement {
	return jen.Id(n.qualified(runtimePath+"/"+pkg, pkg, name))
}

func (n *names) context(name string) *jen.Statement {
	return jen.Id(n.qualified("context", "context", name))
}
