package audit

import "reflect"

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
