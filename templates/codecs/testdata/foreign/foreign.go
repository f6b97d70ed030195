// Package foreign has types that the package under test sees only from outside.
package foreign

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/cachegen/cachegen/foreign/internal/hidden"
)

type (
	kind    string
	flag    bool
	ratio   float32
	wave    complex64
	stamp   time.Time
	digest  [4]byte
	blob    []byte
	details struct {
		Kind  kind
		Notes map[kind][]*hidden.Point
		Owner *Unnameable
	}
	base struct {
		ID   int64
		Seen []time.Time
	}
	noCopy struct{}
)

// Unnameable has exported fields of types that no other package can spell.
type Unnameable struct {
	Kind    kind
	Flag    *flag
	Ratio   *ratio
	Wave    wave
	Stamp   stamp
	Digest  digest
	Blob    blob
	Level   hidden.Level
	Point   hidden.Point
	Details []details
}

// Promoted has its data in an unexported embedded struct.
type Promoted struct {
	base
	noCopy noCopy
	_      [0]func()
	Name   string
}

// Chain is the only name for its type.
type Chain = hidden.Chain

// Binary keeps the memory that it is given and hands out its own.
type Binary struct{ data []byte }

func (b Binary) MarshalBinary() ([]byte, error) {
	if b.data == nil {
		return nil, nil
	}
	return append([]byte{1}, b.data...), nil
}

func (b *Binary) UnmarshalBinary(data []byte) error {
	if len(data) > 0 {
		b.data = data[1:]
	}
	return nil
}

// Text cannot marshal its zero value.
type Text struct{ text string }

func (t *Text) MarshalText() ([]byte, error) {
	if t.text == "" {
		return nil, errors.New("empty")
	}
	return []byte(t.text), nil
}

func (t *Text) UnmarshalText(data []byte) error {
	t.text = string(data)
	return nil
}

// Sealed has no marshaler. It is served by a codec.
type Sealed struct{ n *uint32 }

func EncodeSealed(s Sealed) ([]byte, error) {
	if s.n == nil {
		return nil, nil
	}
	return binary.BigEndian.AppendUint32(nil, *s.n), nil
}

// DecodeSealed panics on most lengths.
func DecodeSealed(data []byte) (Sealed, error) {
	if len(data) == 0 {
		return Sealed{}, nil
	}
	n := binary.BigEndian.Uint32(data)
	return Sealed{&n}, nil
}

// Handle is served by a codec for its pointer type, which does not expect nil.
type Handle struct{ name string }

func EncodeHandle(h *Handle) ([]byte, error)    { return []byte(h.name), nil }
func DecodeHandle(data []byte) (*Handle, error) { return &Handle{string(data)}, nil }
