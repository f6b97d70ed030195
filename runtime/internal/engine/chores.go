package engine

import (
	"context"
	"sync"
	"time"
)

const (
	maxChores = 32
	// After a chore, its keys rest for this long, doubled for each failure in a row.
	minRest = 50 * time.Millisecond
	maxRest = 30 * time.Second
	// maxResting bounds the memory of keys that rest.
	maxResting = 10_000
)

// chores is the background work that reads set off: refreshes and builds of Bloom filters. Each key has one chore at a time.
type chores struct {
	mu      sync.Mutex
	running int
	byKey   map[string]chore
	logged  time.Time
}

type chore struct {
	busy     bool
	failures int
	until    time.Time
}

// reserve returns the indexes of the keys that may have a chore now. If there are any, the caller must start one for them.
func (cs *chores) reserve(keys []string) (free []int) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.running >= maxChores {
		return nil
	}
	now := time.Now()
	for n, key := range keys {
		if ch := cs.byKey[key]; !ch.busy && !now.Before(ch.until) {
			cs.byKey[key] = chore{busy: true, failures: ch.failures}
			free = append(free, n)
		}
	}
	if len(free) > 0 {
		cs.running++
	}
	return free
}

// finish ends a chore, and reports whether to log it: one failure a minute is, however many keys fail.
func (cs *chores) finish(keys []string, result choreResult) (log bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.running--
	for _, key := range keys {
		failures := 0
		if result == choreFailed {
			failures = cs.byKey[key].failures + 1
		}
		delete(cs.byKey, key)
		if result != choreDone {
			cs.byKey[key] = chore{failures: failures, until: time.Now().Add(min(minRest<<min(failures, 10), maxRest))}
		}
	}
	for key, ch := range cs.byKey {
		if len(cs.byKey) <= maxResting {
			break
		}
		if !ch.busy {
			delete(cs.byKey, key)
		}
	}
	if log = result == choreFailed && time.Since(cs.logged) > time.Minute; log {
		cs.logged = time.Now()
	}
	return log
}

type choreResult int

const (
	choreFailed choreResult = iota
	choreDone
	choreTaken // another process is at it
)

// startChore runs work for reserved keys. Its context has the values of ctx, but ends only at the time limit or with the cache.
// A panic counts as a failure. Neither that nor an error is logged in full, since either may quote arguments.
func (c *Cache) startChore(ctx context.Context, what, method string, keys []string, limit time.Duration, work func(context.Context) choreResult) {
	started := c.workers.Go(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
		defer cancel()
		defer context.AfterFunc(c.workers.Context(), cancel)()
		result := choreFailed
		defer func() {
			panicked := recover() != nil
			if c.chores.finish(keys, result) && c.workers.Context().Err() == nil {
				c.config.Logger.Warn("cachegen: "+what+" failed and will be tried again", "method", method, "panicked", panicked)
			}
		}()
		result = work(ctx)
	})
	if !started {
		c.chores.finish(keys, choreDone)
	}
}
