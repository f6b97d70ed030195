package entry

import "encoding/binary"

// AppendText appends s behind its length.
func AppendText(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// Reader takes fields off the front of Rest. After a failure it returns zero values.
type Reader struct {
	Rest   string
	Failed bool
}

// Uint reads a uvarint.
func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint([]byte(r.Rest[:min(len(r.Rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		*r = Reader{Failed: true}
		return 0
	}
	r.Rest = r.Rest[size:]
	return n
}

// Text reads what [AppendText] wrote.
func (r *Reader) Text() string { return r.take(r.Uint()) }

func (r *Reader) take(n uint64) string {
	if n > uint64(len(r.Rest)) {
		*r = Reader{Failed: true}
		return ""
	}
	field := r.Rest[:n]
	r.Rest = r.Rest[n:]
	return field
}
