package build

import (
	"go/types"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
)

// watchArguments lists what the origin could write to, as one that sets
// page.Total does. A hit would not do that, so the runtime compares these before
// and after a load, and does not store the result if they differ.
func (m *method) watchArguments() {
	for i, param := range m.Read.Params {
		argument := model.Code{{Kind: model.Argument, Index: i}}
		whole, refusal := m.w.shapes.Key(param.Type)
		switch {
		case refusal != nil:
			m.watchFields(argument, param.Type)
		case !whole.Flat():
			watched := &model.Expr{Source: param.Name, Code: argument, Type: param.Type}
			m.Read.Watched = append(m.Read.Watched, model.Part{Expr: watched, Shape: whole})
		}
	}
}

// watchFields is for a pointer to a struct that cannot be compared whole. It
// watches the numbers, strings and booleans directly in it.
func (m *method) watchFields(argument model.Code, t types.Type) {
	pointer, ok := t.Underlying().(*types.Pointer)
	if !ok || shape.IsHandle(t) || shape.IsContext(t) {
		return
	}
	fields, ok := pointer.Elem().Underlying().(*types.Struct)
	if !ok || slices.ContainsFunc(slices.Collect(fields.Fields()), isLock) {
		return
	}
	then := func(text string) model.Code { return slices.Concat(argument, model.Literal(text)) }
	for field := range fields.Fields() {
		if field.Name() == "_" || !gotypes.Is[*types.Basic](field.Type()) ||
			gotypes.Unreachable(m.w.pkg.Types, field) != "" {
			continue
		}
		if part, refusal := m.w.shapes.Key(field.Type()); refusal == nil {
			watched := &model.Expr{Code: then("." + field.Name()), Guards: []model.Code{then(" != nil")},
				Type: field.Type()}
			m.Read.Watched = append(m.Read.Watched, model.Part{Expr: watched, Shape: part})
		}
	}
}

// isLock reports whether a field shows that other goroutines write to its struct.
// Reading that struct without the lock would be a data race.
func isLock(field *types.Var) bool {
	name := gotypes.QualifiedName(gotypes.Pointee(field.Type()))
	return strings.HasPrefix(name, "sync.") || strings.HasPrefix(name, "sync/")
}
