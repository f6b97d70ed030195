package codec

import (
	"encoding"
	"encoding/json"
	"reflect"
	"time"
)

// Any writes v inside its dynamic type, as in int(7), and fails for a type that Encoder.Any does not know.
func (k *Key) Any(v any) { k.dynamic(v, true) }

// AnyValue writes v by its value alone, for tags and locks.
func (k *Key) AnyValue(v any) { k.dynamic(v, false) }

func (k *Key) dynamic(v any, typed bool) {
	if !k.Present(v != nil) {
		return
	}
	if typed {
		k.openAs(typeLabel(v))
		defer k.Close()
	}
	switch v := v.(type) {
	case bool:
		k.Bool(v)
	case string:
		k.String(v)
	case int, int8, int16, int32, int64, uint, uint8, uint16, uint32, uint64, uintptr,
		float32, float64, complex64, complex128, time.Duration:
		k.underlying(reflect.ValueOf(v))
	case []byte:
		k.Blob(v)
	case time.Time:
		if !typed {
			v = v.UTC()
		}
		k.Time(v)
	case json.Number:
		k.String(string(v))
	case []string:
		if k.List(len(v), v == nil) {
			for _, s := range v {
				k.String(s)
			}
			k.Close()
		}
	case []any:
		k.list(v, typed)
	case map[string]any:
		k.object(v, typed)
	default:
		if typed || !k.underlying(reflect.ValueOf(v)) {
			k.fail(dynamicTypeError(v))
		}
	}
}

var timeType = reflect.TypeFor[time.Time]()

// underlying writes v as generated code writes a tag of v's type, and reports whether it could.
// Without it, a write that takes a UserID or a UUID in an any would evict nothing.
func (k *Key) underlying(v reflect.Value) bool {
	switch kind := v.Kind(); {
	case v.CanInt():
		k.Int(v.Int())
	case v.CanUint():
		k.Uint(v.Uint())
	case v.CanFloat():
		k.Float(v.Float())
	case v.CanComplex():
		k.Complex(v.Complex())
	case kind == reflect.Bool:
		k.Bool(v.Bool())
	case kind == reflect.String:
		k.String(v.String())
	case kind == reflect.Slice && v.Type().Elem() == reflect.TypeFor[byte]():
		k.Blob(v.Bytes())
	case kind == reflect.Array && v.Type().Elem() == reflect.TypeFor[byte]():
		k.Raw(addressable(v).Bytes())
	case kind == reflect.Pointer:
		k.inner(!v.IsNil(), v.Elem())
	case kind == reflect.Struct:
		return k.structure(v)
	default:
		return false
	}
	return true
}

// structure writes the structs that stand for one value: times, those like sql.NullInt64, and those with a text form.
func (k *Key) structure(v reflect.Value) bool {
	t := v.Type()
	text, hasText := reflect.TypeAssert[encoding.TextMarshaler](addressable(v).Addr())
	switch {
	case t.ConvertibleTo(timeType):
		k.AnyValue(v.Convert(timeType).Interface())
	case t.NumField() == 2 && t.Field(0).IsExported() && t.Field(1).Name == "Valid" &&
		t.Field(1).Type.Kind() == reflect.Bool:
		k.inner(v.Field(1).Bool(), v.Field(0))
	case hasText:
		k.Marshaled(text.MarshalText)
	default:
		return false
	}
	return true
}

func (k *Key) inner(present bool, v reflect.Value) {
	if k.Present(present) && k.Enter() {
		k.AnyValue(v.Interface())
		k.Leave()
	}
}

func addressable(v reflect.Value) reflect.Value {
	variable := reflect.New(v.Type()).Elem()
	variable.Set(v)
	return variable
}

// typeLabel names the dynamic type of v. The labels are part of stored keys.
func typeLabel(v any) string {
	switch v.(type) {
	case []byte:
		return "bytes"
	case time.Time:
		return "time"
	case time.Duration:
		return "duration"
	case json.Number:
		return "number"
	case []string:
		return "strings"
	case []any:
		return "list"
	case map[string]any:
		return "map"
	}
	return reflect.TypeOf(v).Kind().String()
}

func (k *Key) list(v []any, typed bool) {
	if !k.Enter() {
		return
	}
	if k.List(len(v), v == nil) {
		for _, elem := range v {
			k.dynamic(elem, typed)
		}
		k.Close()
	}
	k.Leave()
}

func (k *Key) object(v map[string]any, typed bool) {
	if k.Enter() {
		for key, elem := range KeyMap(k, v) {
			k.String(key)
			k.dynamic(elem, typed)
		}
		k.Leave()
	}
}
