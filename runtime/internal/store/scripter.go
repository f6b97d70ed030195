package store

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/pipeline"
)

// scripter is the Redis client that redislock gets. It sends each script through the pipeline and
// blocks for the reply. The context says which round trip the script belongs to.
type scripter struct {
	redis.Scripter // redislock calls only the two methods below
}

func (scripter) EvalSha(ctx context.Context, hash string, keys []string, args ...any) *redis.Cmd {
	return seatIn(ctx).run(pipeline.Eval("evalsha", hash, keys, args...))
}

func (scripter) Eval(ctx context.Context, source string, keys []string, args ...any) *redis.Cmd {
	return seatIn(ctx).run(pipeline.Eval("eval", source, keys, args...))
}

// plan is how the scripts of some operations are sent, and between which other calls.
type plan struct {
	send          func(*pipeline.Pipeline, context.Context, ...*pipeline.Call)
	before, after []*pipeline.Call
}

// trip is a round trip that leaves once each of its operations has sent a script or has ended.
type trip struct {
	plan
	pipeline        *pipeline.Pipeline
	answered, ended sync.WaitGroup

	mu      sync.Mutex
	missing int
}

// seat is one operation's place in a trip, and its context.
type seat struct {
	context.Context
	trip  *trip
	taken bool
}

type seatKey struct{}

func seatIn(ctx context.Context) *seat { return ctx.Value(seatKey{}).(*seat) }

// Deadline is far off, so that redislock starts no timer. The pipeline bounds the wait.
func (s *seat) Deadline() (time.Time, bool) { return time.Unix(math.MaxUint32, 0), true }

func (s *seat) Value(key any) any {
	if key == (seatKey{}) {
		return s
	}
	return nil
}

// operation is the ith call of redislock in a trip.
type operation func(ctx context.Context, i int)

// together runs count operations so that their scripts share round trips. Each needs a goroutine, so
// only one trip's worth run at once.
func (l *Locker) together(count int, p plan, do operation) {
	first := 0
	for ; count-first > pipeline.ChunkSize; first += pipeline.ChunkSize {
		l.inOneTrip(first, first+pipeline.ChunkSize, plan{send: p.send, before: p.before}, do)
		p.before = nil
	}
	l.inOneTrip(first, count, p, do)
}

func (l *Locker) inOneTrip(first, end int, p plan, do operation) {
	p.before = slices.Clip(p.before)
	if first == end {
		p.send(l.store.Pipeline, context.Background(), append(p.before, p.after...)...)
		return
	}
	t := &trip{plan: p, pipeline: l.store.Pipeline, missing: end - first}
	t.answered.Add(1)
	for i := first + 1; i < end; i++ {
		t.ended.Go(func() { t.operate(do, i) })
	}
	t.operate(do, first)
	t.ended.Wait()
}

func (t *trip) operate(do operation, i int) {
	s := &seat{Context: context.Background(), trip: t}
	defer s.take()
	do(s, i)
}

// run sends a script. It goes at most once: a second obtain could revive a revoked lock, and a
// second release would be refused and look like a loss.
func (s *seat) run(call *pipeline.Call) *redis.Cmd {
	if !s.take(call.AtMostOnce()) {
		s.trip.pipeline.Run(context.Background(), call) // as after NOSCRIPT
	}
	return call.Reply()
}

// take adds the calls to the trip and waits for it, or reports false if the seat is used up.
func (s *seat) take(calls ...*pipeline.Call) bool {
	if s.taken {
		return false
	}
	s.taken = true
	t := s.trip
	t.mu.Lock()
	t.before = append(t.before, calls...)
	t.missing--
	last := t.missing == 0
	t.mu.Unlock()
	if last {
		t.send(t.pipeline, context.Background(), append(t.before, t.after...)...)
		t.answered.Done()
	}
	t.answered.Wait()
	return true
}
