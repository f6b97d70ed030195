package directive

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cachegen/cachegen/generator/diag"
)

// isProse reports whether a comment is a sentence, such as "// cache:users:42 is the key", and not a typo.
func isProse(comment string, verb Verb) bool {
	_, known := verbs[verb]
	return !known && !strings.HasPrefix(comment, "//cache:") &&
		diag.Nearest(string(verb), slices.Values(verbNames())) == ""
}

// MayHaveAny reports quickly whether a file could have a directive, or a near miss.
func MayHaveAny(text []byte) bool {
	return slices.ContainsFunc([]string{"ache:", "ache：", "//cache"}, func(s string) bool {
		return bytes.Contains(text, []byte(s))
	})
}

// A mention is a word like "cache", a separator and a verb, anywhere in a line of a comment.
type mention struct {
	before, separator string
	verb              Verb
	rest              string
}

var (
	mentionPattern = regexp.MustCompile(`^(\pL{4,8})(\s*[:：︰﹕∶꞉]+\s*|\s+|[-._;=/])(\pL+)(\s|\*|$)`)
	// What may come before a directive that starts its line: slashes, stars and annotation marks.
	lineStart = regexp.MustCompile(`^[/*\s]*[@+#!]?$`)
	// A nested // is a commented-out declaration or an example, unless it is on a method.
	plainLineStart = regexp.MustCompile(`^/(/+|\*+)\s*[@+#!]?$`)
)

func mentions(line string) []mention {
	var found []mention
	inWord := false
	for i, r := range line {
		startsWord := !inWord && unicode.IsLetter(r)
		inWord = unicode.IsLetter(r)
		if !startsWord {
			continue
		}
		match := mentionPattern.FindStringSubmatch(line[i:])
		if match == nil || !likeCache(match[1]) {
			continue
		}
		m := mention{line[:i], match[2], Verb(match[3]), strings.TrimSuffix(line[i+len(match[0]):], "*/")}
		if m.hasColon() {
			m.verb = Verb(strings.ToLower(match[3]))
		}
		if _, known := verbs[m.verb]; known && !m.quoted() {
			found = append(found, m)
		}
	}
	return found
}

func likeCache(word string) bool {
	return word == "cache" || word == "cachegen" || diag.Nearest(word, slices.Values([]string{"cache"})) != ""
}

func (m mention) hasColon() bool { return strings.ContainsAny(m.separator, ":：︰﹕∶꞉") }

func (m mention) hasSpace() bool { return strings.ContainsFunc(m.separator, unicode.IsSpace) }

// quoted reports whether the mention is inside quotes, which is how prose cites a directive.
func (m mention) quoted() bool {
	return strings.Count(m.before, "`")%2 == 1 || strings.Count(m.before, `"`)%2 == 1
}

// hasArguments reports whether what follows the verb reads as a directive's
// arguments, as Get(id) or ttl=5m does, and not as the rest of a sentence.
func (m mention) hasArguments() bool {
	words := strings.Fields(m.rest)
	if len(words) == 0 {
		return verbs[m.verb].min == 0
	}
	isName := len(words) == 1 && token.IsIdentifier(words[0]) || token.IsExported(words[0]) &&
		targetLike.MatchString(words[0])
	return isKnownOption(words[0]) || callLike.MatchString(words[0]) || isName && verbs[m.verb].min > 0
}

// isDirective guesses whether a mention in a comment at the given place was
// meant as a directive. bare says that the method there has no real one.
func (m mention) isDirective(at place, bare bool) bool {
	belongs := at != onFile && at == verbs[m.verb].place
	switch {
	case plainLineStart.MatchString(m.before) && m.hasColon():
		return belongs || !m.hasSpace()
	case !belongs:
		return false
	case lineStart.MatchString(m.before):
		return m.before == "//" || m.hasColon() || m.hasArguments()
	}
	return m.hasColon() && (m.hasArguments() || bare && !m.hasSpace())
}

// nearMiss reports a comment that is no directive, but was probably meant to hold one.
func (s *scanner) nearMiss(comment *ast.Comment, at place, bare bool) bool {
	for line := range strings.Lines(comment.Text) {
		line = strings.TrimRight(line, "\n")
		for _, m := range mentions(withoutInvisible(line)) {
			if m.isDirective(at, bare) {
				s.problems.Addf(comment.Pos(), "this comment is nearly a directive%s; "+
					"write //cache:%s on a line of its own or, if it is prose, put it in backquotes",
					oddCharacter(line, m), m.verb)
				return true
			}
		}
	}
	return false
}

// strayNearMisses looks at a comment inside an annotated interface that is above no method.
func (s *scanner) strayNearMisses(group *ast.CommentGroup) {
	inside := func(spec *ast.TypeSpec) bool { return spec.Pos() < group.Pos() && group.End() < spec.End() }
	if s.allowStray || !slices.ContainsFunc(s.annotated, inside) {
		return
	}
	for _, comment := range group.List {
		if _, isDirective := cutPrefix(comment.Text); !isDirective {
			s.nearMiss(comment, onMethod, false)
		}
	}
}

// oddCharacter names what cannot be seen, or looks like ASCII, up to the verb of a mention.
func oddCharacter(line string, m mention) string {
	start := line[:len(line)-min(len(m.rest), len(line))]
	for i, r := range start {
		if isInvisible(r) {
			return ", but has the invisible character " + nameOf(r)
		}
		if i >= len(m.before) && r > unicode.MaxASCII {
			return fmt.Sprintf(", but has the character %#U", r)
		}
	}
	return ""
}

// secondDirective reports a directive that follows another on its line, where it would be a remark.
func secondDirective(body Word, problems *diag.List) bool {
	for _, m := range mentions(body.Text) {
		afterSlashes := strings.HasSuffix(strings.TrimRight(m.before, " \t@+"), "//")
		if m.hasColon() && (afterSlashes || m.hasArguments()) {
			problems.Addf(body.from(len(m.before)).Pos,
				"a second directive on a line would be ignored; write //cache:%s on a line of its own", m.verb)
			return true
		}
	}
	return false
}

var (
	indented   = regexp.MustCompile(`^//(\t|\s\s)`)
	callLike   = regexp.MustCompile(`^[\pL_][\pL\d_.]*\(`)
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
