package codec

import (
	"encoding/binary"
	"math"
	"time"
)

// Encoder builds the stored form of one value. Call Reset before each use.
type Encoder struct {
	buf      []byte
	limit    int // negative after a failure, so that one comparison stops every write
	elements int // announced so far; each will take a byte or more
	depth    int
	inMapKey bool
	zone     string // the last named time zone written
	err      error

	checkedZone *time.Location // the last location found to match its name
}

// Reset empties the encoder and keeps its buffer. Past limit bytes it fails and stops growing.
func (e *Encoder) Reset(limit int) { *e = Encoder{buf: e.buf[:0], limit: limit} }

// Bytes returns what was written. It is valid until the next Reset, and only if Err is nil.
func (e *Encoder) Bytes() []byte { return e.buf }

// Err returns the first failure.
func (e *Encoder) Err() error {
	if e.err == nil && !e.ok() {
		return ErrTooLarge
	}
	return e.err
}

func (e *Encoder) ok() bool { return len(e.buf) <= e.limit }

func (e *Encoder) fail(err error) {
	if e.ok() {
		e.err, e.limit = err, -1
	}
}

func (e *Encoder) fits(n int) bool {
	if n > e.limit-len(e.buf) {
		e.fail(ErrTooLarge)
	}
	return e.ok()
}

// Enter starts one level of a recursive type. If it returns true, the caller writes the value and calls Leave.
func (e *Encoder) Enter() bool {
	e.depth++
	if e.depth > MaxDepth {
		e.fail(ErrTooDeep)
	}
	return e.ok()
}

// Leave ends the level that Enter started.
func (e *Encoder) Leave() { e.depth-- }

func (e *Encoder) byte(b byte) {
	if e.ok() {
		e.buf = append(e.buf, b)
	}
}

// Pad writes the byte that stands for an element with no content, so that a count never exceeds the bytes after it.
func (e *Encoder) Pad() { e.byte(0) }

// Bool writes one byte.
func (e *Encoder) Bool(b bool) {
	if b {
		e.byte(1)
	} else {
		e.byte(0)
	}
}

// Present writes whether a value follows, and reports whether the caller should write it.
func (e *Encoder) Present(present bool) bool {
	e.Bool(present)
	return present && e.ok()
}

// Uint writes a varint.
func (e *Encoder) Uint(n uint64) {
	if e.ok() {
		e.buf = binary.AppendUvarint(e.buf, n)
	}
}

// Int writes a zigzag varint.
func (e *Encoder) Int(n int64) { e.Uint(zigzag(n)) }

func zigzag(n int64) uint64 { return uint64(n<<1 ^ n>>63) }

func (e *Encoder) fixed32(n uint32) {
	if e.ok() {
		e.buf = binary.LittleEndian.AppendUint32(e.buf, n)
	}
}

func (e *Encoder) fixed64(n uint64) {
	if e.ok() {
		e.buf = binary.LittleEndian.AppendUint64(e.buf, n)
	}
}

// Float32 writes every bit of f.
func (e *Encoder) Float32(f float32) { e.fixed32(math.Float32bits(f)) }

// Float64 writes every bit of f.
func (e *Encoder) Float64(f float64) { e.fixed64(math.Float64bits(f)) }

// Complex64 writes both parts of c.
func (e *Encoder) Complex64(c complex64) {
	e.Float32(real(c))
	e.Float32(imag(c))
}

// Complex128 writes both parts of c.
func (e *Encoder) Complex128(c complex128) {
	e.Float64(real(c))
	e.Float64(imag(c))
}

// String writes s after its length.
func (e *Encoder) String(s string) {
	e.Uint(uint64(len(s)))
	if e.fits(len(s)) {
		e.buf = append(e.buf, s...)
	}
}

// Blob writes a byte slice, keeping nil apart from empty.
func (e *Encoder) Blob(b []byte) {
	if e.count(len(b), b == nil) {
		e.Raw(b)
	}
}

// Raw writes the content of a byte array, whose length the reader knows.
func (e *Encoder) Raw(b []byte) {
	if e.fits(len(b)) {
		e.buf = append(e.buf, b...)
	}
}

// count writes the header of a slice or map and reports whether its elements should follow. Counting them before they
// are written bounds the work spent on a wide cycle, or on one slice that is reached over and over.
func (e *Encoder) count(n int, isNil bool) bool {
	if isNil {
		e.byte(0)
		return false
	}
	if n > e.limit-e.elements {
		e.fail(ErrTooLarge)
		return false
	}
	e.elements += n
	e.Uint(uint64(n) + 1)
	return e.ok()
}
