package mutex

import (
	"context"
	_ "embed" // the scripts
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/lease"
	"github.com/cachegen/cachegen/runtime/internal/sender"
)

var (
	//go:embed turn.lua
	turnLua string
	//go:embed pass.lua
	passLua string

	turnScript = sender.NewScript(turnLua)
	passScript = sender.NewScript(passLua)
)

const (
	// Polling is the net beneath the wake-ups, and keeps the process's place in the queue.
	minPoll = 5 * time.Millisecond
	maxPoll = 100 * time.Millisecond
	// A process that has not polled for this long loses its place.
	queuePatience = 750 * time.Millisecond
)

// contend gives the gate a grant, once this process is first in the queue and the lock is free.
func (t *Table) contend(ctx context.Context, g *gate, timeout <-chan time.Time) error {
	arrival := time.Now().UnixMicro()
	// Obtaining in the same round trip as asking for the turn is a guess that the turn is ours. It is given back if not.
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
			return ErrTimeout
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// attempt asks every server whether this process is first and, if obtain is set, for the lock.
func (t *Table) attempt(ctx context.Context, g *gate, arrival int64, obtain bool) (first bool, err error) {
	turns := make([]*sender.Call, len(t.Servers))
	leases := make([]*lease.Lease, len(t.Servers))
	began := time.Now()
	g.queued = true
	t.eachServer(func(i int, server Server) {
		turns[i] = turnScript.Call(t.keysOf(g.key), t.Process, arrival, lease.Marker, sender.Millis(queuePatience))
		if obtain {
			leases[i] = server.obtain(ctx, lease.New(g.key, t.TTL), turns[i])
		} else {
			server.Sender.Run(ctx, turns[i])
		}
	})

	var answered, ahead, obtained int
	for i, turn := range turns {
		if turn.Err() != nil {
			err = turn.Err()
			continue
		}
		answered++
		if turn.OK() {
			ahead++
		}
		if leases[i] != nil {
			obtained++
		}
	}
	first = ahead >= t.quorum()
	if first && obtained >= t.quorum() && time.Since(began) < t.validity() {
		g.grant = t.newGrant(g.key, leases, began)
		return true, nil
	}
	if slices.ContainsFunc(leases, func(l *lease.Lease) bool { return l != nil }) {
		t.pass(g.key, leases, false)
	}
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case answered < t.quorum():
		return false, fmt.Errorf("cachegen: cannot take the lock: %w", err)
	}
	return first, nil
}

// obtain runs the calls and then l's Obtain, and returns l if it now holds its key.
func (s Server) obtain(ctx context.Context, l *lease.Lease, calls ...*sender.Call) *lease.Lease {
	s.Sender.Run(ctx, append(calls, l.Obtain)...)
	if l.Obtain.Uncertain() {
		s.Janitor.Abandon(l)
	}
	if !l.Obtain.OK() {
		return nil
	}
	return l
}

// pass releases the leases, optionally leaves the queue, and wakes the first in it. It reports whether there was one, and how many
// leases may still have been held.
func (t *Table) pass(key string, leases []*lease.Lease, leave bool) (woke bool, held int) {
	var kept atomic.Int32
	passes := make([]*sender.Call, len(t.Servers))
	t.eachServer(func(i int, server Server) {
		passes[i] = passScript.Call(t.keysOf(key), t.Process, leave, t.Space.WakeChannel())
		if leases[i] == nil {
			server.Sender.Run(context.Background(), passes[i])
			return
		}
		release := leases[i].Release().AtMostOnce() // a repeat would be refused, and look like a loss
		if server.Sender.Run(context.Background(), release, passes[i]); !release.Answered() {
			server.Janitor.Abandon(leases[i])
		}
		if release.OK() || release.Err() != nil {
			kept.Add(1)
		}
	})
	return slices.ContainsFunc(passes, (*sender.Call).OK), int(kept.Load())
}

func (t *Table) keysOf(key string) []string {
	return []string{key, t.Space.Side(key, "queue"), t.Space.Side(key, "seen")}
}

func (t *Table) quorum() int { return len(t.Servers)/2 + 1 }

// validity is the TTL less an allowance for the drift between clocks.
func (t *Table) validity() time.Duration { return t.TTL - t.TTL/100 - 2*time.Millisecond }

func (t *Table) eachServer(do func(int, Server)) {
	var others sync.WaitGroup
	for i, server := range t.Servers[1:] {
		others.Go(func() { do(i+1, server) })
	}
	do(0, t.Servers[0])
	others.Wait()
}
