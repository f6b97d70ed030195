package audit

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// wrapper is one wrapped interface.
type wrapper struct {
	outliner cached.Outliner
	receiver reflect.Value
	reads    []*read
	// owners leaves out the batches that share a getter's entries.
	owners map[*cached.Read]*read
	// writes has the methods that are not cached, by name.
	writes map[string]*method
}

type method struct {
	cached.Method
	wrapper *wrapper
	// name is "league.League.Player", and label "League.Player".
	name, label              string
	params, tables, cascades []string
	skipped                  bool
	// idle counts the checks in a row in which a method without a directive changed nothing.
	idle int
}

// read is a cached method, and the calls of it that the audit has tried.
type read struct {
	*method
	policy *cached.Policy
	// owner is the read whose entries this one uses. That is itself, except in a batch with of=.
	owner    *read
	families []keys.Family
	function reflect.Value
	// contextAt is the context's position in the function, or -1.
	contextAt int
	// types are those of params. A batch is called with one id, so it has the type of that.
	types []reflect.Type
	slots []*slot

	guard       guard.Guard
	usesContext bool
	calls       []*call
	byID        map[string]*call
	testCalls   []*call
}

func (a *Auditor) newWrapper(outliner cached.Outliner, outline *cached.Outline) *wrapper {
	w := &wrapper{
		outliner: outliner, receiver: reflect.ValueOf(outline.Wrapper),
		owners: map[*cached.Read]*read{}, writes: map[string]*method{},
	}
	for _, row := range outline.Methods {
		m := &method{
			Method: row, wrapper: w, name: outline.Name + "." + row.Name, params: strings.Fields(row.Params),
			tables: strings.Fields(row.Tables), cascades: strings.Fields(row.Cascades),
		}
		_, m.label, _ = strings.Cut(m.name, ".")
		m.skipped = a.suite.skips(m.name)
		if row.Read == nil {
			w.writes[m.name] = m
			a.suite.declare(m)
			continue
		}
		r := newRead(m)
		w.reads = append(w.reads, r)
		if w.owners[row.Read] == nil || row.IDs == "" {
			w.owners[row.Read] = r
		}
	}
	for _, r := range w.reads {
		r.owner = w.owners[r.Read]
		r.skipped = r.skipped || r.owner.skipped
		if r.owner == r {
			a.suite.declare(r.method)
		}
	}
	return w
}

func newRead(m *method) *read {
	policy := &m.Read.Policy
	r := &read{
		method: m, policy: policy, families: []keys.Family{m.Read.Key.Family()},
		function: reflect.ValueOf(m.Func), contextAt: -1, byID: map[string]*call{},
	}
	for _, name := range policy.TagNames {
		r.families = append(r.families, keys.TagFamily(name))
	}
	for _, tag := range policy.ResultTags {
		r.families = append(r.families, keys.TagFamily(tag.Name))
	}

	signature := r.function.Type()
	hasContext := signature.NumIn() > 1+len(m.params)
	for i := 1; i < signature.NumIn(); i++ {
		t := signature.In(i)
		if hasContext && r.contextAt < 0 && t == reflect.TypeFor[context.Context]() {
			r.contextAt = i
			continue
		}
		if m.params[len(r.types)] == m.IDs {
			t = t.Elem()
		}
		r.types = append(r.types, t)
	}
	r.slots = slotsOf(r)
	return r
}

// fieldsOf returns the arguments and then the results that a generated call holds.
func fieldsOf(call cached.Call) (fields []reflect.Value) {
	v := reflect.ValueOf(call).Elem()
	for i := range v.NumField() {
		field := v.Field(i)
		fields = append(fields, reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem())
	}
	return fields
}

func (r *read) argumentsOf(call cached.Call) []reflect.Value { return fieldsOf(call)[:len(r.params)] }

func (r *read) resultsOf(e *Entry) []reflect.Value {
	if e.Results == nil {
		return nil
	}
	return fieldsOf(e.Results)[len(r.owner.params):]
}

var (
	closing = regexp.MustCompile(`^(?i:close|shutdown|stop|disconnect)$`)
	reading = regexp.MustCompile(`^(Get|List|Find|Count|Search|Query|Select|Has|Is|Exists|Ping)([A-Z]|$)`)
)

// maxIdle is how often a method that is named like a read must change nothing to be taken for one.
const maxIdle = 2

func (m *method) hasDirective() bool { return m.Verb != "" }

// worthChecking leaves out the methods without a directive that are plainly no writes.
func (m *method) worthChecking(ctx context.Context) bool {
	if m.skipped || m.hasDirective() {
		return !m.skipped
	}
	inLoad := engine.Bypassed(ctx)
	return !inLoad && !closing.MatchString(m.Name) && (m.idle < maxIdle || !reading.MatchString(m.Name))
}

// sharedTable returns a table that the write changes and the read names, or "".
func (m *method) sharedTable(r *read) string {
	for _, table := range slices.Concat(m.tables, m.cascades) {
		if slices.Contains(r.tables, table) {
			return table
		}
	}
	return ""
}
