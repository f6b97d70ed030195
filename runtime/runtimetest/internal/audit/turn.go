package audit

import (
	"sync"
	"time"
)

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
