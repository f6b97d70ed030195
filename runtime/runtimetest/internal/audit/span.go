package audit

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/engine"
)

// span is one write, or one outermost transaction, with all the writes inside it.
type span struct {
	goroutine string
	// open counts its calls that have not returned.
	open   int
	writes []*write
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
		a.settleExcusable()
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

// turn lets the spans of one process run one at a time. Parallel tests have a cache each, but may
// share a database, where one's write would look like another's forgotten eviction.
var turn turns

type turns struct {
	mu     sync.Mutex
	holder *span
}

// maxTurn is how long a span waits for another, which may in turn be waiting for it.
const maxTurn = 5 * time.Second

func (t *turns) take(s *span) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.holder != nil {
		holder := t.holder
		t.mu.Unlock()
		ended := holder.goroutine != s.goroutine && isClosedWithin(holder.done, maxTurn)
		t.mu.Lock()
		if !ended && t.holder == holder {
			holder.overlapped.Store(true)
			s.overlapped.Store(true)
			break
		}
	}
	t.holder = s
}

func (t *turns) release(s *span) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holder == s {
		t.holder = nil
	}
	close(s.done)
}

func isClosedWithin(done <-chan struct{}, limit time.Duration) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-done:
		return true
	case <-timer.C:
		return false
	}
}
