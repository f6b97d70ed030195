package evictor

import (
	"context"
	"slices"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/sender"
)

const (
	replayInterval = 50 * time.Millisecond
	// maxBacklog bounds the keys that wait for a replay, and those that wait to be evicted again.
	maxBacklog = 100_000
)

// failure is a target in the backlog. Its serial tells it from a later failure of the same key, which an earlier replay does not settle.
type failure struct {
	Target
	serial uint64
}

// repeat is an eviction to make again.
type repeat struct {
	targets []Target
	due     time.Time
}

// Pending reports whether Redis may still hold, at key, what this process has evicted. Ask before reading the key, not after.
func (e *Evictor) Pending(key string) bool {
	if !e.behind.Load() {
		return false
	}
	e.mu.RLock()
	defer e.mu.RUnlock()
	_, pending := e.backlog[key]
	return pending || e.overflowed != 0
}

// Backlog counts the keys that wait for a replay, and reports whether a sweep is owed.
func (e *Evictor) Backlog() (keys int, overflowed bool) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return len(e.backlog), e.overflowed != 0
}

func (e *Evictor) keep(failed []Target) {
	if len(failed) == 0 {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.behind.Swap(true) {
		e.Logger.Warn("cachegen: evictions are failing; they will be replayed, and until then this process does not read their keys")
	}
	e.serial++
	for _, t := range failed {
		t.Member = 0
		t.Announce = t.Announce || e.backlog[t.Key].Announce
		e.backlog[t.Key] = failure{t, e.serial}
		if t.After != "" {
			e.backlog[t.After] = failure{Target{Key: t.After}, e.serial}
		}
		if len(e.backlog) > maxBacklog {
			e.overflow()
		}
	}
	e.startWork()
}

func (e *Evictor) overflow() {
	if e.overflowed == 0 {
		e.Logger.Warn("cachegen: too many evictions to keep; the namespace will be swept, and until then this process skips the cache")
	}
	e.serial++
	e.overflowed = e.serial
	e.backlog = make(map[string]failure)
	e.behind.Store(true)
}

// Repeat evicts the targets again after a delay.
func (e *Evictor) Repeat(targets []Target, delay time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	due := time.Now().Add(delay)
	if e.repeatKeys+len(targets) <= maxBacklog {
		e.repeats = append(e.repeats, repeat{targets, due})
		e.repeatKeys += len(targets)
	} else if due.After(e.lastSweep) {
		if e.lastSweep = due; e.firstSweep.IsZero() {
			e.firstSweep = due
		}
	}
	e.startWork()
}

func (e *Evictor) startWork() {
	if !e.working {
		e.working = e.workers.Go(e.work)
	}
}

func (e *Evictor) work() {
	for working := true; working && e.workers.Sleep(replayInterval); {
		e.runRepeats(time.Now())
		e.replay(e.workers.Context())

		e.mu.Lock()
		working = e.behind.Load() || len(e.repeats) > 0 || !e.firstSweep.IsZero()
		e.working = working
		e.mu.Unlock()
	}
}

// runRepeats evicts what is due at now, or everything if now is zero.
func (e *Evictor) runRepeats(now time.Time) {
	isDue := func(at time.Time) bool { return now.IsZero() || !at.After(now) }
	var due []Target
	e.mu.Lock()
	e.repeats = slices.DeleteFunc(e.repeats, func(r repeat) bool {
		if isDue(r.due) {
			due = append(due, r.targets...)
		}
		return isDue(r.due)
	})
	e.repeatKeys -= len(due)
	if !e.firstSweep.IsZero() && isDue(e.firstSweep) {
		if e.firstSweep = e.lastSweep; isDue(e.lastSweep) {
			e.firstSweep, e.lastSweep = time.Time{}, time.Time{}
		}
		e.overflow()
	}
	e.mu.Unlock()
	if len(due) > 0 {
		_ = e.Evict(due) // what fails is in the backlog
	}
}

// replay makes one attempt at the backlog, on the servers whose breakers are closed.
func (e *Evictor) replay(ctx context.Context) {
	if !e.behind.Load() {
		return
	}
	var targets []Target
	e.mu.RLock()
	serial, overflowed := e.serial, e.overflowed
	for _, f := range e.backlog {
		if e.Sender.Up(f.Key) && (f.After == "" || e.Sender.Up(f.After)) {
			targets = append(targets, f.Target)
		}
	}
	e.mu.RUnlock()

	swept := overflowed != 0 && e.Sender.ServersDown() == 0 && e.Sweep(ctx, e.Space.Everything()...) == nil
	failed, _ := e.delete(targets, func(calls ...*sender.Call) { e.Sender.Run(ctx, calls...) })
	e.notify(targets)
	stillFailing := make(map[string]bool, len(failed))
	for _, t := range failed {
		stillFailing[t.Key] = true
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	for _, t := range targets {
		if !stillFailing[t.Key] && e.backlog[t.Key].serial <= serial {
			delete(e.backlog, t.Key)
		}
	}
	if swept && e.overflowed == overflowed {
		e.overflowed = 0
	}
	if len(e.backlog) == 0 && e.overflowed == 0 {
		e.backlog = make(map[string]failure) // a map never shrinks
		e.behind.Store(false)
		e.Logger.Info("cachegen: all evictions have reached Redis")
	}
}
