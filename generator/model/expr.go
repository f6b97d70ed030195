package model

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/shape"
)

// Code is Go source with holes for the names that the output file chooses.
type Code []Token

// A Token is literal text or one hole.
type Token struct {
	Kind   TokenKind
	Text   string       // of Text
	Index  int          // of Argument and Result, in the signature; of Element, in the loops
	Object types.Object // of Global
}

// TokenKind says what a Token stands for.
type TokenKind int

// The kinds of token.
const (
	Text     TokenKind = iota
	Argument           // a parameter
	Context            // ctx
	Result             // ret, ret2...
	Element            // each(x)
	Global             // a package-level name, of any package
)

// Literal returns code that has no holes.
func Literal(text string) Code { return Code{{Kind: Text, Text: text}} }

// Uses reports whether the code has a token of the kind.
func (c Code) Uses(kind TokenKind) bool {
	return slices.ContainsFunc(c, func(t Token) bool { return t.Kind == kind })
}

// An Expr is a type-checked expression.
type Expr struct {
	Source string // as written
	Code   Code
	Guards []Code // conditions, in order, without which Code would panic
	Type   types.Type
}

// A Part is an expression that goes into a key, or a getter's argument.
type Part struct {
	*Expr
	Shape *shape.Shape // nil for a getter's argument
}

// A Call is name(args): a tag, a lock or a getter's entry. With loops, it
// stands for one of those for each element.
type Call struct {
	Name   string
	Source string
	Pos    token.Pos
	Loops  []Loop
	Args   []Part
	Spread bool // the last argument is followed by ...
}

// A Loop is one each(x).
type Loop struct {
	Over *Expr
	Keys bool   // of a map, as opposed to the elements of a slice
	Name string // a fitting name for one element
}

// IsBare reports whether the call is a name without parentheses.
func (c *Call) IsBare() bool { return c.Source == c.Name }

// Exprs returns the expressions of the loops and then of the arguments.
func (c *Call) Exprs() []*Expr {
	var all []*Expr
	for _, loop := range c.Loops {
		all = append(all, loop.Over)
	}
	for _, arg := range c.Args {
		all = append(all, arg.Expr)
	}
	return all
}

// Uses reports whether any of the call's expressions has a token of the kind.
func (c *Call) Uses(kind TokenKind) bool {
	return slices.ContainsFunc(c.Exprs(), func(e *Expr) bool { return e.Code.Uses(kind) })
}

// Canonical returns the code in a form that does not depend on the names of
// parameters and imports.
func (c Code) Canonical() string {
	var text strings.Builder
	for _, t := range c {
		switch t.Kind {
		case Text:
			text.WriteString(t.Text)
		case Global:
			text.WriteString(t.Object.Pkg().Path() + "." + t.Object.Name())
		default:
			fmt.Fprintf(&text, "$%d.%d", t.Kind, t.Index)
		}
	}
	return text.String()
}

// Canonical is Code.Canonical for a whole call.
func (c *Call) Canonical() string {
	parts := []string{c.Name}
	for _, expr := range c.Exprs() {
		parts = append(parts, expr.Code.Canonical())
	}
	return strings.Join(parts, "\n")
}
