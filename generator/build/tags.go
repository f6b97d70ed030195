package build

import (
	"go/token"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/expr"
	"github.com/cachegen/cachegen/generator/model"
)

// A tagUse is one mention of a tag.
type tagUse struct {
	call   *model.Call
	params []model.Param // those that the call's arguments may refer to
}

// checkTagName refuses a name that is, or looks like, that of a method.
func (w *wrapper) checkTagName(word directive.Word, name string) bool {
	switch {
	case w.byName[name] != nil:
		w.errorf(word.Pos, "%s is a method, so it cannot be a tag; choose another name, in lower case", name)
	case token.IsExported(name):
		w.reportNoMethod(word.Pos, name, "the name of a tag begins in lower case")
	default:
		return true
	}
	return false
}

// useTag compiles the arguments of a tag, which may refer to params.
func (w *wrapper) useTag(call *expr.Call, params []model.Param) bool {
	if !call.TagArguments(w.shapes) {
		w.refuse(call.Source)
		return false
	}
	w.tagUses = append(w.tagUses, &tagUse{call.Call, params})
	return true
}
