package build

import (
	"go/types"
	"regexp"

	"github.com/cachegen/cachegen/generator/gotypes"
)

// checkBatchWrite prepares a :batch write, whose evictions wait until its results are closed.
func (m *method) checkBatchWrite() {
	const remedy = "rewrite it as one statement over unnest(), or mark it //cache:pass and " +
		"call it only from a method of your own that closes the batch and declares its tables"
	m.BatchResults = m.pgxResults()
	switch {
	case m.BatchResults == nil:
		m.errorf(m.pos(), "%s is a batch whose results do not hold those of pgx, so cachegen cannot tell "+
			"when its writes finish; %s", m.Name, remedy)
	case m.w.model.Scope != nil:
		m.errorf(m.pos(), "%s is a batch, and cannot return the error of scope=%s; %s",
			m.Name, m.w.model.Scope.Source, remedy)
	}
}

var pgxBatchResults = regexp.MustCompile(`^github.com/jackc/pgx/v[0-9]+\.BatchResults$`)

// pgxResults returns the type of the field that runtime/sqlcbatch replaces, or nil if it is not there.
func (m *method) pgxResults() types.Type {
	if len(m.Results) != 1 || m.ReturnsErr || !gotypes.Is[*types.Pointer](m.Results[0]) {
		return nil
	}
	fields, ok := gotypes.Pointee(m.Results[0]).Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	for field := range fields.Fields() {
		if field.Name() == "br" && pgxBatchResults.MatchString(gotypes.QualifiedName(field.Type())) {
			return field.Type()
		}
	}
	return nil
}
