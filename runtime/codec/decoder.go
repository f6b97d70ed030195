package codec

import (
	"math"
	"strings"
)

const (
	// failed is the position after any failure. It lies past every input, so a read needs no other check, and
	// reporting a failure needs no call, which keeps the reads small enough to be inlined.
	failed = math.MaxInt

	// maxPinned is the most input that a short decoded string keeps alive.
	maxPinned = 32 << 10
)

// Decoder reads the stored form of one value into a zero variable. Call Reset before each use and Finish after it.
// Whatever the input, it does not panic, and it allocates in proportion to the input's length.
type Decoder struct {
	data string
	pos  uint

	// Strings are cut from window, which is data[windowStart:windowEnd] or, for a large input, a copy of that.
	window                 string
	windowStart, windowEnd uint

	unclaimed uint // bytes that no pointer, slice or map has yet been allocated against
	depth     int
	inMapKey  bool
	err       error

	rows  int   // length of the longest list so far
	slabs []any // a *slab[T] for each T

	zoneName     string // the last named time zone read
	unknownZones int
	lastZone     zone // outlives Reset: most entries use the zone of the one before
}

// Reset starts reading data. Decoded strings are substrings of it, or of copies of its parts when it is over 32 KiB.
func (d *Decoder) Reset(data string) {
	d.release()
	d.data, d.unclaimed = data, uint(len(data))
	if len(data) <= maxPinned {
		d.window, d.windowEnd = data, uint(len(data))
	}
}

// Finish returns the first failure, or an error if bytes are left over. It drops all references to
// the input and result.
func (d *Decoder) Finish() error {
	err := d.err
	if err == nil && d.pos != uint(len(d.data)) {
		err = ErrCorrupt
	}
	d.release()
	return err
}

func (d *Decoder) release() {
	if len(d.slabs) > 0 {
		clear(d.slabs)
		d.slabs = d.slabs[:0]
	}
	d.data, d.window, d.zoneName, d.err = "", "", "", nil
	d.pos, d.windowStart, d.windowEnd, d.unclaimed = 0, 0, 0, 0
	d.depth, d.rows, d.unknownZones, d.inMapKey = 0, 0, 0, false
}

func (d *Decoder) ok() bool { return d.pos != failed }

func (d *Decoder) fail(err error) {
	if d.ok() {
		d.err, d.pos = err, failed
	}
}

// Enter starts one level of a recursive type. If it returns true, the caller reads the value and calls Leave.
func (d *Decoder) Enter() bool {
	d.depth++
	if d.depth > MaxDepth {
		d.fail(ErrTooDeep)
	}
	return d.ok()
}

// Leave ends the level that Enter started.
func (d *Decoder) Leave() { d.depth-- }

func (d *Decoder) byte() byte {
	if pos := d.pos; pos < uint(len(d.data)) {
		d.pos++
		return d.data[pos]
	}
	d.pos = failed
	return 0
}

// Pad reads what Encoder.Pad wrote.
func (d *Decoder) Pad() {
	if d.byte() != 0 {
		d.pos = failed
	}
}

// Bool reads what Encoder.Bool or Encoder.Present wrote.
func (d *Decoder) Bool() bool {
	b := d.byte()
	if b > 1 {
		d.pos = failed
	}
	return b == 1
}

// Uint reads a varint.
func (d *Decoder) Uint() (n uint64) {
	for shift := 0; shift < 64 && d.pos < uint(len(d.data)); shift += 7 {
		b := d.data[d.pos]
		d.pos++
		n |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return
		}
	}
	d.pos = failed
	return 0
}

// Int reads a zigzag varint.
func (d *Decoder) Int() int64 {
	n := d.Uint()
	return int64(n>>1 ^ -(n & 1))
}

// take returns the next n bytes, or none after failing.
func (d *Decoder) take(n uint64) string {
	if pos := d.pos; pos <= uint(len(d.data)) && n <= uint64(uint(len(d.data))-pos) {
		d.pos += uint(n)
		return d.data[pos:d.pos]
	}
	d.pos = failed
	return ""
}

func (d *Decoder) fixed32() uint32 {
	s := d.take(4)
	if len(s) < 4 {
		return 0
	}
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}

func (d *Decoder) fixed64() uint64 {
	s := d.take(8)
	if len(s) < 8 {
		return 0
	}
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// Float32 reads what Encoder.Float32 wrote.
func (d *Decoder) Float32() float32 { return math.Float32frombits(d.fixed32()) }

// Float64 reads what Encoder.Float64 wrote.
func (d *Decoder) Float64() float64 { return math.Float64frombits(d.fixed64()) }

// Complex64 reads what Encoder.Complex64 wrote.
func (d *Decoder) Complex64() complex64 { return complex(d.Float32(), d.Float32()) }

// Complex128 reads what Encoder.Complex128 wrote.
func (d *Decoder) Complex128() complex128 { return complex(d.Float64(), d.Float64()) }

// String reads what Encoder.String wrote.
func (d *Decoder) String() string {
	s := d.take(d.Uint())
	if len(d.data) <= maxPinned {
		return s
	}
	return d.unpin(s)
}

// unpin moves s, which was just read, out of a large input. One copy serves the strings that follow it too.
func (d *Decoder) unpin(s string) string {
	if s == "" {
		return ""
	}
	if len(s) > len(d.data)/2 {
		return s
	}
	start := d.pos - uint(len(s))
	if d.pos > d.windowEnd {
		d.windowStart, d.windowEnd = start, min(max(d.pos, start+maxPinned), uint(len(d.data)))
		d.window = strings.Clone(d.data[d.windowStart:d.windowEnd])
	}
	return d.window[start-d.windowStart:][:len(s)]
}

// Blob reads what Encoder.Blob wrote.
func (d *Decoder) Blob() []byte {
	n, ok := d.count(1)
	if !ok {
		return nil
	}
	return d.bytes(d.take(uint64(n)))
}

// bytes returns a copy of s for the caller to own.
func (d *Decoder) bytes(s string) []byte {
	if len(s) > maxSlabItem {
		return []byte(s) // skips clearing the memory first
	}
	b := allocate[byte](d, len(s))
	copy(b, s)
	return b
}

// Raw fills b with what Encoder.Raw wrote.
func (d *Decoder) Raw(b []byte) { copy(b, d.take(uint64(len(b)))) }

// ReadInt reads a signed integer of any type, and fails if it does not fit.
func ReadInt[T ~int | ~int8 | ~int16 | ~int32 | ~int64](d *Decoder, p *T) {
	n := d.Int()
	*p = T(n)
	if int64(*p) != n {
		d.pos = failed
	}
}

// ReadUint reads an unsigned integer of any type, and fails if it does not fit.
func ReadUint[T ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr](d *Decoder, p *T) {
	n := d.Uint()
	*p = T(n)
	if uint64(*p) != n {
		d.pos = failed
	}
}

// ReadBool reads a value of a named boolean type.
func ReadBool[T ~bool](d *Decoder, p *T) { *p = T(d.Bool()) }

// ReadString reads a value of a named string type.
func ReadString[T ~string](d *Decoder, p *T) { *p = T(d.String()) }

// ReadFloat32 reads a value of a named float32 type.
func ReadFloat32[T ~float32](d *Decoder, p *T) { *p = T(d.Float32()) }

// ReadFloat64 reads a value of a named float64 type.
func ReadFloat64[T ~float64](d *Decoder, p *T) { *p = T(d.Float64()) }

// ReadComplex64 reads a value of a named complex64 type.
func ReadComplex64[T ~complex64](d *Decoder, p *T) { *p = T(d.Complex64()) }

// ReadComplex128 reads a value of a named complex128 type.
func ReadComplex128[T ~complex128](d *Decoder, p *T) { *p = T(d.Complex128()) }
