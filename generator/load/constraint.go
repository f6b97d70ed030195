package load

import (
	"go/build"
	"go/build/constraint"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// Constraint returns the //go:build expression that selects the same builds as
// the file's own line, its name (users_linux.go) and its use of cgo, or "".
func (f *File) Constraint() string {
	var all constraint.Expr
	require := func(expr constraint.Expr) {
		if all != nil {
			expr = &constraint.AndExpr{X: all, Y: expr}
		}
		all = expr
	}
	for _, group := range f.Syntax.Comments {
		for _, comment := range group.List {
			if comment.Pos() < f.Syntax.Package && constraint.IsGoBuild(comment.Text) {
				// go list has already left out any file with a bad line.
				if expr, err := constraint.Parse(comment.Text); err == nil {
					require(expr)
				}
			}
		}
	}
	implied := platformSuffixes(filepath.Base(f.Path))
	for _, spec := range f.Syntax.Imports {
		if ImportPath(spec) == "C" {
			implied = append(implied, "cgo")
		}
	}
	for _, tag := range implied {
		if all == nil || all.String() != tag {
			require(&constraint.TagExpr{Tag: tag})
		}
	}
	if all == nil {
		return ""
	}
	return all.String()
}

// platformSuffixes returns the GOOS and GOARCH in a file's name. The lists of
// those are private to go/build, so it asks how many of the last words must be
// set for the name to match.
func platformSuffixes(name string) []string {
	stem, _, _ := strings.Cut(name, ".")
	words := strings.Split(stem, "_")[1:]
	context := build.Context{OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	for _, word := range slices.Backward(words) {
		if match, _ := context.MatchFile("", name); match { // OpenFile cannot fail
			break
		}
		context.BuildTags = slices.Insert(context.BuildTags, 0, word)
	}
	return context.BuildTags
}
