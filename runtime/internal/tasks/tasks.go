// Package tasks runs the work that reads set off and do not wait for: refreshes, and builds of Bloom
// filters.
package tasks

import (
	"context"
	"sync"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/engine"
)

const (
	maxTasks = 32
	// A key whose task did not succeed gets no other for this long, doubled for each failure in a row.
	minBackoff = 50 * time.Millisecond
	maxBackoff = 30 * time.Second
	// maxBackedOff bounds the memory of such keys.
	maxBackedOff = 10_000
)

// Runner runs one cache's tasks of one kind. Each key has one at a time.
type Runner struct {
	cache *engine.Cache
	kind  string

	mu      sync.Mutex
	running int
	byKey   map[string]keyState
	logged  time.Time
}

// NewRunner takes the kind of its tasks as the log names it.
func NewRunner(c *engine.Cache, kind string) *Runner {
	return &Runner{cache: c, kind: kind, byKey: make(map[string]keyState)}
}

type keyState struct {
	busy     bool
	failures int
	retryAt  time.Time
}

// Result is how a task ended.
type Result int

// The results.
const (
	Failed Result = iota
	Done
	// Skipped is for work that another process is doing. It backs off briefly.
	Skipped
)

// Task is work that outlives the call which set it off.
type Task struct {
	// Method is for the log.
	Method string
	// Keys must have been reserved.
	Keys  []string
	Limit time.Duration
	Run   func(context.Context) Result
}

// Reserve returns the indexes of the keys that may have a task now. If there are any, the caller
// must start one for them.
func (r *Runner) Reserve(keys []string) (free []int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running >= maxTasks {
		return nil
	}
	now := time.Now()
	for i, key := range keys {
		if state := r.byKey[key]; !state.busy && !now.Before(state.retryAt) {
			r.byKey[key] = keyState{busy: true, failures: state.failures}
			free = append(free, i)
		}
	}
	if free != nil {
		r.running++
	}
	return free
}

// Start runs a task on a detached context, which ends at the time limit or with the cache. A panic
// counts as a failure. Neither is logged in full, since either may quote arguments.
func (r *Runner) Start(detached context.Context, task Task) {
	c := r.cache
	started := c.Workers.Go(func() {
		ctx, cancel := context.WithTimeout(detached, task.Limit)
		defer cancel()
		defer context.AfterFunc(c.Workers.Context(), cancel)()
		result := Failed
		defer func() {
			panicked := recover() != nil
			if r.finish(task.Keys, result) && c.Workers.Context().Err() == nil {
				c.Config.Logger.Warn("cachegen: "+r.kind+" failed and will be tried again",
					"method", task.Method, "panicked", panicked)
			}
		}()
		result = task.Run(ctx)
	})
	if !started {
		r.finish(task.Keys, Done)
	}
}

// finish ends a task, and reports whether to log it: one failure a minute is, however many keys fail.
func (r *Runner) finish(keys []string, result Result) (log bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running--
	for _, key := range keys {
		failures := 0
		if result == Failed {
			failures = r.byKey[key].failures + 1
		}
		delete(r.byKey, key)
		if result != Done {
			backoff := min(minBackoff<<min(failures, 10), maxBackoff)
			r.byKey[key] = keyState{failures: failures, retryAt: time.Now().Add(backoff)}
		}
	}
	for key, state := range r.byKey {
		if len(r.byKey) <= maxBackedOff {
			break
		}
		if !state.busy {
			delete(r.byKey, key)
		}
	}
	log = result == Failed && time.Since(r.logged) > time.Minute
	if log {
		r.logged = time.Now()
	}
	return log
}
