// Package tables writes the tags of table directives. It is for generated code,
// and only wrappers that use tables link it.
//
// A read and a write may hold one column in different Go types, and a database
// may take different strings for equal. So every value is brought into one form
// first. Values that differ may share a form, which only evicts more.
package tables

import "github.com/cachegen/cachegen/runtime/codec"

// Given reports whether none of the values is nil or NULL.
func Given(values ...Value) bool {
	for _, v := range values {
		if !v.given {
			return false
		}
	}
	return true
}

// Write writes the values as the arguments of a tag. Absent and zero values are
// all written alike, as a blank.
func Write(key *codec.Key, values ...Value) {
	for _, v := range values {
		v.write(key)
	}
}

// EvictAll evicts tags that have no values. start is the method of cached.Targets
// that starts a tag.
func EvictAll(start func(name string) *codec.Key, names ...string) {
	for _, name := range names {
		start(name)
	}
}

// Evict evicts a tag whose reads take a blank for "any". A row matters to those
// reads too, so it evicts the tag with every subset of the values left blank.
func Evict(start func(name string) *codec.Key, name string, values ...Value) {
	blank := 0
	for i, v := range values {
		if v.blank() {
			blank |= 1 << i
		}
	}
	for subset := range 1 << len(values) {
		if subset&blank != blank {
			continue // it would repeat another
		}
		key := start(name)
		for i, v := range values {
			if subset&(1<<i) != 0 {
				v = Value{}
			}
			v.write(key)
		}
	}
}
