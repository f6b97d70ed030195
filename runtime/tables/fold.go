package tables

import (
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// letters are those that accent-insensitive collations take for plain ones,
// although Unicode does not decompose them.
var letters = strings.NewReplacer(
	"ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "ŧ", "t",
)

// fold gives one form to strings that differ only in case, accents or trailing
// spaces, since many collations take those for equal.
func fold(s string) string {
	switch {
	case isASCII(s):
		return strings.ToLower(strings.TrimRight(s, " "))
	case !utf8.ValidString(s):
		return s // bytes, which are compared exactly
	}
	plain := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKD.String(s))
	return strings.TrimRight(letters.Replace(plain), " ")
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

var nilUUID = string(make([]byte, 16))

// parseUUID reads the forms that PostgreSQL does: any case, with or without
// braces and hyphens.
func parseUUID(s string) (id [16]byte, ok bool) {
	const shortest, longest = 32, 41
	s = strings.TrimRight(s, " ")
	if len(s) < shortest || len(s) > longest {
		return id, false
	}
	digits := strings.ReplaceAll(strings.Trim(s, "{}"), "-", "")
	if len(digits) != shortest {
		return id, false
	}
	_, err := hex.Decode(id[:], []byte(digits))
	return id, err == nil
}
