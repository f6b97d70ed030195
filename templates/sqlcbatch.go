package templates

import (
	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

// batchWrite writes the statements that run one of sqlc's :batch writes, and return its results.
func (m *method) batchWrite(origin *model.Method, write string) []jen.Code {
	send, withCloser := m.local("send"), m.local("withCloser")
	results, closer, others := m.local("results"), m.local("closer"), m.local("others")
	pgxResults := m.Type(origin.BatchResults)
	ioCloser := jen.Id(m.qualified("io", "io", "Closer"))
	both := jen.Struct(ioCloser, jen.Id(others)).Values(jen.Id(closer), jen.Id(others).Values(jen.Id(results)))
	run := jen.Id(m.qualified(runtimePath+"/sqlcbatch", "sqlcbatch", "Write"))
	return []jen.Code{
		jen.Id(send).Op(":=").Func().Params(jen.Id(m.ctx).Add(m.context("Context"))).
			Add(m.Type(origin.Results[0])).Block(
			jen.Return(forward(m.next(), origin, m.ctx, m.args)),
		),
		jen.Id(withCloser).Op(":=").Func().Params(jen.Id(results).Add(pgxResults), jen.Id(closer).Add(ioCloser)).
			Add(pgxResults).Block(
			jen.Comment("Being embedded one level deeper, the results give every method but Close."),
			jen.Type().Id(others).Struct(pgxResults),
			jen.Return(both),
		),
		jen.Return(run.Call(jen.Id(m.ctx), m.bindingPointer(), jen.Id(write), jen.Id(send), jen.Id(withCloser))),
	}
}
