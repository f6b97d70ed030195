package codec

import (
	"cmp"
	"iter"
	"slices"
)

// In the Read functions, minSize is the fewest bytes that one element encodes to. For slices and maps it is at least 1.

// ReadPointer reads what Encoder.Present wrote. If it returns true, *p points to a new value for the caller to fill.
func ReadPointer[P ~*T, T any](d *Decoder, p *P, minSize int) bool {
	if !d.Bool() || !d.claim(1, minSize) {
		return false
	}
	*p = allocateOne[T](d)
	return true
}

// WriteSlice writes the header of s and returns how many elements the caller should write.
func WriteSlice[S ~[]T, T any](e *Encoder, s S) int {
	if !e.count(len(s), s == nil) {
		return 0
	}
	return len(s)
}

// ReadSlice allocates *s and returns how many elements the caller should fill.
func ReadSlice[S ~[]T, T any](d *Decoder, s *S, minSize int) int {
	n, ok := d.count(minSize)
	if !ok {
		return 0
	}
	*s = allocate[T](d, n)
	if n > d.rows && sizeOf[T]() > sizeOf[string]() { // smaller elements are scalars, not rows
		d.rows = n
	}
	return n
}

// WritePointers writes the header of s and which of its elements are nil. The caller writes the
// others of those returned.
func WritePointers[S ~[]*T, T any](e *Encoder, s S) S {
	if !e.count(len(s), s == nil) || len(s) == 0 {
		return nil
	}
	nils := countNils(s)
	e.Uint(uint64(nils))
	if nils > 0 {
		for _, p := range s {
			e.Bool(p != nil)
		}
	}
	return s
}

func countNils[T any](s []*T) (n int) {
	for _, p := range s {
		if p == nil {
			n++
		}
	}
	return n
}

// ReadPointers allocates *s, and one array for all that it points to. The caller fills the non-nil elements returned.
func ReadPointers[S ~[]*T, T any](d *Decoder, s *S, minSize int) S {
	header := d.Uint()
	if header == 0 {
		return nil
	}
	n, nils := header-1, uint64(0)
	if n > 0 {
		nils = d.Uint()
	}
	if nils > n || !d.claim(nils, 1) || !d.claim(n-nils, minSize) {
		d.pos = failed
		return nil
	}
	pointers, values := allocate[*T](d, int(n)), allocate[T](d, int(n-nils))
	next := 0
	for i := range pointers {
		if nils == 0 || d.Bool() {
			if next < len(values) {
				pointers[i] = &values[next]
			}
			next++
		}
	}
	if next != len(values) {
		d.pos = failed
		return nil
	}
	d.rows = max(d.rows, len(values))
	*s = pointers
	return pointers
}

// WriteMap writes the header of m and returns the entries that the caller should write.
func WriteMap[M ~map[K]V, K comparable, V any](e *Encoder, m M) M {
	if !e.count(len(m), m == nil) {
		return nil
	}
	return m
}

// WriteSortedMap is WriteMap in the order of the keys, so that equal maps give equal bytes.
func WriteSortedMap[M ~map[K]V, K cmp.Ordered, V any](e *Encoder, m M) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		if !e.count(len(m), m == nil) {
			return
		}
		keys := make([]K, 0, len(m))
		for key := range m {
			keys = append(keys, key)
		}
		slices.Sort(keys)
		for _, key := range keys {
			if !e.ok() || !yield(key, m[key]) {
				return
			}
		}
	}
}

// ReadMap allocates *m and yields a zero key and element for each entry. It adds the entry once the
// caller has filled them.
func ReadMap[M ~map[K]V, K comparable, V any](d *Decoder, m *M, minSize int) iter.Seq2[*K, *V] {
	return func(yield func(*K, *V) bool) {
		n, ok := d.count(minSize)
		if !ok {
			return
		}
		*m = make(M, n)
		d.rows = max(d.rows, n)
		var entry, zero struct {
			key  K
			elem V
		}
		for i := 0; i < n && d.ok(); i++ {
			entry = zero
			if !yield(&entry.key, &entry.elem) {
				return
			}
			insert(d, *m, entry.key, entry.elem)
		}
		if len(*m) != n {
			d.pos = failed
		}
	}
}

func insert[K comparable, V any](d *Decoder, m map[K]V, key K, elem V) {
	defer d.failOnPanic(ErrCorrupt) // corrupt input can put a slice in a key of type any
	m[key] = elem
}

func (d *Decoder) failOnPanic(err error) {
	if recover() != nil {
		d.fail(err)
	}
}
