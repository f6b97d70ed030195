package templates

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

// callback stands between the origin and the caller's callback, and puts what
// the origin hands over into the transaction of txCtx.
func (m *method) callback(tx *model.Tx, txCtx string) jen.Code {
	var params, args []jen.Code
	for i, role := range tx.Roles {
		var name string
		var arg jen.Code
		variadic := tx.Callback.Variadic() && i == len(tx.Roles)-1
		switch role {
		case model.RoleContext:
			name = m.ctx
			if slices.Index(tx.Roles, role) < i { // a second context needs a name of its own
				name = m.local("ctx")
			}
			arg = m.cached("JoinTx").Call(ids(name, txCtx)...)
		case model.RoleRepository:
			name = m.local("next")
			arg = m.wrap(name, m.binding().Dot("InTx").Call(ids(txCtx, name)...))
		case model.RoleOther:
			name = m.local("arg")
			arg = jen.Id(name)
			if variadic {
				arg = jen.Id(name).Op("...")
			}
		}
		params = append(params, m.param(name, tx.Callback.Params().At(i).Type(), variadic))
		args = append(args, arg)
	}
	var results []types.Type
	for result := range tx.Callback.Results().Variables() {
		results = append(results, result.Type())
	}
	call := jen.Id(m.args[tx.Param]).Call(args...)
	if results != nil {
		call = jen.Return(call)
	}
	return jen.Func().Params(params...).Add(m.results(results, false)).Block(call)
}
