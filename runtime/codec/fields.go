package codec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// The steps of a path in MustHaveFields, besides the names of fields.
const (
	StepElem = "[]"    // to what a pointer, slice, array or map holds
	StepKey  = "[key]" // to the key of a map
)

// MustHaveFields panics unless the struct at the end of path, from T, has the named
// fields, in any order. Those of an unexported embedded struct are named too.
//
// Generated code calls it at start-up for a struct whose fields it cannot all name.
// The compiler can check only the size of such a struct, and a new field may fit in its padding.
func MustHaveFields[T any](names string, path ...string) bool {
	t := reflect.TypeFor[T]()
	for _, step := range path {
		switch step {
		case StepElem:
			t = t.Elem()
		case StepKey:
			t = t.Key()
		default:
			field, _ := t.FieldByName(step) // the code that selects it has compiled
			t = field.Type
		}
	}
	have, want := fieldNames(t), strings.Fields(names)
	slices.Sort(have)
	slices.Sort(want)
	if !slices.Equal(have, want) {
		panic(fmt.Sprintf("cachegen: the fields of %v have changed since its cache was generated; run cachegen again",
			t))
	}
	return true
}

func fieldNames(t reflect.Type) []string {
	var names []string
	for field := range t.Fields() {
		names = append(names, field.Name)
		if field.Anonymous && !field.IsExported() && field.Type.Kind() == reflect.Struct {
			names = append(names, fieldNames(field.Type)...)
		}
	}
	return names
}
