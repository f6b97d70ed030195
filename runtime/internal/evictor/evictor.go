// Package evictor deletes keys for writes, and sees to it that a delete which failed still happens.
package evictor

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/bloom"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/local"
	"github.com/cachegen/cachegen/runtime/internal/sender"
	"github.com/cachegen/cachegen/runtime/internal/workers"
)

// Target is a key to delete.
type Target struct {
	Key string
	// After, if set, must be deleted before Key is: a tag's epoch, or a Bloom filter that is being built.
	After string
	// Announce tells other processes to drop their local copies.
	Announce bool
	// Member, if set, is added to the Bloom filter at Key and After, which is deleted only if that fails.
	Member bloom.Member
}

// Config is what an Evictor works with.
type Config struct {
	Sender *sender.Sender
	Space  keys.Space
	Logger *slog.Logger
	// Evicted is told of each key after the attempt to delete it, and Swept of each sweep.
	Evicted func(key string)
	Swept   func()
}

// Evictor is safe for concurrent use.
type Evictor struct {
	Config
	workers *workers.Group

	// behind spares readers the lock while nothing is pending.
	behind  atomic.Bool
	mu      sync.RWMutex
	backlog map[string]failure
	serial  uint64
	// overflowed is the serial at which the backlog was last given up for a sweep, or 0.
	overflowed uint64
	repeats    []repeat
	repeatKeys int
	// Sweeps stand in for repeats that did not fit: one when the first of them is due, and one when the last is.
	firstSweep, lastSweep time.Time
	working               bool
}

// New returns an Evictor, which has a goroutine only while it has work.
func New(config Config) *Evictor {
	return &Evictor{Config: config, workers: workers.NewGroup(), backlog: make(map[string]failure)}
}

// Evict deletes the targets. Those that it could not are kept for a replay, and are [Evictor.Pending] until then.
func (e *Evictor) Evict(targets []Target) error {
	failed, err := e.delete(targets, e.Sender.Insist)
	e.keep(failed)
	e.notify(targets)
	if err != nil {
		return fmt.Errorf("cachegen: the eviction has not reached Redis and will be replayed: %w", err)
	}
	return nil
}

func (e *Evictor) notify(targets []Target) {
	for _, t := range targets {
		if t.Member != 0 {
			continue
		}
		if t.After != "" {
			e.Evicted(t.After)
		}
		e.Evicted(t.Key)
	}
}

// delete sends the Afters, then the Keys, then the notice. One server keeps that order within a round trip; a cluster needs one for each.
func (e *Evictor) delete(targets []Target, run func(...*sender.Call)) (failed []Target, err error) {
	var calls []*sender.Call
	then := func() {
		if !e.Sender.Ordered() {
			run(calls...)
			calls = nil
		}
	}

	afters := make(map[string]*sender.Call)
	for _, t := range targets {
		if t.After != "" && t.Member == 0 && afters[t.After] == nil {
			afters[t.After] = sender.Del(t.After)
			calls = append(calls, afters[t.After])
		}
	}
	then()

	deletes := make([]*sender.Call, len(targets))
	for i, t := range targets {
		if t.Member != 0 {
			deletes[i] = bloom.Filter{Key: t.Key, Next: t.After}.Add(t.Member)
		} else {
			deletes[i] = sender.Del(t.Key)
		}
	}
	calls = append(calls, deletes...)
	then()

	// A notice that fails is not replayed: local= bounds what it costs.
	run(append(calls, e.notices(targets)...)...)

	for i, t := range targets {
		cause := deletes[i].Err()
		if after := afters[t.After]; after != nil {
			cause = cmp.Or(cause, after.Err())
		}
		if cause != nil {
			failed, err = append(failed, t), cause
		}
	}
	return failed, err
}

func (e *Evictor) notices(targets []Target) []*sender.Call {
	var notice []byte
	var via string
	for _, t := range targets {
		if !t.Announce {
			continue
		}
		via, notice = t.Key, local.AppendNotice(notice, t.Key)
		if t.After != "" {
			notice = local.AppendNotice(notice, t.After)
		}
	}
	if notice == nil {
		return nil
	}
	return []*sender.Call{sender.Publish(via, e.Space.EvictChannel(), string(notice))}
}

// Close makes the repeats that are not due yet, and replays the backlog until it is empty or ctx ends.
func (e *Evictor) Close(ctx context.Context) error {
	e.workers.Stop(ctx)
	for {
		e.runRepeats(time.Time{})
		e.replay(ctx)
		if !e.behind.Load() {
			return nil
		}
		select {
		case <-time.After(replayInterval):
		case <-ctx.Done():
			return fmt.Errorf("cachegen: evictions did not reach Redis before Close, so old entries may be served until they expire: %w", ctx.Err())
		}
	}
}
