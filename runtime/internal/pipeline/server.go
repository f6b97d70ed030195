package pipeline

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/clock"
)

const (
	// maxSenders is the most round trips in flight to one server. With several, a caller does not
	// wait out another's.
	maxSenders = 8
	// maxStuckSenders bounds the goroutines that go-redis keeps past our timeout, since by default
	// it does not obey contexts.
	maxStuckSenders = 32
)

// Server is the queue and the breaker of one primary, so that a dead one holds up no other.
type Server struct {
	pipeline *Pipeline
	addr     string
	key      atomic.Pointer[string]
	breaker

	mu          sync.Mutex
	queued      []*batch // oldest first, like inFlight
	inFlight    []*batch
	idle        []*sender
	senders     int // not counting the stuck ones
	stuck       int
	lastCallers int // in the last batch
	watching    bool
	ticks       int64 // of the watchdog
	direct
}

// sender is a goroutine that sends one batch at a time. The batch's callers wait on a channel, which
// is what bounds their wait.
type sender struct {
	cancel context.CancelFunc
	wake   chan struct{}
}

func (p *Pipeline) newServer(addr, key string) *Server {
	s := &Server{pipeline: p, addr: addr}
	s.key.Store(&key)
	context.AfterFunc(p.workers.Context(), s.dismissIdle)
	return s
}

// Key is a key that this server holds and that is never set. It stays the same across a failover.
func (s *Server) Key() string { return *s.key.Load() }

// Addr is the address of a cluster's primary, and otherwise empty.
func (s *Server) Addr() string { return s.addr }

// queueReads queues those of the reads whose tickets are for this server.
func (s *Server) queueReads(reads []Read, tickets []ticket, began time.Duration, mayBeDirect bool) {
	s.mu.Lock()
	var b *batch
	var direct bool
	if s.Trusted(began) && !s.Down() {
		b, direct = s.openBatch(mayBeDirect)
		if b.mget == nil {
			expected := len(reads) + min(len(reads)*s.lastCallers, ChunkSize)
			b.mget = append(make([]any, 0, 1+expected), "mget")
		}
	}
	for i := range reads {
		switch {
		case tickets[i].server != s:
		case b == nil:
			tickets[i], reads[i].Err = ticket{}, ErrDown
		default:
			tickets[i] = ticket{batch: b, index: len(b.mget) - 1}
			b.mget = append(b.mget, reads[i].Key)
		}
	}
	s.mu.Unlock()
	if direct {
		s.sendDirectly(b)
	}
}

// queueCalls queues those of the calls that are for this server.
func (s *Server) queueCalls(calls []*Call, how manner) {
	s.mu.Lock()
	var b *batch
	var direct bool
	if how == insistent || !s.Down() {
		b, direct = s.openBatch(how != queued)
	}
	for _, call := range calls {
		switch {
		case call.server != s:
		case b == nil:
			call.server, call.err = nil, ErrDown
		default:
			call.server, call.batch = nil, b
			b.calls = append(b.calls, call)
			b.size += call.size
		}
	}
	s.mu.Unlock()
	if direct {
		s.sendDirectly(b)
	}
}

// openBatch returns a batch that has room. A sender will take it, unless it is direct.
func (s *Server) openBatch(mayBeDirect bool) (_ *batch, direct bool) {
	if last := len(s.queued) - 1; last >= 0 && s.hasRoom(s.queued[last]) {
		s.queued[last].callers++
		return s.queued[last], false
	}
	b := &batch{created: clock.Now(), callers: 1, done: make(chan struct{})}
	if mayBeDirect && s.maySendDirectly(b) {
		s.sendingDirectly = true
		return b, true
	}
	s.enqueue(b, ticksPerTimeout)
	return b, false
}

// enqueue leaves a batch to the senders, and to the watchdog if it takes more than so many ticks.
func (s *Server) enqueue(b *batch, ticks int64) {
	b.deadline = s.ticks + ticks
	s.queued = append(s.queued, b)
	s.dispatch()
	if !s.watching {
		s.watching = true
		go s.watch()
	}
}

// hasRoom reports whether another caller may join a queued batch. While few are under way, a batch
// closes early, so that Redis works on one while this process prepares the next.
func (s *Server) hasRoom(b *batch) bool {
	const enoughCallers = 16
	underWay := len(s.queued) + len(s.inFlight)
	return !b.full() && (b.callers < enoughCallers || underWay >= maxSenders/2)
}

// dispatch wakes or starts a sender. If all are busy, the first to finish looks at the queue.
func (s *Server) dispatch() {
	if last := len(s.idle) - 1; last >= 0 {
		s.idle[last].wake <- struct{}{}
		s.idle = s.idle[:last]
		return
	}
	if s.senders >= maxSenders || s.stuck >= maxStuckSenders {
		return
	}
	s.senders++
	if !s.pipeline.workers.Go(s.sendBatches) {
		go s.sendBatches()
	}
}

// uncached keeps reads from go-redis's client-side cache, which lags behind writes.
var uncached = redis.WithoutCache(context.Background())

func (s *Server) sendBatches() {
	ctx, cancel := context.WithCancel(uncached)
	defer cancel()
	me := &sender{cancel: cancel, wake: make(chan struct{}, 1)}
	for {
		b := s.take(me)
		if b == nil {
			return
		}
		p, client := s.pipeline, s.pipeline.client
		if p.single != nil && s.Down() {
			// Otherwise each attempt on a silent server would hold a connection for the client's own timeouts.
			client = p.single.WithTimeout(p.config.Timeout)
		}
		err := s.send(ctx, client, b)
		if !s.stillAwaited(b) {
			return
		}
		s.finish(b, err)
	}
}

// take waits for a batch. It returns nil when the sender should end.
func (s *Server) take(me *sender) *batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		if len(s.queued) > 0 && (s.lastCallers > 1 || len(s.inFlight) > 0) {
			// Let the callers that are ready to run join the batch: one write then serves them all.
			s.mu.Unlock()
			runtime.Gosched()
			s.mu.Lock()
		}
		if len(s.queued) > 0 {
			break
		}
		if s.ended() {
			s.senders--
			return nil
		}
		s.idle = append(s.idle, me)
		s.mu.Unlock()
		<-me.wake
		s.mu.Lock()
	}
	b := s.queued[0]
	b.sender = me
	s.queued = slices.Delete(s.queued, 0, 1)
	s.inFlight = append(s.inFlight, b)
	s.lastCallers = b.callers
	return b
}

// stillAwaited takes a batch out of flight. It reports false if the watchdog has already failed
// the batch, and replaced its sender.
func (s *Server) stillAwaited(b *batch) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.inFlight, b); i >= 0 {
		s.inFlight = slices.Delete(s.inFlight, i, i+1)
		s.lastTook = clock.Now() - b.created
		return true
	}
	s.stuck--
	if len(s.queued) > 0 {
		s.dispatch()
	}
	return false
}

func (s *Server) finish(b *batch, err error) {
	s.record(b, err)
	b.err, b.suspect = err, s.distrusted.Load() >= int64(b.created)
	close(b.done)
}

// ended reports whether the pipeline is closed or the server has left the cluster.
func (s *Server) ended() bool { return s.retired.Load() || s.pipeline.workers.Context().Err() != nil }

func (s *Server) dismissIdle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.idle) > 0 {
		s.dispatch()
	}
}
