package build

import (
	"go/token"

	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
)

// copyArguments prepares for loads that run after the caller has returned. Audits and
// shadow mode make do without a copy, but stale= and put must have one.
func (m *method) copyArguments() {
	pos, cause, remedy := m.settings[0].Pos, "stale=", "set stale=off"
	if m.refilled {
		cause, remedy = "put", "use evict instead of put"
	}
	m.Read.Copies = make([]*shape.Shape, len(m.Read.Params))
	for i, param := range m.Read.Params {
		copied, refusal := m.w.shapes.Copy(param.Type)
		switch {
		case m.Read.Stale == 0 && !m.refilled:
		case m.ignored[i]:
			m.checkShareable(pos, param, remedy)
		case refusal != nil && !m.keyRefused:
			m.errorf(pos, "%s of %s cannot be copied for %s: %s", param.Name, m.Name, cause, m.w.explain(refusal))
		}
		m.Read.Copies[i] = copied
	}
}

// checkShareable is for an ignored argument, which a later load may use without
// a copy. That is fine for a logger, but not for a transaction or a request.
func (m *method) checkShareable(pos token.Pos, param model.Param, remedy string) {
	switch {
	case shape.IsHandle(param.Type):
		m.errorf(pos, "%s would be called with %s after its transaction has ended; %s", m.Name, param.Name, remedy)
	case shape.IsContext(param.Type):
		m.errorf(pos,
			"%s would be called with %s after its request has ended; declare that as a context.Context, or %s",
			m.Name, param.Name, remedy)
	}
}
