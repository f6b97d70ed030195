package build

import (
	"go/types"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/tables"
)

// newColumnValue works out how an expression becomes the value of a column. It
// returns nil if values of its type cannot be compared. The kind is "" if only
// the type's own Value method knows it.
func (m *method) newColumnValue(source *model.Expr, column string) (*model.ColumnValue, tables.Kind) {
	expr := followPointers(source)
	form, kind := formOf(expr.Type)
	if form == "" {
		return nil, ""
	}
	value := &model.ColumnValue{Expr: expr, Column: column, Form: form}
	value.Key, _ = m.w.shapes.Key(expr.Type) // without one, a write drops the Bloom filter

	// The id in each(ids) is the caller's, but a field of each(rows) may be filled.
	isPlainElement := len(expr.Code) == 1 && expr.Code[0].Kind == model.Element
	for pending := []model.Code{expr.Code}; len(pending) > 0; pending = pending[1:] {
		for _, t := range pending[0] {
			switch t.Kind {
			case model.Element:
				value.Loops = append(value.Loops, t.Index)
				value.Fillable = value.Fillable || !isPlainElement
				pending = append(pending, m.Tables.Loops[t.Index].Over.Code)
			case model.Result:
				value.Late = true
			case model.Argument:
				value.Fillable = value.Fillable || !isPlainElement && isReference(m.Params[t.Index].Type)
			}
		}
	}
	slices.Sort(value.Loops)
	value.Loops = slices.Compact(value.Loops)
	value.Fillable = value.Fillable || expr.Guards != nil
	return value, kind
}

// isReference reports whether the origin shares memory with a parameter of type t.
func isReference(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Pointer, *types.Map, *types.Interface:
		return true
	case *types.Slice:
		return gotypes.IsList(t)
	}
	return false
}

// followPointers dereferences an expression as a database driver would.
func followPointers(source *model.Expr) *model.Expr {
	expr := *source
	for gotypes.Is[*types.Pointer](expr.Type) && !gotypes.Is[*types.Pointer](gotypes.Pointee(expr.Type)) {
		pointee := expr.Type.Underlying().(*types.Pointer).Elem()
		if isValuer(expr.Type) && !isValuer(pointee) {
			break
		}
		expr.Guards = append(slices.Clip(expr.Guards), slices.Concat(expr.Code, model.Literal(" != nil")))
		expr.Code, expr.Type = slices.Concat(model.Literal("*"), expr.Code), pointee
	}
	return &expr
}

func isValuer(t types.Type) bool {
	selection := types.NewMethodSet(t).Lookup(nil, "Value")
	if selection == nil {
		return false
	}
	signature := selection.Type().(*types.Signature)
	results := signature.Results()
	return signature.Params().Len() == 0 && results.Len() == 2 &&
		gotypes.QualifiedName(results.At(0).Type()) == "database/sql/driver.Value"
}

// formOf returns no form for a type whose equal values may differ in Go.
func formOf(t types.Type) (model.Form, tables.Kind) {
	if isValuer(t) {
		if held := nullableOf(t); held != nil {
			form, kind := formOf(held)
			if form == "" {
				return "", ""
			}
			return model.FormDriver, kind
		}
		if isUUID(t) {
			return model.FormDriver, tables.UUID
		}
		return model.FormDriver, ""
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		switch {
		case u.Info()&types.IsInteger != 0 && u.Kind() != types.Uintptr:
			return model.FormInt, tables.Integer
		case u.Info()&types.IsString != 0:
			return model.FormText, tables.Text
		case u.Info()&types.IsBoolean != 0:
			return model.FormBool, tables.Boolean
		}
	case *types.Slice:
		if !gotypes.IsList(u) {
			return model.FormBytes, tables.Bytes
		}
	case *types.Array:
		if isUUID(u) {
			return model.FormUUID, tables.UUID
		}
	}
	return "", ""
}

func isUUID(t types.Type) bool {
	return types.Identical(t.Underlying(), types.NewArray(types.Typ[types.Byte], 16))
}

// nullableOf returns the type that a struct such as sql.NullInt64 holds, or nil.
func nullableOf(t types.Type) types.Type {
	fields, ok := t.Underlying().(*types.Struct)
	if !ok || fields.NumFields() < 2 || fields.Field(fields.NumFields()-1).Name() != "Valid" {
		return nil
	}
	return fields.Field(0).Type()
}

// plainValue describes a value to the pairing.
func plainValue(value *model.ColumnValue, derived bool) tables.Value {
	plain := tables.Value{Expr: value.Source, Optional: value.Late, Each: value.Loops != nil}
	if derived {
		return plain // sqlc fills no argument, and its NULL is a value
	}
	isNullable := value.Form == model.FormBytes || nullableOf(value.Type) != nil ||
		strings.HasPrefix(value.Code.Canonical(), "*") || len(value.Guards) > 1
	plain.Optional = plain.Optional || isNullable
	plain.Indirect = value.Fillable || plain.Each || value.Form == model.FormDriver
	return plain
}

// whyIncomparable gives the cause and the remedy for a type without a form.
func whyIncomparable(expr *model.Expr) string {
	t := gotypes.Pointee(expr.Type)
	if gotypes.IsList(t) {
		return "it is a slice; write each(" + expr.Source + ") to stand for every element"
	}
	return "only integers, strings, booleans, bytes and UUIDs compare in Go as they do in a database; " +
		"leave the column out, which is safe, or convert the value"
}
