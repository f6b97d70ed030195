// Package clock has the runtime's monotonic time, and the timer that renews locks.
package clock

import (
	"sync"
	"time"
)

// start lies in the past, so that a zero time means "long ago".
var start = time.Now().Add(-time.Hour)

// Now is a monotonic time that, unlike a [time.Time], fits in an atomic.
func Now() time.Duration { return time.Since(start) }

// Renewal repeats a function at a third of a lock's TTL. It has no goroutine in between, so a
// short hold costs one timer.
type Renewal struct {
	mu      sync.Mutex
	timer   *time.Timer
	stopped bool
}

// Start calls renew until it returns false or the renewal is stopped.
func (r *Renewal) Start(ttl time.Duration, renew func() bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer = time.AfterFunc(ttl/3, func() {
		began := time.Now()
		again := renew()
		r.mu.Lock()
		defer r.mu.Unlock()
		if again && !r.stopped {
			r.timer.Reset(ttl/3 - time.Since(began))
		}
	})
}

// Stop ends the renewal, if it was started. It does not wait for a call of renew.
func (r *Renewal) Stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	if r.timer != nil {
		r.timer.Stop()
	}
}
