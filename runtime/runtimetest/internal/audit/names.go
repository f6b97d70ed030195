package audit

import (
	"reflect"
	"slices"
	"strings"
)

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

// affinity is how likely two names are to stand for one column.
type affinity int

const (
	unrelated affinity = iota
	bothIDs
	sameSubject
)

func affinityOf(a, b name) affinity {
	switch {
	case a.field == "" || b.field == "":
		return unrelated
	case a.subject() == b.subject():
		return sameSubject
	case strings.HasSuffix(a.field, "id") && strings.HasSuffix(b.field, "id"):
		return bothIDs
	}
	return unrelated
}

// ranking sorts things by an affinity, and keeps the order of those that have the same.
type ranking[T any] [sameSubject + 1][]T

func (r *ranking[T]) add(a affinity, thing T) { r[a] = append(r[a], thing) }

func (r *ranking[T]) likeliestFirst() []T {
	return slices.Concat(r[sameSubject], r[bothIDs], r[unrelated])
}

func nameOfField(t reflect.Type, field reflect.StructField, outer name) name {
	if isNullable(t) {
		return outer
	}
	return newName(t.Name(), field.Name)
}
