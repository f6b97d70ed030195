package sender

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// maxLanes is the most pipelines in flight to one server. With several, a caller does not wait out another's round trip.
	maxLanes = 8
	// maxStuckLanes bounds the goroutines that go-redis keeps past our timeout, since it does not obey contexts by default.
	maxStuckLanes = 32
)

// shard is the queue, the lanes and the breaker of one server, so that a dead server holds up no other.
type shard struct {
	sender *Sender
	addr   string
	breaker

	mu          sync.Mutex
	open        *batch   // the queued batch that callers may still join
	queued      []*batch // oldest first, like flying
	flying      []*batch
	idle        []*lane
	lanes       int // not counting the stuck ones
	stuck       int
	lastCallers int // in the last batch
	direct      direct
	watchdog    *time.Timer
	watching    bool
}

// lane is a goroutine that sends one batch at a time. Callers wait on a channel instead, which is what bounds their wait.
type lane struct {
	ctx    context.Context
	cancel context.CancelFunc
	wake   chan struct{}
}

func (s *Sender) newShard(addr, probeKey string) *shard {
	sh := &shard{sender: s, addr: addr}
	sh.probeKey.Store(&probeKey)
	sh.watchdog = time.AfterFunc(s.Timeout, sh.expire)
	sh.watchdog.Stop()
	context.AfterFunc(s.workers.Context(), sh.dismissIdle)
	return sh
}

// enqueueReads queues those of the reads that are for this shard.
func (sh *shard) enqueueReads(reads []Read, bulky bool) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	b, err := sh.board(bulky, false)
	if b != nil && b.get == nil {
		b.get = append(make([]any, 0, 1+len(reads)+min(len(reads)*sh.lastCallers, ChunkSize)), "mget")
	}
	for i := range reads {
		if read := &reads[i]; read.shard == sh {
			read.shard, read.batch, read.Err = nil, b, err
			if b != nil {
				read.index = len(b.get) - 1
				b.get = append(b.get, read.Key)
			}
		}
	}
}

// enqueueCalls queues those of the calls that are for this shard.
func (sh *shard) enqueueCalls(calls []*Call, bulky, insist bool) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	b, err := sh.board(bulky, insist)
	if b != nil && b.calls == nil {
		b.calls = make([]*Call, 0, len(calls)+sh.lastCallers)
	}
	for _, call := range calls {
		if call.shard == sh {
			if call.shard, call.err = nil, err; b != nil {
				call.batch.Store(b)
				b.calls = append(b.calls, call)
			}
		}
	}
}

// board returns a queued batch that has room, and sees to it that a lane will take it.
func (sh *shard) board(bulky, insist bool) (*batch, error) {
	if !insist && sh.isDown() {
		return nil, ErrDown
	}
	if sh.busy() {
		sh.direct.lonely = min(sh.direct.lonely, 0)
	}
	b := sh.open
	if bulky || b == nil || len(b.get)+len(b.calls) >= ChunkSize {
		b = newBatch()
		if !bulky {
			sh.open = b
		}
		sh.queued = append(sh.queued, b)
		sh.dispatch()
		if !sh.watching {
			sh.watching = true
			sh.watchdog.Reset(sh.sender.Timeout)
		}
	}
	b.callers++
	return b, nil
}

// dispatch wakes or starts a lane. If all are busy, the first to finish looks at the queue.
func (sh *shard) dispatch() {
	if last := len(sh.idle) - 1; last >= 0 {
		sh.idle[last].wake <- struct{}{}
		sh.idle = sh.idle[:last]
		return
	}
	if sh.lanes >= maxLanes || sh.stuck >= maxStuckLanes {
		return
	}
	sh.lanes++
	l := &lane{wake: make(chan struct{}, 1)}
	l.ctx, l.cancel = context.WithCancel(uncached)
	if drive := func() { sh.drive(l) }; !sh.sender.workers.Go(drive) {
		go drive()
	}
}

func (sh *shard) drive(l *lane) {
	defer l.cancel()
	for {
		b := sh.take(l)
		if b == nil {
			return
		}
		err := sh.send(l.ctx, b)
		if !sh.land(b, err) {
			return
		}
	}
}

// take waits for a batch. It returns nil when the lane should end.
func (sh *shard) take(l *lane) *batch {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	for {
		if len(sh.queued) > 0 && (sh.lastCallers > 1 || len(sh.flying) > 0) {
			// Let the callers that are ready to run join the batch: one write then serves them all.
			sh.mu.Unlock()
			runtime.Gosched()
			sh.mu.Lock()
		}
		if len(sh.queued) > 0 {
			break
		}
		if sh.ended() {
			sh.lanes--
			return nil
		}
		sh.idle = append(sh.idle, l)
		sh.mu.Unlock()
		<-l.wake
		sh.mu.Lock()
	}
	b := sh.dequeue()
	b.lane = l
	sh.flying = append(sh.flying, b)
	sh.lastCallers = b.callers
	return b
}

func (sh *shard) dequeue() *batch {
	b := sh.queued[0]
	sh.queued = slices.Delete(sh.queued, 0, 1)
	if b == sh.open {
		sh.open = nil
	}
	return b
}

// land hands a batch's outcome to its callers. It reports false if they have given up on it, and so on its lane.
func (sh *shard) land(b *batch, err error) bool {
	sh.mu.Lock()
	i := slices.Index(sh.flying, b)
	if i < 0 {
		sh.stuck--
		if len(sh.queued) > 0 {
			sh.dispatch()
		}
		sh.mu.Unlock()
		return false
	}
	sh.flying = slices.Delete(sh.flying, i, i+1)
	sh.direct.lastTrip = now() - b.created
	sh.mu.Unlock()
	sh.finish(b, err)
	return true
}

// expire fails the batches that are overdue. One timer for the shard is cheaper than one for each call.
func (sh *shard) expire() {
	var overdue []*batch
	sh.mu.Lock()
	cutoff := now() - sh.sender.Timeout
	for len(sh.queued) > 0 && sh.queued[0].created <= cutoff {
		overdue = append(overdue, sh.dequeue())
	}
	for len(sh.flying) > 0 && sh.flying[0].created <= cutoff {
		b := sh.flying[0]
		sh.flying = slices.Delete(sh.flying, 0, 1)
		overdue = append(overdue, b)
		b.lane.cancel()
		sh.lanes--
		sh.stuck++
		if len(sh.queued) > 0 {
			sh.dispatch()
		}
	}
	unfinished := slices.Concat(sh.flying, sh.queued)
	if sh.watching = len(unfinished) > 0; sh.watching {
		sh.watchdog.Reset(unfinished[0].created - cutoff)
	}
	sh.mu.Unlock()

	for _, b := range overdue {
		sh.finish(b, ErrTimeout)
	}
}

func (sh *shard) finish(b *batch, err error) {
	sh.record(b, err)
	b.err = err
	close(b.done)
}

// ended reports whether the sender is closed or the server has left the cluster.
func (sh *shard) ended() bool { return sh.retired.Load() || sh.sender.workers.Context().Err() != nil }

func (sh *shard) dismissIdle() {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	for len(sh.idle) > 0 {
		sh.dispatch()
	}
}

// uncached keeps reads out of go-redis's client-side cache, which lags behind writes.
var uncached = redis.WithoutCache(context.Background())

var start = time.Now()

// now is a monotonic time that fits in an atomic.
func now() time.Duration { return time.Since(start) }
