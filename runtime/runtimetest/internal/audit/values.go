package audit

import (
	"reflect"
	"slices"
	"strings"
)

// value is something that the test has passed or been given, with the name that it went by.
type value struct {
	reflect.Value
	name
	// id is equal for equal values, whatever their type of integer or string.
	id string
}

// pool has the values that were seen so far, by class, the latest first.
type pool map[reflect.Type][]value

const maxPooled = 128

func (p *pool) add(values []value) {
	if *p == nil {
		*p = pool{}
	}
	for _, v := range slices.Backward(values) {
		class := classOf(v.Type())
		kept := slices.DeleteFunc((*p)[class], func(old value) bool { return old.name == v.name && old.id == v.id })
		(*p)[class] = slices.Insert(kept[:min(len(kept), maxPooled)], 0, v)
	}
}

// These bound what is taken from one call.
const (
	maxHarvest  = 96
	maxElements = 8
	maxDepth    = 5
)

// harvest returns clones of the structs and the plain values that are in the roots.
func harvest(names []string, roots []reflect.Value) []value {
	var h harvester
	for i, root := range roots {
		n := name{}
		if i < len(names) {
			n = newName("", names[i])
		}
		h.walk(root, n, 0)
	}
	return h
}

type harvester []value

func (h *harvester) keep(v reflect.Value, n name) {
	*h = append(*h, value{Value: clone(v), name: n, id: identify(v)})
}

func (h *harvester) walk(v reflect.Value, n name, depth int) {
	if !v.IsValid() || v.IsZero() || depth > maxDepth || len(*h) >= maxHarvest {
		return
	}
	switch t := v.Type(); {
	case t.Kind() == reflect.Func || t.Kind() == reflect.Chan:
	case isOpaque(t):
		h.keep(v, n)
	case t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface:
		h.walk(v.Elem(), n, depth)
	case t.Kind() == reflect.Slice:
		n.field = strings.TrimSuffix(n.field, "s")
		for i := range min(v.Len(), maxElements) {
			h.walk(v.Index(i), n, depth+1)
		}
	case t.Kind() == reflect.Map:
		keys := sortedKeys(v)
		for _, key := range keys[:min(len(keys), maxElements)] {
			h.walk(key, name{}, depth+1)
			h.walk(v.MapIndex(key), n, depth+1)
		}
	default:
		h.keep(v, n)
		for _, field := range exportedFields(t) {
			h.walk(v.Field(field.Index[0]), nameOfField(t, field, n), depth+1)
		}
	}
}
