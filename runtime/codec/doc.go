// Package codec holds the helpers that generated encoders, decoders, copiers and key writers call. It is not meant for
// hand-written code. format.go describes the stored format.
//
// Errors are sticky, so generated code is a straight run of calls with one check at the end. The generic helpers infer
// every type from their arguments, which lets generated code handle types that it cannot name.
//
// An Encoder, Decoder, Key or Copier serves one goroutine at a time.
package codec

import (
	"errors"
	"fmt"
)

const (
	// MaxDepth is how deeply values of recursive types, and the lists and maps in an `any`, may nest.
	MaxDepth = 1000
	// MaxKeyBytes is the most text that a Key takes.
	MaxKeyBytes = 16 << 20
)

// No error quotes a value or another's error message, since errors are logged.
var (
	// ErrTooLarge means that a value or key is over its size limit.
	ErrTooLarge = errors.New("over the size limit")
	// ErrTooDeep means that a value has a cycle or nests past MaxDepth.
	ErrTooDeep = fmt.Errorf("a cycle, or nesting past %d levels", MaxDepth)
	// ErrDynamicType means that an `any` holds a type that cannot be kept.
	ErrDynamicType = errors.New("an interface holds an unsupported type")
	// ErrMarshaler means that a type's own marshaler, or a codec function, failed or panicked.
	ErrMarshaler = errors.New("a marshaler or codec function failed")
	// ErrInexact means that a value does not come back from its own marshaler as it was.
	ErrInexact = errors.New("a type's marshaler loses part of its value; give it a //cache:codec")
	// ErrTimeKey means that a map has a time as a key that could not be looked up in a copy.
	ErrTimeKey = errors.New("a map key is a time with a zone or a monotonic reading; use t.UTC() as the key")
	// ErrZone means that a *time.Location is not the one that its name stands for.
	ErrZone = errors.New("a location is not in this machine's time zone database")
	// ErrCorrupt means that the input is not an encoded value of the expected type.
	ErrCorrupt = errors.New("malformed value")
)
