package codec

import (
	"iter"
	"maps"
	"strings"
)

// A generated copier assigns the value, then detaches the copy: it replaces each pointer, slice and map in it with a
// clone, from the outside in.

// copyFailure unwinds a copier up to Try, which spares every other copier the passing of an error.
type copyFailure struct{}

// Try runs generated copiers. It returns false if a marshaler or codec function failed, and the copy
// must then not be used.
func Try(copiers func()) (ok bool) {
	defer func() {
		if !ok {
			if cause := recover(); cause != (copyFailure{}) && cause != nil {
				panic(cause)
			}
		}
	}()
	copiers()
	return true
}

// maxCopied bounds the work on a graph whose nodes are reached along many paths. No stored value has as many levels.
const maxCopied = 1 << 24

// Copier limits the copying of recursive types. Only an argument that is not part of the key can reach a limit, since
// everything else has been encoded. What is not copied by then stays shared. The zero value is ready to use.
type Copier struct{ depth, copied int }

// Enter starts one level of a recursive type. If it returns true, the caller detaches the value and calls Leave.
func (c *Copier) Enter() bool {
	if c.depth >= MaxDepth || c.copied >= maxCopied {
		c.copied = maxCopied
		return false
	}
	c.depth++
	c.copied++
	return true
}

// Leave ends the level that Enter started.
func (c *Copier) Leave() { c.depth-- }

// ClonePointer points *p to a copy of its target, and reports whether it had one.
func ClonePointer[P ~*T, T any](p *P) bool {
	if *p == nil {
		return false
	}
	clone := **p
	*p = &clone
	return true
}

// CloneSlice replaces *s with a copy, and returns its length.
func CloneSlice[S ~[]T, T any](s *S) int {
	old := *s
	if old == nil {
		return 0
	}
	clone := make(S, len(old))
	copy(clone, old)
	*s = clone
	return len(clone)
}

// CloneMap replaces *m with a copy.
func CloneMap[M ~map[K]V, K comparable, V any](m *M) { *m = maps.Clone(*m) }

// CloneEntries replaces *m with a copy, yielding each element for the caller to detach on the way.
func CloneEntries[M ~map[K]V, K comparable, V any](m *M) iter.Seq[*V] {
	return func(yield func(*V) bool) {
		old := *m
		if old == nil {
			return
		}
		*m = make(M, len(old))
		var key K
		var elem V
		for key, elem = range old {
			if !yield(&elem) {
				return
			}
			(*m)[key] = elem
		}
	}
}

// CloneString gives *p bytes of its own. Some web frameworks hand out strings
// that point into a buffer, and reuse it for the next request.
func CloneString[T ~string](p *T) { *p = T(strings.Clone(string(*p))) }

// CloneStrings does that for every string in *p, by encoding and decoding it. A
// value that cannot be encoded is left as it is.
func CloneStrings[T any](p *T, encode func(*Encoder, *T), decode func(*Decoder, *T)) {
	var e Encoder
	e.Reset(MaxKeyBytes)
	encode(&e, p)
	if e.Err() != nil {
		return
	}
	var d Decoder
	var clone T
	d.Reset(string(e.Bytes()))
	decode(&d, &clone)
	if d.Finish() == nil {
		*p = clone
	}
}
