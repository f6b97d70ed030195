package build

import (
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
)

// addTagEvictions gives the wrapper an EvictTag method for each of its tags,
// with the parameters of the tag's first use.
func (w *wrapper) addTagEvictions() {
	seen := map[string]bool{}
	for _, use := range w.tagUses {
		hasArguments := func(other *tagUse) bool { return other.call.Name == use.call.Name && other.call.Args != nil }
		if seen[use.call.Name] || use.call.IsBare() && slices.ContainsFunc(w.tagUses, hasArguments) {
			continue
		}
		seen[use.call.Name] = true
		name := w.addMethod(use.call.Pos, "EvictTag", use.call.Name, true)
		eviction := &model.TagEviction{Method: name, Tag: use.call.Name}
		for i, arg := range use.call.Args {
			param := model.Param{Name: use.argumentName(arg.Code), Type: w.tagParamType(arg.Type)}
			if !token.IsIdentifier(param.Name) || slices.Contains(model.ParamNames(eviction.Params), param.Name) {
				param.Name = model.PositionalName(i)
			}
			part, refusal := w.shapes.Tag(param.Type)
			if bad, reason := w.unnameable(param.Type); bad != nil {
				w.errorf(use.call.Pos,
					"%s cannot take this tag's argument: %s %s; convert the argument to another type",
					eviction.Method, w.typeName(bad), reason)
			} else if refusal != nil {
				w.errorf(use.call.Pos, "%s cannot take this tag's argument: %s", eviction.Method, w.explain(refusal))
			}
			eviction.Params, eviction.Shapes = append(eviction.Params, param), append(eviction.Shapes, part)
		}
		w.model.Tags = append(w.model.Tags, eviction)
	}
}

// tagParamType returns the plainest type that makes the same tag as t.
func (w *wrapper) tagParamType(t types.Type) types.Type {
	if !gotypes.Is[*types.Basic](gotypes.Pointee(t)) {
		return t
	}
	if bad, _ := w.unnameable(gotypes.Pointee(t)); bad != nil {
		return gotypes.Pointee(t).Underlying()
	}
	return gotypes.Pointee(t)
}

var lastField = regexp.MustCompile(`\.(\pL[\pL\d_]*)\)*$`)

// argumentName takes a name from the end of an expression: id from u.ID.
func (use *tagUse) argumentName(code model.Code) string {
	for _, t := range slices.Backward(code) {
		switch t.Kind {
		case model.Argument:
			return use.params[t.Index].Name
		case model.Element:
			return use.call.Loops[t.Index].Name
		case model.Text:
			if match := lastField.FindStringSubmatch(t.Text); match != nil {
				return model.Unexport(match[1])
			}
		}
	}
	return ""
}
