package local

import (
	"math/bits"
	"reflect"
	"strings"
	"time"
)

// sizeOf estimates the memory that a decoded value points to. It leaves out the bytes of strings,
// which lie in the entry that they were decoded from.
func sizeOf(value any) int {
	s := sizer{seen: make(map[uintptr]bool)}
	return s.beyond(reflect.ValueOf(value))
}

type sizer struct {
	// seen has the pointers that were followed, since a codec's value may have cycles.
	seen map[uintptr]bool
}

// beyond returns the size of all that v refers to, without v itself.
func (s sizer) beyond(v reflect.Value) (size int) {
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() || s.seen[v.Pointer()] || isShared(v.Type().Elem()) {
			return 0
		}
		s.seen[v.Pointer()] = true
		return allocated(int(v.Type().Elem().Size())) + s.beyond(v.Elem())
	case reflect.Interface:
		if !v.IsNil() {
			size = allocated(int(v.Elem().Type().Size())) + s.beyond(v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			size += s.beyond(v.Field(i))
		}
	case reflect.Slice:
		size = allocated(v.Cap()*int(v.Type().Elem().Size())) + s.beyondElements(v)
	case reflect.Array:
		size = s.beyondElements(v)
	case reflect.Map:
		size = mapSize(v)
		for entry := v.MapRange(); entry.Next(); {
			size += s.beyond(entry.Key()) + s.beyond(entry.Value())
		}
	}
	return size
}

func (s sizer) beyondElements(v reflect.Value) (size int) {
	if kind := v.Type().Elem().Kind(); kind <= reflect.Complex128 || kind == reflect.String {
		return 0
	}
	for i := range v.Len() {
		size += s.beyond(v.Index(i))
	}
	return size
}

// isShared reports whether values of a type belong to the program and not to one result.
func isShared(t reflect.Type) bool {
	return t == reflect.TypeFor[time.Location]() ||
		strings.HasPrefix(t.PkgPath(), "google.golang.org/protobuf/internal/")
}

// mapSize follows Go's maps, which have a header and a power of two of slots, at least eight and at
// most seven eighths full, each with a control byte.
func mapSize(v reflect.Value) int {
	const header = 48
	if v.IsNil() {
		return 0
	}
	slots := 8
	if v.Len() > slots {
		slots = 1 << bits.Len(uint(v.Len()*8/7))
	}
	return header + allocated(slots*int(1+v.Type().Key().Size()+v.Type().Elem().Size()))
}

// allocated rounds a size up, about as the allocator does.
func allocated(size int) int { return (size + size/16 + 7) &^ 7 }
