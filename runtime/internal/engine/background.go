package engine

import (
	"context"
	"sync"
	"time"
)

const (
	maxTasks = 32
	// A key whose task did not succeed gets no other for this long, doubled for each failure in a row.
	minBackoff = 50 * time.Millisecond
	maxBackoff = 30 * time.Second
	// maxBackedOff bounds the memory of such keys.
	maxBackedOff = 10_000
)

// background is the tasks that reads set off: refreshes, and builds of Bloom filters. Each key has
// one at a time.
type background struct {
	mu      sync.Mutex
	running int
	byKey   map[string]keyState
	logged  time.Time
}

type keyState struct {
	busy     bool
	failures int
	retryAt  time.Time
}

// TaskResult is how a task ended.
type TaskResult int

// The results.
const (
	TaskFailed TaskResult = iota
	TaskDone
	// TaskSkipped is for work that another process is doing. It backs off briefly.
	TaskSkipped
)

// Task is work that outlives the call which set it off.
type Task struct {
	// What and Method describe it in the log.
	What, Method string
	// Keys must have been reserved.
	Keys  []string
	Limit time.Duration
	Run   func(context.Context) TaskResult
}

// Reserve returns the indexes of the keys that may have a task now. If there are any, the caller
// must start one for them.
func (c *Cache) Reserve(keys []string) (free []int) {
	b := &c.background
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running >= maxTasks {
		return nil
	}
	if b.byKey == nil {
		b.byKey = make(map[string]keyState)
	}
	now := time.Now()
	for i, key := range keys {
		if state := b.byKey[key]; !state.busy && !now.Before(state.retryAt) {
			b.byKey[key] = keyState{busy: true, failures: state.failures}
			free = append(free, i)
		}
	}
	if free != nil {
		b.running++
	}
	return free
}

// Start runs a task on a detached context, which ends at the time limit or with the cache. A panic
// counts as a failure. Neither is logged in full, since either may quote arguments.
func (c *Cache) Start(detached context.Context, task Task) {
	started := c.Workers.Go(func() {
		ctx, cancel := context.WithTimeout(detached, task.Limit)
		defer cancel()
		defer context.AfterFunc(c.Workers.Context(), cancel)()
		result := TaskFailed
		defer func() {
			panicked := recover() != nil
			if c.background.finish(task.Keys, result) && c.Workers.Context().Err() == nil {
				c.Config.Logger.Warn("cachegen: "+task.What+" failed and will be tried again",
					"method", task.Method, "panicked", panicked)
			}
		}()
		result = task.Run(ctx)
	})
	if !started {
		c.background.finish(task.Keys, TaskDone)
	}
}

// finish ends a task, and reports whether to log it: one failure a minute is, however many keys fail.
func (b *background) finish(keys []string, result TaskResult) (log bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.running--
	for _, key := range keys {
		failures := 0
		if result == TaskFailed {
			failures = b.byKey[key].failures + 1
		}
		delete(b.byKey, key)
		if result != TaskDone {
			backoff := min(minBackoff<<min(failures, 10), maxBackoff)
			b.byKey[key] = keyState{failures: failures, retryAt: time.Now().Add(backoff)}
		}
	}
	for key, state := range b.byKey {
		if len(b.byKey) <= maxBackedOff {
			break
		}
		if !state.busy {
			delete(b.byKey, key)
		}
	}
	log = result == TaskFailed && time.Since(b.logged) > time.Minute
	if log {
		b.logged = time.Now()
	}
	return log
}
