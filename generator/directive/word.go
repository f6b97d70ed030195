package directive

import (
	"go/token"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cachegen/cachegen/generator/diag"
)

const quotes = "\"'`"

// A Word is a piece of a directive and where it starts.
type Word struct {
	Text string
	Pos  token.Pos
}

func (w Word) slice(start, end int) Word {
	return Word{w.Text[start:end], w.Pos + token.Pos(start)}
}

func (w Word) from(start int) Word { return w.slice(start, len(w.Text)) }

// words splits w at white space. A word that starts with // begins a remark.
func (w Word) words(problems *diag.List) ([]Word, bool) {
	var words []Word
	for {
		w = w.from(len(w.Text) - len(strings.TrimLeftFunc(w.Text, unicode.IsSpace)))
		if w.Text == "" || strings.HasPrefix(w.Text, "//") {
			return words, true
		}
		end, balanced := scanTo(w.Text, unicode.IsSpace)
		if !balanced {
			problems.Addf(w.from(end).Pos, "unmatched %c; close every bracket and quote on the same line", w.Text[end])
			return nil, false
		}
		words = append(words, w.slice(0, end))
		w = w.from(end)
	}
}

// items splits one of the results of words at its commas.
func (w Word) items() []Word {
	var items []Word
	for {
		end, _ := scanTo(w.Text, func(r rune) bool { return r == ',' })
		items = append(items, w.slice(0, end))
		if end == len(w.Text) {
			return items
		}
		w = w.from(end + 1)
	}
}

// scanTo returns the offset of the first separator outside brackets and quotes,
// or the length of text. When it returns false, the offset is that of a bracket
// or quote without a partner.
func scanTo(text string, separator func(rune) bool) (int, bool) {
	const opening, closing = "([{", ")]}"
	var open []int
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case len(open) == 0 && separator(r):
			return i, true
		case strings.ContainsRune(quotes, r):
			size = quotedLength(text[i:])
			if size == 0 {
				return i, false
			}
		case strings.ContainsRune(opening, r):
			open = append(open, i)
		case strings.ContainsRune(closing, r):
			if len(open) == 0 || text[open[len(open)-1]] != opening[strings.IndexRune(closing, r)] {
				return i, false
			}
			open = open[:len(open)-1]
		}
		i += size
	}
	if len(open) > 0 {
		return open[0], false
	}
	return len(text), true
}

// quotedLength measures the literal that text starts with; 0 if it never ends.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i + 1
		}
		if text[i] == '\\' && text[0] != '`' {
			i++
		}
	}
	return 0
}
