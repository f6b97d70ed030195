package engine

import (
	"sync"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
)

// maxPatience is the most multiples of MaxWait that pass between two attempts to overtake a load.
const maxPatience = 8

// flight is one attempt by this process to fill a key, which its other callers wait for. Its leader
// loads, or finds another process's lock and parks it. A parked flight has no leader, and finishes
// on a wake-up or a timer. So whoever waits leads nothing, and waits cannot form a cycle.
type flight struct {
	key  string
	done chan struct{}
	// From overdue on, the next caller starts a flight of its own, with twice the patience.
	overdue, patience time.Duration

	// These may be read once done is closed. A flight that loaded has a result, in which its own
	// answer is at index. One that was parked has the lock that it waited for.
	result *result
	index  int
	holder string

	// Guarded by flights.mu.
	finished, woken bool
	poll            *time.Timer
	// next is the flight that this one's callers went on to.
	next *flight
}

type flights struct {
	mu    sync.Mutex
	byKey map[string]*flight
}

// join gives the item a flight, and reports whether the caller leads it, and so must finish or park it.
func (fs *flights) join(item *Item, maxWait time.Duration) (leads bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	now, previous := clock.Now(), item.flight
	if item.following && (previous.finished || now < previous.overdue) {
		return false
	}
	// Those who could not use one flight share the next, even if it ends before they get to run.
	if previous != nil && previous.next != nil {
		item.flight = previous.next
		return false
	}

	f := fs.byKey[item.Key]
	switch {
	case f == nil:
		f, leads = fs.start(item.Key, now, maxWait), true
	case now >= f.overdue:
		f, leads = fs.start(item.Key, now, min(2*f.patience, maxPatience*maxWait)), true
	case f.poll != nil && item.holders >= maxFruitlessWaits && f.holder != item.holder:
		// A newcomer has parked it, but this caller has waited enough.
		f.poll.Stop()
		f.poll, leads = nil, true
	}
	if previous != nil && previous != f {
		previous.next = f
	}
	item.flight = f
	return leads
}

func (fs *flights) start(key string, now, patience time.Duration) *flight {
	if fs.byKey == nil {
		fs.byKey = make(map[string]*flight)
	}
	f := &flight{key: key, done: make(chan struct{}), overdue: now + patience, patience: patience}
	fs.byKey[key] = f
	return f
}

// finish ends a flight that was loading. The result is nil if its leader left.
func (fs *flights) finish(f *flight, res *result, index int) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f.result, f.index, f.holder = res, index, ""
	fs.end(f)
}

func (fs *flights) end(f *flight) {
	f.finished = true
	if f.poll != nil {
		f.poll.Stop()
	}
	if fs.byKey[f.key] == f {
		delete(fs.byKey, f.key)
	}
	close(f.done)
}

// park leaves a flight to finish when its key's lock is released, or after the poll interval.
func (fs *flights) park(f *flight, holder string, poll time.Duration) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f.holder = holder
	if f.woken || poll == 0 {
		fs.end(f)
		return
	}
	f.poll = time.AfterFunc(poll, func() {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		if f.poll != nil && !f.finished {
			fs.end(f)
		}
	})
}

// wake finishes the key's flight if it is parked, or as soon as it is.
func (fs *flights) wake(key string) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.wakeLocked(key)
}

func (fs *flights) wakeLocked(key string) {
	if f := fs.byKey[key]; f != nil {
		f.woken = true
		if f.poll != nil {
			fs.end(f)
		}
	}
}

// detach spares later callers the wait for a load that an eviction has just made useless.
func (fs *flights) detach(key string) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.wakeLocked(key)
	delete(fs.byKey, key)
}
