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

// trip is a round trip that leaves once each of its operations has sent a script or has ended.
type trip struct {
	pipeline *pipeline.Pipeline
	after    []*pipeline.Call
	answered sync.WaitGroup

	mu      sync.Mutex
	calls   []*pipeline.Call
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

// together runs count operations of redislock so that their scripts share round trips, between the
// calls in before and those in after. Each needs a goroutine, so only one trip's worth run at once.
func (l *Locker) together(count int, before, after []*pipeline.Call, operation func(ctx context.Context, i int)) {
	first := 0
	for ; count-first > pipeline.ChunkSize; first += pipeline.ChunkSize {
		l.inOneTrip(first, first+pipeline.ChunkSize, before, nil, operation)
		before = nil
	}
	l.inOneTrip(first, count, before, after, operation)
}

func (l *Locker) inOneTrip(first, end int, before, after []*pipeline.Call, operation func(context.Context, int)) {
	t := &trip{pipeline: l.store.Pipeline, calls: slices.Clip(before), after: after, missing: end - first}
	if first == end {
		t.pipeline.Run(context.Background(), slices.Concat(before, after)...)
		return
	}
	t.answered.Add(1)
	operate := func(i int) {
		s := &seat{Context: context.Background(), trip: t}
		defer s.take()
		operation(s, i)
	}
	var others sync.WaitGroup
	for i := first + 1; i < end; i++ {
		others.Go(func() { operate(i) })
	}
	operate(first)
	others.Wait()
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
	t.calls = append(t.calls, calls...)
	t.missing--
	last := t.missing == 0
	t.mu.Unlock()
	if last {
		t.pipeline.Run(context.Background(), append(t.calls, t.after...)...)
		t.answered.Done()
	}
	t.answered.Wait()
	return true
}
