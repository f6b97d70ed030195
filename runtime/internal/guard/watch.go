package guard

import (
	"context"
	"reflect"
	"slices"
	"sync"
)

// Watch is a context that notes which values it is asked for. It leaves out what the standard
// library and the known loggers and tracers ask for their own purposes.
type Watch struct {
	context.Context

	mu        sync.Mutex
	questions []question
	ended     bool
}

type question struct{ key, value any }

// NewWatch watches ctx.
func NewWatch(ctx context.Context) *Watch { return &Watch{Context: ctx} }

// Value implements [context.Context].
func (w *Watch) Value(key any) any {
	value := w.Context.Value(key)
	if key == cancellationKey || key == nil || !reflect.ValueOf(key).Comparable() || isKnown(key, knownKeys) {
		return value
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	repeated := slices.ContainsFunc(w.questions, func(q question) bool { return q.key == key })
	if !w.ended && !repeated && len(w.questions) <= maxKeys && !loggerIsAsking() {
		w.questions = append(w.questions, question{key, value})
	}
	return value
}

// end returns the questions. A goroutine that the origin left behind adds no more.
func (w *Watch) end() []question {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended = true
	return w.questions
}

// FoundTx ends the watch of a write, and reports whether its origin found a transaction.
func (w *Watch) FoundTx() bool {
	return slices.ContainsFunc(w.end(), func(q question) bool { return HoldsTx(q.value) })
}

// cancellationKey is the key by which package context finds a parent's cancellation.
var cancellationKey = func() any {
	spy := &keySpy{Context: context.Background()}
	_ = context.Cause(spy)
	return spy.key
}()

type keySpy struct {
	context.Context
	key any
}

func (s *keySpy) Err() error { return context.Canceled }

func (s *keySpy) Value(key any) any {
	s.key = key
	return nil
}
