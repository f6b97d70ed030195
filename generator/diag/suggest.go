package diag

import (
	"cmp"
	"iter"
	"strings"
)

// Remedy returns "did you mean X?" for the candidate that word probably
// misspells, and otherwise when there is none.
func Remedy(word string, candidates iter.Seq[string], otherwise string) string {
	if near := Nearest(word, candidates); near != "" {
		return "did you mean " + near + "?"
	}
	return otherwise
}

// Nearest returns the candidate, other than word itself, that word probably
// misspells, or "". The order of the candidates does not matter.
func Nearest(word string, candidates iter.Seq[string]) string {
	folded := []rune(strings.ToLower(word))
	limit := min((len(folded)+1)/4+len(folded)/8, 3)
	exactly := func(candidate string) int { return distance([]rune(word), []rune(candidate)) }
	best, least := "", limit+1
	for candidate := range candidates {
		other := []rune(strings.ToLower(candidate))
		if candidate == word || max(len(other)-len(folded), len(folded)-len(other)) > limit {
			continue
		}
		d := distance(folded, other)
		if d < least || d == least && best != "" &&
			cmp.Or(exactly(candidate)-exactly(best), cmp.Compare(candidate, best)) < 0 {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			substitute := last[j]
			if a[i] != b[j] {
				substitute++
			}
			row[j+1] = min(substitute, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
