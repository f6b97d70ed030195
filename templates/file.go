// Package templates turns the model into Go source.
package templates

import (
	"bytes"
	"fmt"
	"go/format"
	"maps"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/templates/codecs"
)

// Render returns the text of each of the package's files, by path.
//
// Files with the same build constraint are always compiled together, so they
// share their codecs. Those without one come first, and so do not depend on
// which of the others the current build has.
func Render(pkg *model.Package) (map[string][]byte, error) {
	groups := map[string][]*model.File{}
	for _, file := range pkg.Files {
		groups[file.Constraint] = append(groups[file.Constraint], file)
	}
	texts := map[string][]byte{}
	declared := map[string]bool{}
	for _, constraint := range slices.Sorted(maps.Keys(groups)) {
		names := newNames(pkg, groups[constraint], declared)
		u := &unit{names: names, codecs: codecs.NewSet(names)}
		for _, file := range groups[constraint] {
			text, err := u.file(file)
			if err != nil {
				return nil, fmt.Errorf("cachegen has a bug: %s does not parse: %w", file.Path, err)
			}
			texts[file.Path] = text
		}
		if constraint == "" {
			declared = names.declared
		}
	}
	return texts, nil
}

// A unit writes files that are compiled together.
type unit struct {
	*names
	codecs *codecs.Set
}

func (u *unit) file(file *model.File) ([]byte, error) {
	clear(u.used)
	declarations := []jen.Code{
		doc("If this does not compile, the runtime has changed: run cachegen again.").
			Const().Id("_").Op("=").Add(u.cached("Version2")),
	}
	for _, w := range file.Wrappers {
		if w.SQLChecksum != 0 {
			// This line makes -check fail after any change to a query or a migration.
			comment := jen.Commentf("%s follows SQL with the checksum %016x.", w.Type, w.SQLChecksum)
			declarations = append(declarations, comment)
		}
		declarations = append(declarations, u.newWrapper(w).declarations()...)
	}
	declarations = append(declarations, u.codecs.Drain()...)

	out := jen.NewFile(u.pkg.Types.Name())
	header := model.Header
	if file.Constraint != "" {
		header += "\n\n//go:build " + file.Constraint
	}
	out.HeaderComment(header)
	out.Add(u.importBlock())
	for _, declaration := range declarations {
		out.Line().Add(declaration)
	}
	var text bytes.Buffer
	if err := out.Render(&text); err != nil || !u.longTypes {
		return text.Bytes(), err
	}
	// Only once a signature has been spread does gofmt move its body to a new line.
	return format.Source(text.Bytes())
}

// importBlock puts the standard library first, as goimports does.
func (u *unit) importBlock() jen.Code {
	var standard, others []jen.Code
	for _, path := range slices.Sorted(maps.Keys(u.used)) {
		spec := jen.Lit(path)
		if name := u.imports[path]; name != u.used[path] || !strings.HasSuffix("/"+path, "/"+name) {
			spec = jen.Id(name).Lit(path)
		}
		if root := firstElement(path); strings.Contains(root, ".") || root == firstElement(u.pkg.Types.Path()) {
			others = append(others, spec)
		} else {
			standard = append(standard, spec)
		}
	}
	if len(standard) > 0 {
		others[0] = jen.Line().Add(others[0])
	}
	return jen.Id("import").Defs(append(standard, others...)...)
}

func firstElement(path string) string {
	first, _, _ := strings.Cut(path, "/")
	return first
}
