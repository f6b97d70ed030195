package model

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Forever is the duration written "forever".
const Forever time.Duration = math.MaxInt64

// FormatDuration writes a duration as a directive would: 5m, not 5m0s.
func FormatDuration(d time.Duration) string {
	text := d.String()
	switch {
	case d == Forever:
		return "forever"
	case d >= time.Hour && d%time.Hour == 0:
		return strings.TrimSuffix(text, "0m0s")
	case d >= time.Minute && d%time.Minute == 0:
		return strings.TrimSuffix(text, "0s")
	}
	return text
}

// Capitalize makes a name fit to follow another: user becomes User.
func Capitalize(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + name[size:]
}

// Unexport lowers the first word of a name: URLStore becomes urlStore.
func Unexport(name string) string {
	runes := []rune(name)
	for i, r := range runes {
		startsWord := i > 0 && i+1 < len(runes) && unicode.IsLower(runes[i+1]) && string(runes[i+1:]) != "s"
		if !unicode.IsUpper(r) || startsWord {
			break
		}
		runes[i] = unicode.ToLower(r)
	}
	return string(runes)
}

// ResultName names the result at index i: ret, ret2, ret3.
func ResultName(i int) string {
	if i == 0 {
		return "ret"
	}
	return "ret" + strconv.Itoa(i+1)
}
