package codec

import (
	"bytes"
	"encoding/hex"
	"iter"
	"math"
	"slices"
	"strconv"
)

// Key builds the text that stands for arguments, such as ":42:alice:(20,true)". Each top-level part begins with a
// colon, and parentheses group the parts of a struct, slice or map. The text is printable ASCII without braces, white
// space, '#' or '~'. The zero value is ready to use.
type Key struct {
	buf      []byte
	open     int // groups not yet closed
	elements int // announced so far; each will take a byte or more
	depth    int
	err      error
}

// Reset empties the key and keeps its buffer.
func (k *Key) Reset() { *k = Key{buf: k.buf[:0]} }

// Bytes returns the text. It is valid until the next Reset, and only if Err is nil.
func (k *Key) Bytes() []byte { return k.buf }

// Err returns the first failure.
func (k *Key) Err() error {
	if k.err == nil && !k.ok() {
		return ErrTooLarge
	}
	return k.err
}

func (k *Key) ok() bool { return k.err == nil && len(k.buf) <= MaxKeyBytes }

func (k *Key) fail(err error) {
	if k.ok() {
		k.err = err
	}
}

// part starts a part of at least size bytes, and reports whether the caller should write it.
func (k *Key) part(size int) bool {
	if size > MaxKeyBytes-len(k.buf) {
		k.fail(ErrTooLarge)
	}
	switch {
	case !k.ok():
		return false
	case k.open == 0:
		k.buf = append(k.buf, ':')
	case k.buf[len(k.buf)-1] != '(':
		k.buf = append(k.buf, ',')
	}
	return true
}

// Enter starts one level of a recursive type. If it returns true, the caller writes the value and calls Leave.
func (k *Key) Enter() bool {
	k.depth++
	if k.depth > MaxDepth {
		k.fail(ErrTooDeep)
	}
	return k.ok()
}

// Leave ends the level that Enter started.
func (k *Key) Leave() { k.depth-- }

// Open starts a group, which is one part made of those written until Close.
func (k *Key) Open() { k.openAs("") }

func (k *Key) openAs(label string) {
	if k.part(0) {
		k.buf = append(append(k.buf, label...), '(')
	}
	k.open++
}

// Close ends the innermost group.
func (k *Key) Close() {
	k.open--
	if k.ok() {
		k.buf = append(k.buf, ')')
	}
}

// Nil writes a part that no value gives.
func (k *Key) Nil() {
	if k.part(0) {
		k.buf = append(k.buf, "!nil"...)
	}
}

// Present writes Nil unless a value is present, and reports whether the caller should write that value.
func (k *Key) Present(present bool) bool {
	if !present {
		k.Nil()
	}
	return present && k.ok()
}

// Bool writes true or false.
func (k *Key) Bool(b bool) {
	if k.part(0) {
		k.buf = strconv.AppendBool(k.buf, b)
	}
}

// Int writes n in decimal.
func (k *Key) Int(n int64) {
	if k.part(0) {
		k.buf = strconv.AppendInt(k.buf, n, 10)
	}
}

// Uint writes n in decimal.
func (k *Key) Uint(n uint64) {
	if k.part(0) {
		k.buf = strconv.AppendUint(k.buf, n, 10)
	}
}

// Float writes the shortest text that identifies f. All NaNs are one part, and -0 is not 0.
func (k *Key) Float(f float64) {
	format := byte('g')
	if size := math.Abs(f); size >= 1 && size < 1e21 {
		format = 'f' // as an integer of the same value is written
	}
	if k.part(0) {
		k.buf = strconv.AppendFloat(k.buf, f, format, -1, 64)
	}
}

// Complex writes c as a group of two.
func (k *Key) Complex(c complex128) {
	k.Open()
	k.Float(real(c))
	k.Float(imag(c))
	k.Close()
}

// String writes s bare if it is plain, and otherwise with %XX escapes.
func (k *Key) String(s string) { writeText(k, s) }

// Blob writes a byte slice like a string, keeping nil apart from empty.
func (k *Key) Blob(b []byte) {
	if k.Present(b != nil) {
		writeText(k, b)
	}
}

// Raw writes the content of a byte array in hexadecimal: as a UUID if it has 16 bytes.
func (k *Key) Raw(b []byte) {
	switch {
	case len(b) == 0:
		k.String("")
	case !k.part(len(b)):
	case len(b) == 16:
		for _, group := range [...][]byte{b[:4], b[4:6], b[6:8], b[8:10]} {
			k.buf = append(hex.AppendEncode(k.buf, group), '-')
		}
		k.buf = hex.AppendEncode(k.buf, b[10:])
	default:
		k.buf = hex.AppendEncode(k.buf, b)
	}
}

func writeText[T string | []byte](k *Key, text T) {
	switch {
	case !k.part(len(text)):
	case len(text) == 0:
		k.buf = append(k.buf, "''"...)
	default:
		k.buf = appendEscaped(k.buf, text)
	}
}

var plain = func() (table [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.@/+=" {
		table[c] = true
	}
	return table
}()

func appendEscaped[T string | []byte](buf []byte, text T) []byte {
	const digits = "0123456789ABCDEF"
	start := 0
	for i := 0; i < len(text); i++ {
		if c := text[i]; !plain[c] {
			buf = append(append(buf, text[start:i]...), '%', digits[c>>4], digits[c&15])
			start = i + 1
			if len(buf) > MaxKeyBytes {
				return buf
			}
		}
	}
	return append(buf, text[start:]...)
}

// List writes Nil for a nil slice or map. Otherwise it opens a group for n elements, and returns true if the caller
// should write them and call Close.
func (k *Key) List(n int, isNil bool) bool {
	if n > MaxKeyBytes-k.elements {
		k.fail(ErrTooLarge)
	}
	if !k.Present(!isNil) {
		return false
	}
	k.elements += n
	k.Open()
	return true
}

// KeyMap writes m as one part. It yields each entry for the caller to write, then sorts what was written.
func KeyMap[M ~map[K]V, K comparable, V any](k *Key, m M) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		if !k.List(len(m), m == nil) {
			return
		}
		start := len(k.buf)
		ends := make([]int, 0, 8)
		for key, elem := range m {
			k.Open()
			if !k.ok() || !yield(key, elem) {
				return
			}
			k.Close()
			ends = append(ends, len(k.buf))
		}
		k.sortEntries(start, ends)
		k.Close()
	}
}

// sortEntries orders the comma-separated entries that begin at start and end at ends.
func (k *Key) sortEntries(start int, ends []int) {
	if len(ends) < 2 || !k.ok() {
		return
	}
	text := bytes.Clone(k.buf[start:])
	entries := make([][]byte, len(ends))
	from := 0
	for i, end := range ends {
		entries[i] = text[from : end-start]
		from = end - start + 1
	}
	slices.SortFunc(entries, bytes.Compare)
	k.buf = append(k.buf[:start], entries[0]...)
	for _, entry := range entries[1:] {
		k.buf = append(append(k.buf, ','), entry...)
	}
}
