package directive

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/diag"
)

// isProse tells a sentence such as "// cache:users:42 is the key" from a typo.
func isProse(comment string, verb Verb) bool {
	return !strings.HasPrefix(comment, "//cache:") && diag.Nearest(string(verb), slices.Values(verbNames())) == ""
}

var looseDirective = regexp.MustCompile(`^/(?:/+|\*+)\s*(\w{4,8})(\s*:\s*)(\w+)(?:\s|\*|$)`)

// nearMiss reports a comment that was probably meant to be a directive.
func (s *scanner) nearMiss(comment *ast.Comment, at place) bool {
	match := looseDirective.FindStringSubmatch(comment.Text)
	if match == nil {
		return false
	}
	prefix, colon, verb := match[1], match[2], Verb(strings.ToLower(match[3]))
	rule, known := verbs[verb]
	likeCache := prefix == "cache" || prefix == "cachegen" ||
		diag.Nearest(prefix, slices.Values([]string{"cache"})) != ""
	// With spaces, and away from where that verb belongs, it is a sentence.
	if !known || !likeCache || colon != ":" && (at == onFile || at != rule.place) {
		return false
	}
	s.problems.Addf(comment.Pos(), "this comment is nearly a directive; write //cache:%s, or reword it", verb)
	return true
}

var (
	indented   = regexp.MustCompile(`^//(\t|\s\s)`)
	targetLike = regexp.MustCompile(`^[\pL_][\pL\d_]*(\(.*\))?,?$`)
)

// continuations reports lines beside a directive that were probably meant as a
// part of it. Options count anywhere, since gofmt moves them above a wrap.
func (s *scanner) continuations(group *ast.CommentGroup) {
	afterTargets := false
	for _, comment := range group.List {
		words, _ := Word{Text: strings.TrimPrefix(comment.Text, "//")}.words(&diag.List{Fset: s.problems.Fset})
		all := func(test func(string) bool) bool {
			return words != nil && !slices.ContainsFunc(words, func(w Word) bool { return !test(w.Text) })
		}
		if all(isKnownOption) || afterTargets && indented.MatchString(comment.Text) && all(targetLike.MatchString) {
			s.problems.Addf(comment.Pos(),
				"a directive ends with its line, so this would be ignored; move it there, or reword it")
		}
		body, isDirective := cutPrefix(comment.Text)
		afterTargets = isDirective && verbs[verbOf(body)].max == many
	}
}

func isKnownOption(word string) bool {
	name, _, hasValue := strings.Cut(word, "=")
	_, known := options[name]
	return known && hasValue
}
