package codec

import (
	"bytes"
	"reflect"
)

// A type's own marshaler is written for other readers, and may round or redact. The
// functions here make it fail for a value that its inverse does not give back.

func exact[T any, P ~*T](
	p P, marshal func(P) ([]byte, error), unmarshal func(P, []byte) error,
) func() ([]byte, error) {
	return func() ([]byte, error) {
		data, err := marshal(p)
		if err != nil {
			return nil, err
		}
		back := P(new(T))
		if unmarshal(back, bytes.Clone(data)) != nil || !same[T](p, back) {
			return nil, ErrInexact
		}
		return data, nil
	}
}

// same also takes the word of the type's own comparison, since equal values may
// differ in memory, as numbers with spare digits do.
func same[T any](a, b *T) bool {
	if reflect.DeepEqual(a, b) {
		return true
	}
	switch a := any(a).(type) {
	case interface{ Equal(T) bool }:
		return a.Equal(*b)
	case interface{ Equal(*T) bool }:
		return a.Equal(b)
	case interface{ Cmp(T) int }:
		return a.Cmp(*b) == 0
	case interface{ Cmp(*T) int }:
		return a.Cmp(b) == 0
	}
	return false
}

// ExactBinary returns the MarshalBinary method of *p, checked.
func ExactBinary[T any, P interface {
	*T
	MarshalBinary() ([]byte, error)
	UnmarshalBinary([]byte) error
}](p P) func() ([]byte, error) {
	return exact(p, P.MarshalBinary, P.UnmarshalBinary)
}

// ExactGob returns the GobEncode method of *p, checked.
func ExactGob[T any, P interface {
	*T
	GobEncode() ([]byte, error)
	GobDecode([]byte) error
}](p P) func() ([]byte, error) {
	return exact(p, P.GobEncode, P.GobDecode)
}

// ExactText returns the MarshalText method of *p, checked.
func ExactText[T any, P interface {
	*T
	MarshalText() ([]byte, error)
	UnmarshalText([]byte) error
}](p P) func() ([]byte, error) {
	return exact(p, P.MarshalText, P.UnmarshalText)
}

// ExactJSON returns the MarshalJSON method of *p, checked.
func ExactJSON[T any, P interface {
	*T
	MarshalJSON() ([]byte, error)
	UnmarshalJSON([]byte) error
}](p P) func() ([]byte, error) {
	return exact(p, P.MarshalJSON, P.UnmarshalJSON)
}
