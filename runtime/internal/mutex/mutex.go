// Package mutex is the distributed lock of the lock directive, on one Redis or, as Redlock, on a majority of several.
//
// Callers in one process queue at a gate, so Redis sees one contender per process. The holder hands its grant straight to the next caller
// at the gate, for a short turn; then the process releases it and goes to the back of a queue of processes in Redis.
package mutex

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/lease"
	"github.com/cachegen/cachegen/runtime/internal/sender"
	"github.com/cachegen/cachegen/runtime/internal/workers"
)

var (
	// ErrTimeout is runtime.ErrLockTimeout.
	ErrTimeout = errors.New("cachegen: timed out waiting for the lock")
	// ErrLost is runtime.ErrLockLost.
	ErrLost = errors.New("cachegen: the lock was lost")
)

// turnLength is how long a process may pass a lock among its own callers.
const turnLength = 10 * time.Millisecond

// Server is one of the servers that hold the locks.
type Server struct {
	Sender  *sender.Sender
	Janitor *lease.Janitor
}

// Config is what a Table works with.
type Config struct {
	Servers []Server
	Space   keys.Space
	TTL     time.Duration
	// Process names this process in queues and in its wake channel.
	Process string
	Workers *workers.Group
}

// Table is the locks that a process holds or waits for.
type Table struct {
	Config
	mu    sync.Mutex
	gates map[string]*gate
}

// NewTable returns an empty table.
func NewTable(config Config) *Table { return &Table{Config: config, gates: make(map[string]*gate)} }

// gate is the queue for one lock in this process.
type gate struct {
	key   string
	users int // guarded by Table.mu
	woken chan struct{}

	// turn is full while a caller holds the lock or contends for it. Go serves a channel's senders in order. The fields below belong to
	// that caller, or to the last one to leave.
	turn    chan struct{}
	grant   *grant
	queued  bool // this process has a place in the queue in Redis
	yielded bool // the last release woke another process
}

// Held is a lock that a caller holds.
type Held struct {
	table *Table
	gate  *gate
	grant *grant
}

// Acquire waits for the lock at key. If the lock is lost before it is released, lost is called on another goroutine.
func (t *Table) Acquire(ctx context.Context, key string, wait time.Duration, lost func()) (Held, error) {
	if err := ctx.Err(); err != nil {
		return Held{}, err
	}
	timeout := time.NewTimer(wait)
	defer timeout.Stop()

	g := t.enter(key)
	select {
	case g.turn <- struct{}{}:
	case <-timeout.C:
		t.leave(g)
		return Held{}, ErrTimeout
	case <-ctx.Done():
		t.leave(g)
		return Held{}, ctx.Err()
	}

	for g.grant == nil || !g.grant.assign(lost) {
		t.release(g)
		if err := t.contend(ctx, g, timeout.C); err != nil {
			<-g.turn
			t.leave(g)
			return Held{}, err
		}
	}
	return Held{t, g, g.grant}, nil
}

// Lost reports whether someone else may have had the lock meanwhile.
func (h Held) Lost() bool { return !h.grant.valid() }

// Release gives the lock to the next caller in this process, or back to Redis. It reports whether Redis then turned out to have lost it.
func (h Held) Release() (lost bool) {
	t, g := h.table, h.gate
	t.mu.Lock()
	othersWait := g.users > 1
	t.mu.Unlock()
	if !g.grant.assign(nil) || !othersWait || time.Since(g.grant.obtained) > turnLength {
		lost = t.release(g)
	}
	<-g.turn
	t.leave(g)
	return lost
}

// Wake tells the contender for key, if there is one, to try again.
func (t *Table) Wake(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if g := t.gates[key]; g != nil {
		select {
		case g.woken <- struct{}{}:
		default:
		}
	}
}

func (t *Table) enter(key string) *gate {
	t.mu.Lock()
	defer t.mu.Unlock()
	g := t.gates[key]
	if g == nil {
		g = &gate{key: key, turn: make(chan struct{}, 1), woken: make(chan struct{}, 1)}
		t.gates[key] = g
	}
	g.users++
	return g
}

// leave cleans up after callers who gave up: one may have been handed the grant, or have held the process's place in the queue.
func (t *Table) leave(g *gate) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if g.users--; g.users > 0 {
		return
	}
	delete(t.gates, g.key)
	if g.grant == nil && !g.queued {
		return
	}
	giveUp := func() {
		if t.release(g); g.queued {
			t.pass(g.key, make([]*lease.Lease, len(t.Servers)), true)
		}
	}
	if !t.Workers.Go(giveUp) {
		go giveUp()
	}
}

// release gives back the gate's grant, if it has one.
func (t *Table) release(g *gate) (lost bool) {
	if g.grant == nil {
		return false
	}
	var held int
	g.yielded, held = t.pass(g.key, g.grant.end(), true)
	g.grant, g.queued = nil, false
	return held < t.quorum()
}
