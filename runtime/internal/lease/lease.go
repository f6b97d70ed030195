// Package lease takes, renews and releases locks with redislock, as calls that a sender can pipeline.
package lease

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/bsm/redislock"
	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/sender"
)

// Marker starts every token, and no entry. It never changes, so that builds with different formats respect each other's locks.
const Marker = "\x00lock:"

// IsToken reports whether a key's value is a lock.
func IsToken(value string) bool { return strings.HasPrefix(value, Marker) }

// Lease is one attempt to hold one key. Its token is never used again, since obtaining twice would revive a lock that was revoked.
type Lease struct {
	// Obtain takes the key if it is empty. It is the caller's to run.
	Obtain *sender.Call

	ttl  time.Duration
	lock *redislock.Lock

	mu       sync.Mutex
	recorder recorder
}

// New prepares a lease.
func New(key string, ttl time.Duration) *Lease {
	l := &Lease{ttl: ttl}
	// The recorder makes this succeed. The real verdict is the reply to the call.
	l.lock, _ = redislock.New(&l.recorder).Obtain(recording{}, key, ttl, &redislock.Options{Token: NewToken()})
	l.Obtain = l.recorder.call.AtMostOnce()
	return l
}

// NewToken returns a marked random value.
func NewToken() string {
	var random [16]byte
	binary.LittleEndian.PutUint64(random[:], rand.Uint64())
	binary.LittleEndian.PutUint64(random[8:], rand.Uint64())
	return string(base64.RawURLEncoding.AppendEncode(append(make([]byte, 0, 32), Marker...), random[:]))
}

// Token is the key's value while the lease holds.
func (l *Lease) Token() string { return l.lock.Token() }

// Renew returns a call that extends the lease, and is OK if it was still held.
func (l *Lease) Renew() *sender.Call {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.lock.Refresh(recording{}, l.ttl, nil)
	return l.recorder.call
}

// Release returns a call that deletes the key if the lease still holds it.
func (l *Lease) Release() *sender.Call {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.lock.Release(recording{})
	return l.recorder.call
}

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
