package directive

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cachegen/cachegen/generator/diag"
)

// Text that is pasted from chats and web pages may hold characters that no editor shows.

var invisibleNames = map[rune]string{
	0x00AD: "soft hyphen",
	0x200B: "zero-width space",
	0x200C: "zero-width non-joiner",
	0x200D: "zero-width joiner",
	0x200E: "left-to-right mark",
	0x200F: "right-to-left mark",
	0x2060: "word joiner",
	0xFEFF: "byte-order mark",
}

func isInvisible(r rune) bool {
	return !unicode.IsSpace(r) &&
		unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func nameOf(r rune) string {
	if name := invisibleNames[r]; name != "" {
		return fmt.Sprintf("%U (%s)", r, name)
	}
	return fmt.Sprintf("%U", r)
}

func withoutInvisible(text string) string {
	return strings.Map(func(r rune) rune {
		if isInvisible(r) {
			return -1
		}
		return r
	}, text)
}

// invisibleCharacter reports one in a directive, except in a literal or a remark.
func invisibleCharacter(body Word, problems *diag.List) bool {
	for i := 0; i < len(body.Text) && !strings.HasPrefix(body.Text[i:], "//"); {
		r, size := utf8.DecodeRuneInString(body.Text[i:])
		if isInvisible(r) {
			problems.Addf(body.from(i).Pos, "this directive has the invisible character %s; delete it", nameOf(r))
			return true
		}
		if strings.ContainsRune(quotes, r) {
			size = max(quotedLength(body.Text[i:]), 1)
		}
		i += size
	}
	return false
}
