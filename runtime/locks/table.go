package locks

import (
	"context"
	"sync"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// turnLength is how long a process may pass a lock among its own callers.
const turnLength = 10 * time.Millisecond

// table is the locks that a process holds or waits for, on one Redis or, as Redlock, on a majority of
// several.
//
// Callers in one process queue at a gate, so Redis sees one contender for each process. The holder
// hands its grant straight to the next caller at the gate, for a short turn. Then the process releases
// it, and goes to the back of a queue of processes in Redis.
type table struct {
	cache   *engine.Cache
	servers []*store.Redis

	mu    sync.Mutex
	gates map[string]*gate
}

func newTable(c *engine.Cache) *table {
	t := &table{cache: c, gates: make(map[string]*gate)}
	c.OnWake(t.wake)
	if c.Quorum == nil {
		t.servers = append(t.servers, c.Store.(*store.Redis))
	}
	for _, server := range c.Quorum {
		server.Subscribe("wake-ups", func(_, key string) { t.wake(key) }, c.Space.WakeChannel()+c.Process)
		t.servers = append(t.servers, server.(*store.Redis))
	}
	return t
}

// gate is the queue for one lock in this process.
type gate struct {
	key   string
	users int // guarded by table.mu
	woken chan struct{}

	// turn is full while a caller holds the lock or contends for it. Go serves a channel's senders in
	// order. The fields below belong to that caller, or to the last one to leave.
	turn    chan struct{}
	grant   *grant
	queued  bool // this process has a place in the queue in Redis
	yielded bool // the last release woke another process
}

// held is a lock that a caller holds.
type held struct {
	table *table
	gate  *gate
	grant *grant
}

// acquire waits for the lock at key. If the lock is lost before it is released, lost is called on
// another goroutine.
func (t *table) acquire(ctx context.Context, key string, wait time.Duration, lost func()) (held, error) {
	if err := ctx.Err(); err != nil {
		return held{}, err
	}
	timeout := time.NewTimer(wait)
	defer timeout.Stop()

	g := t.enter(key)
	if err := g.awaitTurn(ctx, timeout.C); err != nil {
		t.leave(g)
		return held{}, err
	}

	for g.grant == nil || !g.grant.assign(lost) {
		t.release(g)
		if err := t.contend(ctx, g, timeout.C); err != nil {
			<-g.turn
			t.leave(g)
			return held{}, err
		}
	}
	return held{t, g, g.grant}, nil
}

func (g *gate) awaitTurn(ctx context.Context, timeout <-chan time.Time) error {
	select { // a turn that is free is taken even if a short wait has passed already
	case g.turn <- struct{}{}:
		return nil
	default:
	}
	select {
	case g.turn <- struct{}{}:
		return nil
	case <-timeout:
		return engine.ErrLockTimeout
	case <-ctx.Done():
		return ctx.Err()
	}
}

// lost reports whether someone else may have had the lock meanwhile.
func (h held) lost() bool { return !h.grant.valid() }

// release gives the lock to the next caller in this process, or back to Redis. It reports whether
// somebody else may have had it meanwhile.
func (h held) release() (lost bool) {
	t, g := h.table, h.gate
	lost = h.lost()
	t.mu.Lock()
	othersWait := g.users > 1
	t.mu.Unlock()
	if !g.grant.assign(nil) || !othersWait || time.Since(g.grant.obtained) > turnLength {
		lost = t.release(g) || lost
	}
	<-g.turn
	t.leave(g)
	return lost
}

// wake tells the contender for key, if there is one, to try again.
func (t *table) wake(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if g := t.gates[key]; g != nil {
		select {
		case g.woken <- struct{}{}:
		default:
		}
	}
}

func (t *table) enter(key string) *gate {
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

// leave cleans up after callers who gave up. One may have been handed the grant, or have held the
// process's place in the queue.
func (t *table) leave(g *gate) {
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
		t.release(g)
		if g.queued {
			t.pass(g.key, make([]store.Lock, len(t.servers)), true)
		}
	}
	if !t.cache.Workers.Go(giveUp) {
		go giveUp()
	}
}

// release gives back the gate's grant, if it has one.
func (t *table) release(g *gate) (lost bool) {
	if g.grant == nil {
		return false
	}
	var kept int
	g.yielded, kept = t.pass(g.key, g.grant.end(), true)
	g.grant, g.queued = nil, false
	return kept < t.quorum()
}
