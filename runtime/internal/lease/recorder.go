package lease

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/sender"
)

// recorder is redislock's Scripter. It turns the script that redislock runs into a call, so that many locks share a round trip.
type recorder struct {
	redis.Scripter // redislock uses only the two methods below
	call           *sender.Call
}

var (
	scripts  sync.Map // hash → *sender.Script
	recorded = redis.NewCmdResult(nil, nil)
	unknown  = redis.NewCmdResult(nil, redis.ErrNoScript)
)

// EvalSha answers NOSCRIPT the first time, to be told the source.
func (r *recorder) EvalSha(_ context.Context, hash string, keys []string, args ...any) *redis.Cmd {
	script, ok := scripts.Load(hash)
	if !ok {
		return unknown
	}
	r.call = script.(*sender.Script).Call(keys, args...)
	return recorded
}

func (r *recorder) Eval(ctx context.Context, source string, keys []string, args ...any) *redis.Cmd {
	hash := redis.NewScript(source).Hash()
	scripts.Store(hash, sender.NewScript(source))
	return r.EvalSha(ctx, hash, keys, args...)
}

// recording is a context with a deadline that never comes, which spares redislock from starting a timer.
type recording struct{}

func (recording) Deadline() (time.Time, bool) { return time.Unix(math.MaxUint32, 0), true }
func (recording) Done() <-chan struct{}       { return nil }
func (recording) Err() error                  { return nil }
func (recording) Value(any) any               { return nil }
