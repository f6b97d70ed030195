package codec

import (
	"math/bits"
	"reflect"
)

const (
	minSlabRows = 8       // a shorter list does not repay a slab
	maxSlabItem = 512     // bytes; anything larger is allocated on its own
	maxSlab     = 4 << 10 // bytes; also the most that one retained item keeps alive
)

// claim reserves input for n values of at least minSize bytes each, before memory is allocated for them. No byte is
// claimed twice, so nested counts cannot each lay claim to the whole rest of the input.
func (d *Decoder) claim(n uint64, minSize int) bool {
	overflow, size := bits.Mul64(n, uint64(minSize))
	if overflow != 0 || size > uint64(d.unclaimed) || !d.ok() {
		d.pos = failed
		return false
	}
	d.unclaimed -= uint(size)
	return true
}

// count reads the header of a slice or map. It is not ok for nil and after a failure.
func (d *Decoder) count(minSize int) (n int, ok bool) {
	header := d.Uint()
	if header == 0 || !d.claim(header-1, minSize) {
		return 0, false
	}
	return int(header - 1), true
}

// A slab is memory that the rows of a list share for their small slices and pointees.
type slab[T any] struct{ free []T }

// allocate returns n zero values with no spare capacity, so that appending never reaches a neighbour.
func allocate[T any](d *Decoder, n int) []T {
	if d.rows < minSlabRows || n == 0 {
		return make([]T, n)
	}
	size := sizeOf[T]()
	if size == 0 || n > maxSlabItem/size {
		return make([]T, n)
	}
	s := slabOf[T](d)
	if len(s.free) < n {
		s.free = make([]T, min(min(d.rows, maxSlab)*n, maxSlab/size))
	}
	items := s.free[:n:n]
	s.free = s.free[n:]
	return items
}

func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }

func slabOf[T any](d *Decoder) *slab[T] {
	for _, s := range d.slabs {
		if s, ok := s.(*slab[T]); ok {
			return s
		}
	}
	s := new(slab[T])
	d.slabs = append(d.slabs, s)
	return s
}

func allocateOne[T any](d *Decoder) *T {
	if d.rows < minSlabRows {
		return new(T)
	}
	return &allocate[T](d, 1)[0]
}

// Pointees lets the pointer fields of one struct share an allocation, made when the first of them needs it. T has a
// field for each.
type Pointees[T any] struct{ block *T }

// For returns the shared allocation.
func (p *Pointees[T]) For(d *Decoder) *T {
	if p.block == nil {
		p.block = allocateOne[T](d)
	}
	return p.block
}
