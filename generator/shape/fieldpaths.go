package shape

import (
	"slices"
)

// maxRepeatedPaths is where FieldPaths stops listing the fields of a struct that it has listed elsewhere.
const maxRepeatedPaths = 1000

// A FieldPath is one stored field.
type FieldPath struct {
	Path  string   // such as "User.Addresses[].City"
	Types []string // the names of the declared types on the way, the field's own last
}

// FieldPaths lists every stored field. A recursive type is opened once. A
// declared type without fields, such as a Password, is its own only path.
func (s *Shape) FieldPaths() []FieldPath {
	root := "struct"
	if named := s.core().Declared(); named != nil {
		root = named.Obj().Name()
	}
	var paths []FieldPath
	opened := map[*Shape]bool{}
	var visit func(s *Shape, at FieldPath)
	visit = func(s *Shape, at FieldPath) {
		if opened[s] && (s.Recursive || len(paths) > maxRepeatedPaths) {
			return
		}
		opened[s] = true
		for _, part := range s.parts() {
			inner, before := at.into(part.Shape, extendPath(at.Path, root, s, part)), len(paths)
			visit(part.Shape, inner)
			if part.Name != "" && len(paths) == before {
				paths = append(paths, inner.into(part.Shape.core(), inner.Path))
			}
		}
	}
	top := FieldPath{}.into(s, root)
	visit(s, top)
	if paths == nil && s.core().Declared() != nil {
		return []FieldPath{top.into(s.core(), root)}
	}
	return paths
}

func (p FieldPath) into(s *Shape, path string) FieldPath {
	p.Path = path
	if named := s.Declared(); named != nil && !slices.Contains(p.Types, named.Obj().Name()) {
		p.Types = append(slices.Clip(p.Types), named.Obj().Name())
	}
	return p
}
