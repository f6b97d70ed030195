package diag

import (
	"strings"
	"unicode"
)

// IsTypo reports whether two names differ by one slip of the hand. It is stricter
// than Nearest, for places where both names may well be right: created_at and
// created_by, line1 and line2, or x_id and y_id.
func IsTypo(a, b string) bool {
	words := func(name string) []rune {
		var letters []rune
		for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
			if len(word) > 1 {
				letters = append(letters, []rune(word)...)
			}
		}
		return letters
	}
	withoutUnderscores := func(name string) string { return strings.ReplaceAll(name, "_", "") }
	if withoutUnderscores(a) == withoutUnderscores(b) {
		return a != b
	}
	const shortest = 4
	return distance([]rune(a), []rune(b)) == 1 && distance(words(a), words(b)) > 0 && max(len(a), len(b)) >= shortest
}
