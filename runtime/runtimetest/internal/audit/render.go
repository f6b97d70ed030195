package audit

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxRendered is how many characters of one value a finding shows.
const maxRendered = 120

// identify returns a text that is equal for equal values. Integers of any type are written alike.
func identify(values ...reflect.Value) string {
	var text strings.Builder
	for i, v := range values {
		if i > 0 {
			text.WriteString(", ")
		}
		writeValue(&text, v, 0)
	}
	return text.String()
}

func render(v reflect.Value) string {
	text := []rune(identify(v))
	if len(text) > maxRendered {
		return string(text[:maxRendered]) + "…"
	}
	return string(text)
}

func renderArguments(args []reflect.Value) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = render(arg)
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

// writeValue writes what pointers point at, and leaves out the fields that are zero.
func writeValue(text *strings.Builder, v reflect.Value, depth int) {
	if !v.IsValid() {
		text.WriteString("nil")
		return
	}
	list := func(open, end string, count int, write func(i int)) {
		text.WriteString(open)
		for i := range count {
			if i > 0 {
				text.WriteString(", ")
			}
			write(i)
		}
		text.WriteString(end)
	}
	switch t := v.Type(); {
	case depth > maxDepth:
		text.WriteString("…")
	case t.Kind() == reflect.String:
		text.WriteString(strconv.Quote(v.String()))
	case v.CanInt():
		text.WriteString(strconv.FormatInt(v.Int(), 10))
	case v.CanUint():
		text.WriteString(strconv.FormatUint(v.Uint(), 10))
	case t == reflect.TypeFor[time.Time]():
		text.WriteString(v.Interface().(time.Time).Format(time.RFC3339Nano))
	case t.Kind() == reflect.Func || t.Kind() == reflect.Chan || t.Kind() == reflect.Pointer && isOpaque(t):
		text.WriteString(t.String()) // a handle, which other goroutines may be using
	case t.Kind() == reflect.Slice && isOpaque(t):
		fmt.Fprintf(text, "%q", v.Bytes())
	case isOpaque(t):
		fmt.Fprint(text, v)
	case t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface:
		writeValue(text, v.Elem(), depth+1)
	case t.Kind() == reflect.Slice:
		list("[", "]", v.Len(), func(i int) { writeValue(text, v.Index(i), depth+1) })
	case t.Kind() == reflect.Map:
		keys := sortedKeys(v)
		list("{", "}", len(keys), func(i int) {
			text.WriteString(identify(keys[i]) + ": ")
			writeValue(text, v.MapIndex(keys[i]), depth+1)
		})
	default:
		isZero := func(f reflect.StructField) bool { return v.Field(f.Index[0]).IsZero() }
		fields := slices.DeleteFunc(exportedFields(t), isZero)
		list(t.Name()+"{", "}", len(fields), func(i int) {
			text.WriteString(fields[i].Name + ": ")
			writeValue(text, v.Field(fields[i].Index[0]), depth+1)
		})
	}
}

func sortedKeys(v reflect.Value) []reflect.Value {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(identify(a), identify(b)) })
	return keys
}

// difference is a place in two results, and what each has there.
type difference struct{ path, a, b string }

func firstDifference(path string, a, b reflect.Value, depth int) (_ difference, differs bool) {
	if a.IsValid() && b.IsValid() && reflect.DeepEqual(a.Interface(), b.Interface()) {
		return difference{}, false
	}
	whole := difference{path, render(a), render(b)}
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() || isOpaque(a.Type()) || depth > 2*maxDepth {
		return whole, true
	}
	type part struct {
		path string
		a, b reflect.Value
	}
	var parts []part
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		parts = append(parts, part{path, a.Elem(), b.Elem()})
	case reflect.Slice:
		if a.Len() != b.Len() {
			return difference{"len(" + path + ")", strconv.Itoa(a.Len()), strconv.Itoa(b.Len())}, true
		}
		for i := range a.Len() {
			parts = append(parts, part{fmt.Sprintf("%s[%d]", path, i), a.Index(i), b.Index(i)})
		}
	case reflect.Map:
		for _, key := range slices.Concat(sortedKeys(a), sortedKeys(b)) {
			parts = append(parts, part{path + "[" + render(key) + "]", a.MapIndex(key), b.MapIndex(key)})
		}
	default:
		for _, field := range exportedFields(a.Type()) {
			parts = append(parts, part{path + "." + field.Name, a.Field(field.Index[0]), b.Field(field.Index[0])})
		}
	}
	for _, p := range parts {
		if d, differs := firstDifference(p.path, p.a, p.b, depth+1); differs {
			return d, true
		}
	}
	return whole, true
}
