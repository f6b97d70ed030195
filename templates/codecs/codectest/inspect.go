package codectest

import (
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Dump returns text that is equal for equal values. Unlike reflect.DeepEqual, it tells -0 from 0 and finds NaN equal
// to itself.
func Dump[T any](v *T) string { return dump(reflect.ValueOf(v).Elem()) }

func addressable(v reflect.Value) reflect.Value {
	clone := reflect.New(v.Type()).Elem()
	clone.Set(v)
	return clone
}

func dump(v reflect.Value) string {
	if known := special(v.Type()); known != nil {
		switch value := v.Convert(known).Interface().(type) {
		case time.Time:
			start, _ := value.ZoneBounds()
			_, end := value.AddDate(-100, 0, 0).ZoneBounds()
			return fmt.Sprintf("time(%v %q %t %t)", value, value.Location(), value.Location() == time.Local,
				start.IsZero() && end.IsZero())
		case big.Int:
			return value.Text(16)
		case fmt.Stringer:
			return value.String()
		}
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		if v.IsNil() {
			return "nil"
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		return "&" + dump(v.Elem())
	case reflect.Interface:
		return v.Elem().Type().String() + "(" + dump(addressable(v.Elem())) + ")"
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i)))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).Name != "_" {
				parts = append(parts, dump(open(v.Field(i))))
			}
		}
	case reflect.Map:
		for key, elem := range v.Seq2() {
			parts = append(parts, dump(addressable(key))+":"+dump(addressable(elem)))
		}
		slices.Sort(parts)
	default:
		return fmt.Sprintf("%#v", v.Interface())
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// visit calls leave on v and everything that v leads to, innermost first.
func visit(v reflect.Value, leave func(reflect.Value)) {
	if known := special(v.Type()); known == reflect.TypeFor[big.Int]() || known == nil {
		switch v.Kind() {
		case reflect.Pointer:
			if !v.IsNil() {
				visit(v.Elem(), leave)
			}
		case reflect.Interface:
			if !v.IsNil() {
				visit(addressable(v.Elem()), leave)
			}
		case reflect.Slice, reflect.Array:
			for i := range v.Len() {
				visit(v.Index(i), leave)
			}
		case reflect.Struct:
			for i := range v.NumField() {
				visit(open(v.Field(i)), leave)
			}
		case reflect.Map:
			for _, elem := range v.Seq2() {
				visit(addressable(elem), leave)
			}
		}
	}
	leave(v)
}

// Wipe zeroes all the memory that v leads to.
func Wipe[T any](v *T) {
	visit(reflect.ValueOf(v).Elem(), func(v reflect.Value) {
		if v.Kind() == reflect.Map {
			v.Clear()
		}
		v.SetZero()
	})
}

// wipeSpare zeroes what an append to any slice in v would overwrite.
func wipeSpare[T any](v *T) {
	visit(reflect.ValueOf(v).Elem(), func(v reflect.Value) {
		if v.Kind() == reflect.Slice {
			v.Slice(v.Len(), v.Cap()).Clear()
		}
	})
}
