package audit

import (
	"context"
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

// name is a field or a parameter, in lower case: {"issue", "projectid"}.
type name struct{ owner, field string }

func newName(owner, field string) name {
	fold := func(s string) string { return strings.ToLower(strings.ReplaceAll(s, "_", "")) }
	return name{fold(owner), fold(field)}
}

// subject is what a name is about: "projectid" for both Project.ID and Issue.ProjectID.
func (n name) subject() string {
	if n.field == "id" {
		return n.owner + n.field
	}
	return n.field
}

// affinity says from 0 to 2 how likely two names are to stand for one column.
func affinity(a, b name) int {
	switch {
	case a.field == "" || b.field == "":
		return 0
	case a.subject() == b.subject():
		return 2
	case strings.HasSuffix(a.field, "id") && strings.HasSuffix(b.field, "id"):
		return 1
	}
	return 0
}

// classOf returns the type under which the values that can stand in for each other are kept.
func classOf(t reflect.Type) reflect.Type {
	switch {
	case isInteger(t):
		return reflect.TypeFor[int64]()
	case t.Kind() == reflect.String:
		return reflect.TypeFor[string]()
	}
	return t
}

func isInteger(t reflect.Type) bool { return t.Kind() >= reflect.Int && t.Kind() <= reflect.Uint64 }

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

// isOpaque reports whether values of t are only ever used whole: numbers, strings, times, UUIDs,
// bytes, and handles such as a *sql.DB.
func isOpaque(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer:
		isContext := t.Implements(reflect.TypeFor[context.Context]())
		return isContext || t.Elem().Kind() == reflect.Struct && isOpaque(t.Elem()) && t.Elem().PkgPath() != "time"
	case reflect.Struct:
		return len(exportedFields(t)) == 0
	case reflect.Slice:
		return t.Elem().Kind() == reflect.Uint8
	case reflect.Map, reflect.Interface:
		return false
	}
	return true
}

func exportedFields(t reflect.Type) (fields []reflect.StructField) {
	for field := range t.Fields() {
		if field.IsExported() {
			fields = append(fields, field)
		}
	}
	return fields
}

// isNullable recognises sql.NullInt64 and its like.
func isNullable(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	valid, found := t.FieldByName("Valid")
	return found && len(valid.Index) == 1 && valid.Type.Kind() == reflect.Bool && t.NumField() <= 3
}

func nameOfField(t reflect.Type, field reflect.StructField, outer name) name {
	if isNullable(t) {
		return outer
	}
	return newName(t.Name(), field.Name)
}

func isEmpty(v reflect.Value) bool {
	return v.IsZero() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0
}

func sliceOf(t reflect.Type, element reflect.Value) reflect.Value {
	return reflect.Append(reflect.MakeSlice(t, 0, 1), element)
}

func cloneAll(values []reflect.Value) []reflect.Value {
	clones := make([]reflect.Value, len(values))
	for i, v := range values {
		clones[i] = clone(v)
	}
	return clones
}

// clone returns an addressable copy. What is opaque, unexported or in an interface stays shared.
func clone(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	unshare(copied, map[any]reflect.Value{})
	return copied
}

// unshare replaces what v refers to by copies. It keeps those of pointers in done, to end cycles.
func unshare(v reflect.Value, done map[any]reflect.Value) {
	switch t := v.Type(); {
	case v.IsZero():
	case t.Kind() == reflect.Pointer && !isOpaque(t):
		original := v.Interface()
		if _, copied := done[original]; !copied {
			done[original] = reflect.New(t.Elem())
			done[original].Elem().Set(v.Elem())
			unshare(done[original].Elem(), done)
		}
		v.Set(done[original])
	case t.Kind() == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Len()), v))
		for i := 0; i < v.Len() && !isOpaque(t); i++ {
			unshare(v.Index(i), done)
		}
	case t.Kind() == reflect.Map:
		copied := reflect.MakeMapWithSize(t, v.Len())
		for key, element := range v.Seq2() {
			own := reflect.New(t.Elem()).Elem()
			own.Set(element)
			unshare(own, done)
			copied.SetMapIndex(key, own)
		}
		v.Set(copied)
	case t.Kind() == reflect.Struct:
		for _, field := range exportedFields(t) {
			unshare(v.Field(field.Index[0]), done)
		}
	}
}
