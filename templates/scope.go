package templates

import (
	"maps"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

// A scope names the locals of one declaration, and fills the holes in expressions with them.
type scope struct {
	*wrapper
	taken map[string]bool

	args         []string
	ctx, ret     string
	laterResults []string // ret2 and on
	elements     []string
	uses         map[model.TokenKind]bool // what expressions have read, since the last closure
}

// newScope names the parameters first, so that they keep the author's names.
func (w *wrapper) newScope(params []model.Param) *scope {
	s := &scope{wrapper: w, taken: map[string]bool{}, uses: map[model.TokenKind]bool{}}
	for _, param := range params {
		hint := param.Name
		if !w.freeLocal(hint) {
			hint += "Arg"
		}
		s.args = append(s.args, s.local(hint))
	}
	s.ctx, s.ret = s.local("ctx"), s.local("ret")
	return s
}

// local returns a name that differs from all others in the scope.
func (s *scope) local(hint string) string {
	name := s.Local(hint)
	for n := 2; s.taken[name]; n++ {
		name = s.Local(hint + strconv.Itoa(n))
	}
	s.taken[name] = true
	return name
}

// block returns a function that frees the names taken from now on, at the end
// of the Go block that declares them.
func (s *scope) block() (end func()) {
	outer := maps.Clone(s.taken)
	return func() { s.taken = outer }
}

// text fills the holes in an expression.
func (s *scope) text(code model.Code) string {
	var text strings.Builder
	for _, t := range code {
		s.uses[t.Kind] = true
		switch t.Kind {
		case model.Text:
			text.WriteString(t.Text)
		case model.Argument:
			text.WriteString(s.args[t.Index])
		case model.Context:
			text.WriteString(s.ctx)
		case model.Result:
			text.WriteString(append([]string{s.ret}, s.laterResults...)[t.Index])
		case model.Element:
			text.WriteString(s.elements[t.Index])
		case model.Global:
			text.WriteString(s.qualified(t.Object.Pkg().Path(), t.Object.Pkg().Name(), t.Object.Name()))
		}
	}
	return text.String()
}

func (s *scope) expr(e *model.Expr) *jen.Statement { return jen.Id(s.text(e.Code)) }

// conjunction joins conditions with &&, each once.
func (s *scope) conjunction(conditions []model.Code) string {
	var terms []string
	seen := map[string]bool{}
	for _, condition := range conditions {
		term := s.text(condition)
		if len(conditions) > 1 && strings.Contains(term, "||") {
			term = "(" + term + ")"
		}
		if !seen[term] {
			seen[term] = true
			terms = append(terms, term)
		}
	}
	return strings.Join(terms, " && ")
}

// header is an expression between if or range and a block, where the brace of a
// composite literal would be taken for the block's.
func header(text string) *jen.Statement {
	if strings.Contains(text, "{") {
		text = "(" + text + ")"
	}
	return jen.Id(text)
}

// guarded runs statements only if the guards hold, and otherwise, if given, the rest.
func (s *scope) guarded(guards []model.Code, statements []jen.Code, otherwise ...jen.Code) []jen.Code {
	if len(guards) == 0 {
		return statements
	}
	statement := jen.If(header(s.conjunction(guards))).Block(statements...)
	if len(otherwise) > 0 {
		statement.Else().Block(otherwise...)
	}
	return []jen.Code{statement}
}

// named is name if the function being written reads that kind of token, and otherwise _.
func (s *scope) named(kind model.TokenKind, name string) *jen.Statement {
	if s.uses[kind] {
		return jen.Id(name)
	}
	return jen.Id("_")
}
