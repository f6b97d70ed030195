package build

import (
	"go/token"
	"go/types"
	"slices"
	"strings"
	"time"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/expr"
	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
)

const (
	defaultTTL    = time.Minute
	defaultJitter = 0.1
	maxNullTTL    = time.Minute // of the default
)

func (m *method) buildGet() {
	d := m.directive(directive.Get)
	if d == nil {
		return
	}
	if !m.returnsData(d.Pos) {
		m.abandon()
		return
	}
	m.newRead(d, m.Params, m.Results, -1)
	m.buildNotFound()
	m.buildStaleness()
	m.buildBloom()
}

// outParameters are the names that a parameter to be filled in goes by.
var outParameters = []string{"dest", "dst", "out", "into", "result", "results"}

// returnsData refuses methods whose answer is not, or not only, their results.
func (m *method) returnsData(pos token.Pos) bool {
	for _, param := range m.Params {
		isOut := len(m.Results) == 0 || slices.Contains(outParameters, param.Name)
		if isOut && (gotypes.Is[*types.Pointer](param.Type) || gotypes.Is[*types.Interface](param.Type)) {
			m.errorf(pos, "%s seems to answer through its parameter %s, which a hit would leave unfilled; "+
				"return the value instead, or mark the method //cache:pass",
				m.Name, param.Name)
			return false
		}
	}
	if len(m.Results) == 0 {
		m.errorf(pos, "%s returns nothing to cache; return the value, or mark the method //cache:pass", m.Name)
		return false
	}
	if last := m.Results[len(m.Results)-1]; !m.ReturnsErr && types.AssignableTo(last, gotypes.Error) {
		m.errorf(pos, "%s reports failure as %s, which would be cached like a value; "+
			"declare that result as error, or mark the method //cache:pass",
			m.Name, m.w.typeName(last))
		return false
	}
	return true
}

// newRead checks what get and batch have in common. In a batch, params[perID]
// is one id.
func (m *method) newRead(d *directive.Directive, params []model.Param, results []types.Type, perID int) {
	m.settings = m.settingsOf(d)
	m.Read = &model.Read{
		Params: params, Types: results,
		TTL:       m.settings.duration("ttl", defaultTTL),
		Local:     m.settings.duration("local", 0),
		Jitter:    m.settings.share("jitter", defaultJitter),
		Secret:    m.settings.get("secret") != nil,
		NilIsNull: gotypes.Is[*types.Pointer](results[0]),
	}
	m.Read.NullTTL = m.settings.duration("nullttl",
		max(min(m.Read.TTL/5, maxNullTTL).Truncate(time.Millisecond), time.Millisecond))
	m.Evictor = m.w.addMethod(d.Pos, "Evict", m.Name, m.fn.Exported())
	m.w.reads = append(m.w.reads, m)
	m.nameEntries(d.Pos)
	for _, result := range results {
		value, refusal := m.w.shapes.Value(result)
		if refusal != nil {
			m.errorf(d.Pos, "the result of %s cannot be kept exactly: %s", m.Name, m.w.explain(refusal))
		}
		m.Read.Results = append(m.Read.Results, value)
	}
	m.ignored = m.ignoredParams(params)
	m.buildContextIgnores(perID)
	m.buildCondition(perID)
	m.buildResultConditions(perID)
	m.buildKey(d.Pos, perID)
	m.watchArguments()
	m.buildTags(perID)
}

// nameEntries chooses the readable part of the method's keys.
func (m *method) nameEntries(pos token.Pos) {
	if s := m.settings.get("name"); s != nil {
		m.Read.Name, m.Read.NamePos = s.Value.Text, s.Value.Pos
		return
	}
	m.Read.Name, m.Read.Package = m.w.model.Label+"."+m.Name, m.w.pkg.Path
	if len(m.Read.Name) > directive.MaxNameLength {
		m.errorf(pos,
			"the name of this method's keys has %d bytes and the limit is %d; choose a shorter one with name=",
			len(m.Read.Name), directive.MaxNameLength)
	}
}

// envFor gives the names that an option of a read may use.
func (m *method) envFor(s *setting, perID int) *expr.Env {
	e := m.env(s.site)
	e.Params, e.PerID = m.Read.Params, perID
	e.NoResult = s.Name.Text + "= is evaluated before there is a result"
	e.Inherited = !s.own()
	return e
}

// envWithResults is envFor with ret, which in a batch is one element.
func (m *method) envWithResults(s *setting, perID int) *expr.Env {
	e := m.envFor(s, perID)
	e.Results = m.namedResults()
	if perID >= 0 {
		e.Results = []model.Param{{Type: m.Read.Types[0]}}
	}
	return e
}

// buildResultConditions reads the options that limit what is stored, and for how long.
func (m *method) buildResultConditions(perID int) {
	if s := m.settings.get("until"); s != nil {
		m.Read.Until = m.envWithResults(s, perID).Time(s.Value, "until")
	}
	if s := m.settings.get("unless"); s != nil {
		m.Read.Unless = m.envWithResults(s, perID).Value(s.Value, types.Typ[types.Bool], "unless")
	}
}

func (m *method) buildCondition(perID int) {
	s := m.settings.get("if")
	if s == nil {
		return
	}
	e, conditions := m.envFor(s, perID), &m.Read.If
	if perID >= 0 && !strings.Contains(s.Value.Text, "each(") {
		e.Params, e.PerID, conditions = m.Params, -1, &m.Read.BatchIf
	}
	condition := e.Value(s.Value, types.Typ[types.Bool], "if")
	if condition == nil {
		return
	}
	*conditions = slices.Concat(condition.Guards, []model.Code{condition.Code})
	m.Read.Condition = condition.Source
	// The runtime sees what If asks of the context, but never evaluates BatchIf.
	if m.Read.BatchIf != nil && condition.Code.Uses(model.Context) && !slices.Contains(usedParams(condition), perID) {
		m.Read.Ignore = append(m.Read.Ignore, condition)
	}
}

func (m *method) buildTags(perID int) {
	seen, params := map[string]bool{}, slices.Clone(m.Read.Params)
	if perID >= 0 {
		params[perID].Name = model.ElementName(params[perID].Name)
	}
	for _, s := range m.settings.all("tags") {
		for _, item := range s.Items {
			call := m.envWithResults(s, perID).Call(item, "tag")
			if call == nil || !m.w.checkTagName(item, call.Name) || !m.w.useTag(call, params) {
				continue
			}
			if i := m.firstIgnored(call.Exprs()); i >= 0 {
				m.errorf(item.Pos, "tag %s uses %s, which ignore= leaves out of the key, "+
					"so one entry would have several tags; take it out of ignore=",
					call.Name, m.Read.Params[i].Name)
			}
			if text := call.Canonical(); !seen[text] {
				seen[text] = true
				m.Read.Tags = append(m.Read.Tags, call.Call)
			}
		}
	}
}

func (m *method) checkNullTTL() {
	if m.Read.HasNulls() || m.Read.Batched {
		return
	}
	if s := m.settings.get("nullttl"); s.own() && s.Duration > 0 && m.settings.get("notfound") == nil {
		m.errorf(s.Name.Pos,
			"nullttl has no effect, since %s cannot say that there is no such row; add notfound=, or remove it", m.Name)
	}
}

// buildStaleness refuses an option that cannot take effect where it was asked
// for, and drops a default that does not suit the method.
func (m *method) buildStaleness() {
	read, ttl := m.Read, m.settings.get("ttl")
	enable := func(name, obstacle string, obstacleDepth int) time.Duration {
		s := m.settings.get(name)
		switch {
		case s == nil || s.Duration == 0:
		case read.TTL == model.Forever:
			if s.depth <= ttl.depth {
				m.errorf(s.Name.Pos, "%s has no effect with ttl=forever; give ttl a duration", name)
			}
		case obstacle != "":
			if s.depth <= obstacleDepth {
				m.errorf(s.Name.Pos, "%s has no effect, since %s; remove it", name, obstacle)
			}
		default:
			return s.Duration
		}
		return 0
	}
	read.Stale = enable("stale", "", 0)
	switch {
	case !m.ReturnsErr:
		enable("staleiferror", m.Name+" returns no error", 0)
	case read.Stale == model.Forever:
		enable("staleiferror", "stale=forever already serves the entry for good", m.settings.get("stale").depth)
	default:
		read.StaleIfError = enable("staleiferror", "", 0)
	}
}

// finishRead settles what depends on the writes.
func (m *method) finishRead() {
	if m.Read == nil {
		return
	}
	m.checkNullTTL()
	m.copyArguments()
}
