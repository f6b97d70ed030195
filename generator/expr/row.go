package expr

import (
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/model"
)

// ColumnValue compiles the value in column=value. It adds any new each(x) to
// loops, so that all the values of a method agree on what each element is.
func (e *Env) ColumnValue(word directive.Word, loops *[]model.Loop) *model.Expr {
	x := e.parse(word)
	if x == nil {
		return nil
	}
	x.allowsEach, x.loops = true, *loops
	value := x.value(x.root)
	if value != nil {
		*loops = x.loops
	}
	return value
}
