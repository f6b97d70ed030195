package gotypes

import (
	"go/types"
	"slices"
	"strings"
)

// String prints t as the author of from would write it.
func String(from *types.Package, t types.Type) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg.Path() == from.Path() {
			return ""
		}
		return pkg.Name()
	})
}

// Importable applies the go command's rule for internal packages.
func Importable(from, path string) bool {
	end := strings.LastIndex("/"+path+"/", "/internal/")
	return end < 0 || end > 0 && strings.HasPrefix(from+"/", path[:end])
}

// Unreachable says why code in from cannot refer to an object, or returns "".
func Unreachable(from *types.Package, object types.Object) string {
	pkg := object.Pkg()
	switch {
	case pkg == nil || pkg.Path() == from.Path():
	case !object.Exported():
		return "is unexported in package " + pkg.Name()
	case object.Parent() == pkg.Scope() && !Importable(from.Path(), pkg.Path()):
		return "is in the internal package " + pkg.Path()
	}
	return ""
}

// Unnameable returns a part of t that code in from cannot name, and why.
func Unnameable(from *types.Package, t types.Type) (types.Type, string) {
	var objects []types.Object // those whose names appear when t is written
	var parts []types.Type
	switch t := t.(type) {
	case *types.Basic:
		if t.Kind() == types.Invalid {
			return t, ""
		}
	case interface { // a defined type or an alias
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		objects, parts = []types.Object{t.Obj()}, slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		parts = []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			parts = append(parts, v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			objects, parts = append(objects, field), append(parts, field.Type())
		}
	case *types.Interface:
		parts = slices.Collect(t.EmbeddedTypes())
		for fn := range t.ExplicitMethods() {
			objects, parts = append(objects, fn), append(parts, fn.Type())
		}
	default:
		return t, "is of a kind that cachegen does not know"
	}
	for _, object := range objects {
		if reason := Unreachable(from, object); reason != "" {
			if _, isType := object.(*types.TypeName); !isType {
				reason = "has a member " + object.Name() + " that " + reason
			}
			return t, reason
		}
	}
	for _, part := range parts {
		if bad, reason := Unnameable(from, part); bad != nil {
			return bad, reason
		}
	}
	return nil, ""
}
