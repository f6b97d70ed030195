package audit

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
)

// slot is a place in a read's arguments that takes one value: a parameter, or a field of one.
type slot struct {
	name
	// text is how a directive would write it: "filter.ProjectID".
	text string
	arg  int
	path []int
	// declared may be a pointer to plain, or a slice of it.
	declared, plain reflect.Type
	constants       []value
	// isPaging is set for a limit or an offset, as far as its name tells.
	isPaging, isLimit bool
	// keyed is set once the slot is known to be part of the key.
	keyed bool
}

const (
	maxSlots     = 32
	maxSlotDepth = 3
)

func slotsOf(r *read) (slots []*slot) {
	var walk func(s slot)
	walk = func(s slot) {
		t := s.declared
		if !isOpaque(t) && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice) {
			t = t.Elem()
		}
		switch {
		case len(slots) == maxSlots || t.Kind() == reflect.Func || t.Kind() == reflect.Chan:
		case t.Kind() != reflect.Struct || isOpaque(t) || s.declared.Kind() == reflect.Slice:
			s.plain, s.constants = t, constantsFor(r, t)
			s.isLimit = isInteger(t) && limitName.MatchString(s.field)
			s.isPaging = s.isLimit || isInteger(t) && offsetName.MatchString(s.field)
			slots = append(slots, &s)
		case len(s.path) < maxSlotDepth:
			for _, field := range exportedFields(t) {
				if !isNullable(t) || field.Name != "Valid" {
					walk(slot{
						name: nameOfField(t, field, s.name), text: s.text + "." + field.Name,
						arg: s.arg, path: append(slices.Clip(s.path), field.Index[0]), declared: field.Type,
					})
				}
			}
		}
	}
	for i, t := range r.types {
		param := r.params[i]
		if param == r.IDs && len(param) > 1 {
			param = param[:len(param)-1] // the singular
		}
		walk(slot{name: newName(rowName(r.function.Type().Out(0)), param), text: r.params[i], arg: i, declared: t})
	}
	return slots
}

// rowName is "Issue" for *Issue and []Issue. It says what a parameter that is called id is the id of.
func rowName(t reflect.Type) string {
	for t.Name() == "" && slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, t.Kind()) {
		t = t.Elem()
	}
	return t.Name()
}

var (
	limitName  = regexp.MustCompile(`(limit|size|perpage|^count|^first|^max|^take|^top|^n)$`)
	offsetName = regexp.MustCompile(`(offset|skip|^page|^start|pageno|pagenum|pagenumber)$`)
)

// isEnum reports whether the slot has a type of its own, with constants.
func (s *slot) isEnum() bool { return s.plain.PkgPath() != "" && len(s.constants) > 0 }

// accepts reports whether v is worth trying in the slot.
func (s *slot) accepts(v value) bool {
	switch {
	case s.plain.Kind() == reflect.Interface:
		return v.Type().Implements(s.plain)
	case s.isPaging:
		return isInteger(v.Type()) && v.field == s.field
	case s.isEnum():
		return v.Type() == s.plain
	}
	return classOf(v.Type()) == classOf(s.plain)
}

// choose returns those of the values that the slot accepts, each once, the likeliest first.
func (s *slot) choose(values []value, least affinity) (chosen []value) {
	var ranked ranking[int]
	for i, v := range values {
		if a := affinityOf(s.name, v.name); a >= least && s.accepts(v) {
			ranked.add(a, i)
		}
	}
	for _, i := range ranked.likeliestFirst() {
		isRepeat := func(old value) bool { return old.id == values[i].id }
		if len(chosen) < 2*maxCandidates && !slices.ContainsFunc(chosen, isRepeat) {
			chosen = append(chosen, values[i])
		}
	}
	return chosen
}

func valueOf(x any) value { return value{Value: reflect.ValueOf(x), id: identify(reflect.ValueOf(x))} }

// defaults are the values that are tried in a slot although the test has not shown them. The last is
// the invalid Value, which stands for zero or nil.
func (s *slot) defaults() []value {
	var small []value
	switch {
	case isInteger(s.plain) || s.plain.Kind() == reflect.Float32 || s.plain.Kind() == reflect.Float64:
		small = []value{valueOf(1), valueOf(2)}
	case s.plain.Kind() == reflect.Bool:
		small = []value{valueOf(true), valueOf(false)}
	}
	return append(slices.Concat(small, s.constants), value{})
}

// with returns a clone of args that has v in the slot.
func (s *slot) with(args []reflect.Value, v value) []reflect.Value {
	args = slices.Clone(args)
	args[s.arg] = clone(args[s.arg])
	place := args[s.arg]
	for _, field := range s.path {
		if place.Kind() == reflect.Pointer {
			if place.IsNil() {
				place.Set(reflect.New(place.Type().Elem()))
			}
			place = place.Elem()
		}
		if isNullable(place.Type()) {
			place.FieldByName("Valid").SetBool(v.IsValid())
		}
		place = place.Field(field)
	}
	switch {
	case !v.IsValid():
		place.SetZero()
	case s.declared == s.plain:
		place.Set(v.Convert(s.plain))
	case s.declared.Kind() == reflect.Slice:
		place.Set(sliceOf(s.declared, v.Convert(s.plain)))
	default:
		place.Set(reflect.New(s.plain))
		place.Elem().Set(v.Convert(s.plain))
	}
	return args
}

// in returns the slot's value in args, or the invalid Value if a nil pointer is in the way.
func (s *slot) in(args []reflect.Value) reflect.Value {
	place := args[s.arg]
	for _, field := range s.path {
		if place = reflect.Indirect(place); !place.IsValid() {
			return place
		}
		place = place.Field(field)
	}
	return place
}

// successors are the ids that a new row may get: one more than the greatest that is known to be taken.
func (s *slot) successors(r *read, seen []value) []value {
	if !isInteger(s.plain) || s.isPaging || s.isEnum() {
		return nil
	}
	var withRow, named int64
	for _, c := range r.calls {
		if v := reflect.Indirect(s.in(c.args)); c.hasRow() && v.IsValid() && isInteger(v.Type()) {
			withRow = max(withRow, v.Convert(reflect.TypeFor[int64]()).Int())
		}
	}
	for _, v := range s.choose(seen, sameSubject) {
		named = max(named, v.Convert(reflect.TypeFor[int64]()).Int())
	}
	next := []value{valueOf(cmp.Or(named, withRow) + 1)}
	if withRow > named && named > 0 {
		next = append(next, valueOf(withRow+1))
	}
	return next
}
