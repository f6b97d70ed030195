package engine

import (
	"context"
	"sync"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/lease"
	"github.com/cachegen/cachegen/runtime/observe"
)

// flight is one attempt by this process to fill a key. Its leader loads, or finds another process's lock and parks it; a parked flight
// belongs to nobody and lands on a wake-up or a timer. So whoever waits leads nothing, and waits cannot form a cycle.
type flight struct {
	key    string
	landed chan struct{}
	outcome

	// Guarded by flights.mu.
	over, woken bool
	poll        *time.Timer
	// next is the flight that this one's followers went on to without Redis.
	next *flight
}

// outcome may be read once the flight has landed.
type outcome struct {
	// holder is the lock that the flight was parked for.
	holder string
	// started is when its load began, on the cache's clock. It is zero if there was none, or if its caller left.
	started uint64
	failed  bool
	// answer is shared as bytes, so that every caller decodes a copy of its own.
	answer      *Answer
	fingerprint uint64
}

type flights struct {
	mu    sync.Mutex
	byKey map[string]*flight
}

// join gives the item its key's flight, and reports whether the caller started that and so must land or park it.
func (fs *flights) join(it *item) (leads bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	// Without Redis to hold the next load's answer, those who could not use a flight share the next even if it lands before they get to run.
	previous := it.flight
	chained := previous != nil && it.offline
	if chained && previous.next != nil {
		it.flight = previous.next
		return false
	}
	if it.flight = fs.byKey[it.key]; it.flight == nil {
		it.flight, leads = &flight{key: it.key, landed: make(chan struct{})}, true
		fs.byKey[it.key] = it.flight
	}
	if chained && it.flight != previous {
		previous.next = it.flight
	}
	return leads
}

func (fs *flights) land(f *flight, o outcome) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.landLocked(f, o)
}

func (fs *flights) landLocked(f *flight, o outcome) {
	if f.over {
		return
	}
	f.over, f.outcome = true, o
	if f.poll != nil {
		f.poll.Stop()
	}
	if fs.byKey[f.key] == f {
		delete(fs.byKey, f.key)
	}
	close(f.landed)
}

func (fs *flights) park(f *flight, holder string, poll time.Duration) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f.holder = holder
	if f.woken {
		fs.landLocked(f, f.outcome)
		return
	}
	f.poll = time.AfterFunc(poll, func() { fs.land(f, outcome{holder: holder}) })
}

// wake lands the key's flight if it is parked, or as soon as it is.
func (fs *flights) wake(key string) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.wakeLocked(key)
}

func (fs *flights) wakeLocked(key string) {
	if f := fs.byKey[key]; f != nil {
		if f.woken = true; f.poll != nil {
			fs.landLocked(f, f.outcome)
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

const (
	// A caller loads for itself after this many loads that left it nothing usable.
	maxWaits = 2
	// maxTurns bounds the rounds that end without a load or a wait, which only unlucky timing repeats.
	maxTurns = 100
)

// impatient reports whether an item has waited enough. A load that is still running has not yet left anything, usable or not.
func (r *Request) impatient(it *item) bool {
	sameLoad := lease.IsToken(it.found) && it.found == it.holder
	return it.waits >= maxWaits && !sameLoad || it.turns >= maxTurns || !r.deadline.IsZero() && !time.Now().Before(r.deadline)
}

// follow waits for the items' flights and takes what it may of their outcomes. It returns the items that must look again.
func (r *Request) follow(ctx context.Context, waiting []int) []int {
	if len(waiting) == 0 {
		return nil
	}
	began := time.Now()
	if r.deadline.IsZero() {
		r.deadline = began.Add(r.cache.config.MaxWait)
	}
	wait, cancel := context.WithDeadline(ctx, r.deadline)
	defer cancel()

	var again, failed []int
	waited := 0
	for _, i := range waiting {
		it := &r.items[i]
		f := it.flight
		select {
		case <-f.landed:
		case <-wait.Done():
			again, waited = append(again, i), waited+1
			continue
		}

		switch {
		case f.holder == "" && f.started == 0:
			it.turns++
		case f.holder == "" || f.holder != it.holder:
			it.holder = f.holder
			it.waits++
			waited++
		}
		switch {
		// A load that started before this call did may have read a row that a write has replaced since, and returned.
		case f.answer != nil && f.started > r.began && f.fingerprint == r.method.Fingerprint && r.accept(i, f.answer.Kind, f.answer.Payload):
			r.miss(ctx, it)
		case f.failed && it.fence != "":
			failed = append(failed, i)
		default:
			again = append(again, i)
		}
	}
	r.cache.count(ctx, r.counters, observe.LockWait, waited, time.Since(began))
	if len(failed) > 0 {
		again = append(again, r.lookUp(ctx, failed, true)...)
	}
	return again
}
