package audit

import (
	"context"
	"reflect"
)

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

func isEmpty(v reflect.Value) bool {
	return v.IsZero() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0
}

func sliceOf(t reflect.Type, element reflect.Value) reflect.Value {
	return reflect.Append(reflect.MakeSlice(t, 0, 1), element)
}
