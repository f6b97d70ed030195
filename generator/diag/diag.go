// Package diag holds the problems that the generator finds, as data.
package diag

import (
	"cmp"
	"fmt"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
)

// A Diagnostic is one problem. Its message names the cause and then the remedy.
type Diagnostic struct {
	Pos     token.Position // zero for a problem that is in no file
	Message string
}

// String gives the form that editors link: "path:line:col: message".
func (d Diagnostic) String() string {
	if d.Pos.Filename == "" {
		return d.Message
	}
	return d.Pos.String() + ": " + d.Message
}

// A List collects diagnostics at positions in one file set.
type List struct {
	Fset  *token.FileSet
	Items []Diagnostic
}

// Addf reports a problem at pos. It ignores //line comments, since the remedy
// belongs in the Go file.
func (l *List) Addf(pos token.Pos, format string, args ...any) {
	l.Items = append(l.Items, Diagnostic{l.Fset.PositionFor(pos, false), fmt.Sprintf(format, args...)})
}

// Sorted orders diagnostics by position and drops repeats.
func Sorted(items []Diagnostic) []Diagnostic {
	slices.SortFunc(items, func(a, b Diagnostic) int {
		return cmp.Or(
			cmp.Compare(a.Pos.Filename, b.Pos.Filename),
			cmp.Compare(a.Pos.Line, b.Pos.Line),
			cmp.Compare(a.Pos.Column, b.Pos.Column),
			cmp.Compare(a.Message, b.Message),
		)
	})
	return slices.Compact(items)
}

// OneLine joins the lines of a message from the type checker or the go command.
func OneLine(message string) string { return strings.Join(strings.Fields(message), " ") }

// Where gives a position for use inside a message: "users.go:12".
func Where(fset *token.FileSet, pos token.Pos) string {
	position := fset.PositionFor(pos, false)
	return fmt.Sprintf("%s:%d", filepath.Base(position.Filename), position.Line)
}
