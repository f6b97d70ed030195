package codec

import (
	"encoding/json"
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
	case int:
		k.Int(int64(v))
	case int8:
		k.Int(int64(v))
	case int16:
		k.Int(int64(v))
	case int32:
		k.Int(int64(v))
	case int64:
		k.Int(v)
	case uint:
		k.Uint(uint64(v))
	case uint8:
		k.Uint(uint64(v))
	case uint16:
		k.Uint(uint64(v))
	case uint32:
		k.Uint(uint64(v))
	case uint64:
		k.Uint(v)
	case uintptr:
		k.Uint(uint64(v))
	case float32:
		k.Float(float64(v))
	case float64:
		k.Float(v)
	case complex64:
		k.Complex(complex128(v))
	case complex128:
		k.Complex(v)
	case []byte:
		k.Blob(v)
	case time.Time:
		if !typed {
			v = v.UTC()
		}
		k.Time(v)
	case time.Duration:
		k.Int(int64(v))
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
		k.fail(dynamicTypeError(v))
	}
}

// typeLabel names the dynamic type of v. The labels are part of stored keys.
func typeLabel(v any) string {
	switch v.(type) {
	case bool:
		return "bool"
	case string:
		return "string"
	case int:
		return "int"
	case int8:
		return "int8"
	case int16:
		return "int16"
	case int32:
		return "int32"
	case int64:
		return "int64"
	case uint:
		return "uint"
	case uint8:
		return "uint8"
	case uint16:
		return "uint16"
	case uint32:
		return "uint32"
	case uint64:
		return "uint64"
	case uintptr:
		return "uintptr"
	case float32:
		return "float32"
	case float64:
		return "float64"
	case complex64:
		return "complex64"
	case complex128:
		return "complex128"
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
	return ""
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
