package locks

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/pipeline"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

//go:embed lua
var scripts embed.FS

var (
	turnScript = pipeline.LoadScript(scripts, "turn")
	passScript = pipeline.LoadScript(scripts, "pass")
)

const (
	// Polling is the net beneath the wake-ups, and keeps the process's place in the queue.
	minPoll = 5 * time.Millisecond
	maxPoll = 100 * time.Millisecond
	// A process that has not polled for this long loses its place.
	queuePatience = 750 * time.Millisecond
)

// contend gives the gate a grant, once this process is first in the queue and the lock is free.
func (t *table) contend(ctx context.Context, g *gate, timeout <-chan time.Time) error {
	arrival := time.Now().UnixMicro()
	// Obtaining in the same round trip as asking for the turn is a guess that the turn is ours. The
	// lock is given back if it is not.
	guess := !g.yielded
	g.yielded = false
	for poll := minPoll; ; {
		first, err := t.attempt(ctx, g, arrival, guess)
		if err != nil || g.grant != nil {
			return err
		}
		if first && !guess {
			guess = true
			continue
		}
		select {
		case <-g.woken:
			guess = true
		case <-time.After(poll/2 + rand.N(poll/2)): // random, so that a split vote does not repeat
			guess, poll = first, min(2*poll, maxPoll)
		case <-timeout:
			return engine.ErrLockTimeout
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// attempt asks every server whether this process is first and, if obtain is set, for the lock.
func (t *table) attempt(ctx context.Context, g *gate, arrival int64, obtain bool) (first bool, err error) {
	locks := make([]store.Lock, len(t.servers))
	isFirst := make([]bool, len(t.servers))
	errs := make([]error, len(t.servers))
	began := time.Now()
	g.queued = true
	t.eachServer(func(i int, server *store.Redis) {
		turn := turnScript.Call(t.keysOf(g.key),
			t.cache.Process, arrival, store.Marker, pipeline.Millis(queuePatience), began.UnixMilli())
		var attempt store.Attempt
		if obtain {
			attempt = server.Locker.Obtain([]string{g.key}, turn)[0]
		} else {
			server.Pipeline.Run(ctx, turn)
		}
		locks[i] = attempt.Lock
		// While its slot is being moved, the queue cannot be used, and whoever gets the lock has it.
		isFirst[i] = turn.OK() || isPassing(turn.Err())
		errs[i] = cmp.Or(lasting(turn.Err()), lasting(attempt.Err))
	})

	first = count(isFirst, func(first bool) bool { return first }) >= t.quorum()
	obtained := count(locks, func(lock store.Lock) bool { return lock != nil })
	if first && obtained >= t.quorum() && time.Since(began) < t.validity() {
		g.grant = t.newGrant(g.key, locks, began)
		return true, nil
	}
	if obtained > 0 {
		t.pass(g.key, locks, false)
	}
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case count(errs, func(err error) bool { return err == nil }) < t.quorum():
		return false, fmt.Errorf("cachegen: cannot take the lock: %w", cmp.Or(errs...))
	}
	return first, nil
}

// isPassing reports whether an error is worth another attempt: a slot that is being moved, or an
// idle connection that the server had closed.
func isPassing(err error) bool {
	return pipeline.IsReply(err, "TRYAGAIN") || errors.Is(err, pipeline.ErrDisconnected)
}

func lasting(err error) error {
	if isPassing(err) {
		return nil
	}
	return err
}

func count[T any](items []T, counts func(T) bool) (n int) {
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}

// pass releases the locks, optionally leaves the queue, and wakes the first in it. It reports whether
// there was one, and on how many servers the lock may still have been held.
func (t *table) pass(key string, locks []store.Lock, leave bool) (woke bool, kept int) {
	var held atomic.Int32
	passes := make([]*pipeline.Call, len(t.servers))
	t.eachServer(func(i int, server *store.Redis) {
		passes[i] = passScript.Call(t.keysOf(key), t.cache.Process, leave, t.cache.Space.WakeChannel())
		if locks[i] == nil {
			server.Pipeline.Run(context.Background(), passes[i])
			return
		}
		if err := server.Locker.Release(locks[i:i+1], nil, passes[i:i+1])[0]; !errors.Is(err, store.ErrNotHeld) {
			held.Add(1)
		}
	})
	return slices.ContainsFunc(passes, (*pipeline.Call).OK), int(held.Load())
}

func (t *table) keysOf(key string) []string {
	return []string{key, t.cache.Space.Side(key, "queue"), t.cache.Space.Side(key, "seen")}
}

func (t *table) quorum() int { return len(t.servers)/2 + 1 }

// validity is the TTL less an allowance for the drift between clocks.
func (t *table) validity() time.Duration {
	ttl := t.cache.Config.LockTTL
	return ttl - ttl/100 - 2*time.Millisecond
}

func (t *table) eachServer(do func(int, *store.Redis)) {
	var others sync.WaitGroup
	for i, server := range t.servers[1:] {
		others.Go(func() { do(i+1, server) })
	}
	do(0, t.servers[0])
	others.Wait()
}
