package engine

import (
	"container/list"
	"context"
	"sync"
	"time"
)

// reserve is how many loads may run beyond the limit, each for a method that has no other running.
// So one slow method starves no other, and an origin that calls another wrapper cannot deadlock.
const reserve = 256

// limiter bounds the loads that a process runs at once.
type limiter struct {
	limit int

	mu      sync.Mutex
	running int
	queue   list.List // of *queued, oldest first
}

type queued struct {
	method   *method
	admitted chan struct{}
}

func (l *limiter) admits(m *method) bool {
	return l.running < l.limit || m.running == 0 && l.running < l.limit+reserve
}

func (l *limiter) start(m *method) {
	l.running++
	m.running++
}

// acquire waits until the method may start a load. A caller whose context can never end waits for
// maxWait at most: it may be inside another load of the method, which has no context to say so.
func (l *limiter) acquire(ctx context.Context, m *method, maxWait time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	l.mu.Lock()
	if l.admits(m) {
		l.start(m)
		l.mu.Unlock()
		return nil
	}
	me := &queued{method: m, admitted: make(chan struct{})}
	place := l.queue.PushBack(me)
	l.mu.Unlock()

	var giveUp <-chan time.Time
	if ctx.Done() == nil {
		giveUp = time.After(maxWait)
	}
	select {
	case <-me.admitted:
		return nil
	case <-giveUp:
	case <-ctx.Done():
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-me.admitted:
		return nil
	default:
	}
	l.queue.Remove(place)
	if err := ctx.Err(); err != nil {
		return err
	}
	l.start(m)
	return nil
}

// release ends a load, and admits the first caller in the queue that may start one now.
func (l *limiter) release(m *method) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running--
	m.running--
	for place := l.queue.Front(); place != nil; {
		next, waiter := place.Next(), place.Value.(*queued)
		if l.admits(waiter.method) {
			l.start(waiter.method)
			l.queue.Remove(place)
			close(waiter.admitted)
		}
		// Others can only have become admissible through the limit, this method or the reserve.
		if l.running >= l.limit && m.running > 0 && l.running < l.limit+reserve-1 {
			return
		}
		place = next
	}
}
