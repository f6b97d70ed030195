package audit

import (
	"context"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/cachegen/cachegen/runtime/internal/engine"
)

// span is one write, or one outermost transaction, with all the writes inside it.
type span struct {
	goroutine string
	// open counts its calls that have not returned.
	open   int
	writes []*write
	// before has the entries from before the writes. It is nil if the span is not checked.
	before *round
	// overlapped is set if another write ran meanwhile, so that no change can be blamed on this one.
	overlapped atomic.Bool
	done       chan struct{}
}

// write is one call of a method that is not cached.
type write struct {
	*method
	// values are the arguments, and then pointers to the results.
	values []reflect.Value
	// text is the call as it was made.
	text string
}

func newWrite(m *method, values []any) *write {
	if m.Verb == "tx" {
		return nil // it only holds other writes
	}
	w := &write{method: m}
	for _, value := range values {
		w.values = append(w.values, reflect.ValueOf(value))
	}
	w.text = m.label + renderArguments(w.values[:min(len(m.params), len(w.values))])
	return w
}

func (w *write) harvest() []value {
	names := slices.Clone(w.params)
	for len(names) < len(w.values) {
		names = append(names, "")
	}
	return harvest(names, w.values)
}

// begin opens a span or joins the open one. A nil w is a transaction.
func (a *Auditor) begin(ctx context.Context, w *write, holdsTx bool) (end func()) {
	tx := engine.TxOf(ctx)
	inTx := tx != nil && tx.Running()
	var aims []value
	if w != nil {
		aims = w.harvest()
		a.values.add(aims)
		a.suite.note(w.name, ran)
	}

	s := a.span
	if s == nil {
		a.reportDeferred()
		s = &span{goroutine: goroutineID(), done: make(chan struct{})}
		a.span = s
		turn.take(s)
		if !inTx && !holdsTx && (w == nil || w.worthChecking(ctx)) && !s.overlapped.Load() {
			a.evictions.take()
			s.before = a.fill(ctx, aims)
		}
	} else if !inTx && (holdsTx || s.goroutine != goroutineID()) {
		s.overlapped.Store(true)
	}
	if w != nil {
		s.writes = append(s.writes, w)
	}
	s.open++
	return func() { a.end(s, w) }
}

func (a *Auditor) end(s *span, w *write) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if w != nil {
		a.values.add(w.harvest()) // with the results, and the ids that the origin filled in
	}
	s.open--
	if s.open > 0 {
		return
	}
	a.span = nil
	defer turn.release(s)
	evicted := a.evictions.take()
	isSkipped := func(w *write) bool { return w.skipped }
	if s.before != nil && !s.overlapped.Load() && !evicted.unknown && !slices.ContainsFunc(s.writes, isSkipped) {
		a.checkWrite(s, evicted)
	}
}
