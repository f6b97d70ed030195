package store

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bsm/redislock"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/pipeline"
)

// Marker starts every lock, and no entry. It never changes, so that builds with different formats
// respect each other's locks.
const Marker = "\x00lock:"

// tokenSize is the length of the marker and 16 random bytes in base64.
const tokenSize = len(Marker) + 22

// IsLock reports whether a key's value is a lock.
func IsLock(value string) bool { return strings.HasPrefix(value, Marker) }

// LockedSince returns when the lock with this value was taken, by its holder's clock, if it says.
func LockedSince(value string) (time.Time, bool) {
	millis, err := strconv.ParseInt(value[min(len(value), tokenSize):], 36, 64)
	return time.UnixMilli(millis), err == nil
}

// Lock is a *redislock.Lock.
type Lock interface {
	Key() string
	Token() string
}

// Attempt is the outcome of trying for a lock. With neither a Lock nor an Err, the key was taken.
type Attempt struct {
	Lock Lock
	Err  error
}

// Locker obtains, renews and releases locks with redislock. The calls for several locks, and any
// others that the caller adds, share one round trip.
type Locker struct {
	store  *Redis
	client *redislock.Client

	mu sync.Mutex
	// orphans is not empty while one goroutine is removing them.
	orphans []orphan
}

// orphan is a lock that may be in Redis although nobody holds it.
type orphan struct {
	key, token string
	since      time.Duration
}

func newLocker(r *Redis) *Locker { return &Locker{store: r, client: redislock.New(scripter{})} }

// Obtain tries for each key, which must be empty. The calls in before run first.
func (l *Locker) Obtain(keys []string, before ...*pipeline.Call) []Attempt {
	return l.obtain(keys, plan{send: (*pipeline.Pipeline).Run, before: before})
}

func (l *Locker) obtain(keys []string, p plan) []Attempt {
	attempts := make([]Attempt, len(keys))
	taken := strconv.FormatInt(time.Now().UnixMilli(), 36)
	l.together(len(keys), p, func(ctx context.Context, i int) {
		// A token is used once only, since obtaining with it again would revive a revoked lock.
		token := newToken()
		lock, err := l.client.Obtain(ctx, keys[i], l.store.LockTTL, &redislock.Options{Token: token, Metadata: taken})
		switch {
		case err == nil:
			attempts[i].Lock = lock
		case errors.Is(err, redislock.ErrNotObtained), pipeline.IsReply(err, "WRONGTYPE"):
		default:
			attempts[i].Err = err
			if !errors.Is(err, pipeline.ErrDown) {
				l.removeIfUnanswered(keys[i], token, err)
			}
		}
	})
	return attempts
}

func newToken() string {
	var random [16]byte
	binary.LittleEndian.PutUint64(random[:], rand.Uint64())
	binary.LittleEndian.PutUint64(random[8:], rand.Uint64())
	return string(base64.RawURLEncoding.AppendEncode(append(make([]byte, 0, tokenSize), Marker...), random[:]))
}

// ErrNotHeld means that Redis no longer has a lock: it has expired, or its key was deleted.
var ErrNotHeld = redislock.ErrLockNotHeld

// Refresh extends each lock. Its error is nil, ErrNotHeld, or the failure to find out.
func (l *Locker) Refresh(locks ...Lock) []error {
	errs := make([]error, len(locks))
	l.together(len(locks), plan{send: (*pipeline.Pipeline).Run}, func(ctx context.Context, i int) {
		errs[i] = locks[i].(*redislock.Lock).Refresh(ctx, l.store.LockTTL, nil)
		if errors.Is(errs[i], redislock.ErrNotObtained) {
			errs[i] = ErrNotHeld
		}
	})
	return errs
}

// Release gives up each lock, with errors as for Refresh. The calls in after run last.
func (l *Locker) Release(locks []Lock, before, after []*pipeline.Call) []error {
	return l.release(locks, plan{send: (*pipeline.Pipeline).Run, before: before, after: after})
}

func (l *Locker) release(locks []Lock, p plan) []error {
	errs := make([]error, len(locks))
	l.together(len(locks), p, func(ctx context.Context, i int) {
		errs[i] = locks[i].(*redislock.Lock).Release(ctx)
		if errs[i] != nil && !errors.Is(errs[i], ErrNotHeld) {
			l.removeIfUnanswered(locks[i].Key(), locks[i].Token(), errs[i])
		}
	})
	return errs
}

// removeIfUnanswered sees to a lock that may be an orphan. Left alone, it would block its key for a
// whole TTL after Redis is back.
func (l *Locker) removeIfUnanswered(key, token string, err error) {
	const retryInterval = 50 * time.Millisecond
	if pipeline.IsReply(err, "") {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.orphans = append(l.orphans, orphan{key, token, clock.Now()})
	if len(l.orphans) == 1 {
		l.store.workers.Go(func() {
			for l.removeOrphans() {
				if !l.store.workers.Sleep(retryInterval) {
					return
				}
			}
		})
	}
}

// removeOrphans makes one attempt at each orphan of the last minute, and reports whether any are left.
func (l *Locker) removeOrphans() (left bool) {
	r := l.store
	l.mu.Lock()
	orphans := l.orphans
	l.mu.Unlock()

	var kept, tried []orphan
	var calls []*pipeline.Call
	for _, o := range orphans {
		switch {
		case clock.Now()-o.since > time.Minute:
		case r.Up(o.key):
			tried, calls = append(tried, o), append(calls, r.storeCall(o.key, o.token, nil, 0))
		default:
			kept = append(kept, o)
		}
	}
	r.Pipeline.Run(r.workers.Context(), calls...)
	for i, call := range calls {
		mayStillArrive := !call.OK() && clock.Now()-tried[i].since < r.Timeout
		if call.Err() != nil || mayStillArrive {
			kept = append(kept, tried[i])
		}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.orphans = append(kept, l.orphans[len(orphans):]...)
	return len(l.orphans) > 0
}

// Exclusively runs work under a lock, or not at all if another process holds it.
func (r *Redis) Exclusively(key string, work func()) {
	lock := r.Locker.Obtain([]string{key})[0].Lock
	if lock == nil {
		return
	}
	defer r.Locker.Release([]Lock{lock}, nil, nil)
	var renewal clock.Renewal
	renewal.Start(r.LockTTL, func() bool { return r.Renew([]Lock{lock}) })
	defer renewal.Stop()
	work()
}
