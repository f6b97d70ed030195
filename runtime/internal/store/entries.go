package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/pipeline"
)

var (
	discardScript = script("discard")
	watchScript   = script("watch")
	wakeScript    = script("wake")
	storeScript   = script("wake", "store")
)

// Get reads keys for a call that began at the given time.
func (r *Redis) Get(ctx context.Context, reads []Read, began time.Duration) {
	r.Pipeline.Get(ctx, reads, began)
}

// Claim is a key to lock.
type Claim struct {
	Key string
	// Unusable is the value that a reader saw at Key, if any. It is removed first, if still there.
	Unusable string
}

// Lock tries for each claim's key, and in the same round trip reads the wanted versions.
func (r *Redis) Lock(claims []Claim, wanted Wanted) ([]Attempt, Versions) {
	var calls []*pipeline.Call
	keys := make([]string, len(claims))
	for i, claim := range claims {
		keys[i] = claim.Key
		if seen := claim.Unusable; seen != "" {
			calls = append(calls, discardScript.CallInOrder(keys[i:i+1], seen[:min(len(seen), 32)], len(seen)))
		}
	}
	reads := r.versionReads(wanted, (*pipeline.Script).Call)
	attempts := r.Locker.obtain(keys, plan{send: (*pipeline.Pipeline).Try, before: reads.appendCalls(calls)})
	for i, attempt := range attempts {
		if errors.Is(attempt.Err, pipeline.ErrDisconnected) {
			// The key may hold this very lock, which is being removed. So it counts as taken, and is tried again.
			attempts[i].Err = nil
		}
	}
	return attempts, reads.versions()
}

// Renew extends the locks, and reports whether any may still be held.
func (r *Redis) Renew(locks []Lock) (held bool) {
	return slices.ContainsFunc(r.Locker.Refresh(locks...), func(err error) bool { return !errors.Is(err, ErrNotHeld) })
}

// Watch asks for a wake-up when the lock at LockKey, which guards the entry at Key, is released.
type Watch struct {
	Key, LockKey string

	// Holder is the lock that is there, or "" if it has gone already.
	Holder string
	Err    error
}

// Watch fills in each watch's Holder or Err.
func (r *Redis) Watch(ctx context.Context, watches []Watch) {
	calls := make([]*pipeline.Call, len(watches))
	for i, w := range watches {
		keys := []string{w.LockKey, r.Space.Waiters(w.Key)}
		calls[i] = watchScript.Call(keys, Marker, r.Process, w.LockKey == w.Key)
	}
	r.Pipeline.Run(ctx, calls...)
	for i, call := range calls {
		watches[i].Holder, watches[i].Err = call.Text(), call.Err()
	}
}

// Fill is the end of one key's load.
type Fill struct {
	Key  string
	Lock Lock
	// Fence is what Key must still start with for Entry to replace it. Without one, the lock is
	// only released.
	Fence string
	// Entry is nil to leave the key empty. TTL is zero for none.
	Entry []byte
	TTL   time.Duration

	Stored, Refused bool
}

// Fill stores the entries whose fences still stand, releases the locks, and wakes the processes
// that wait for them. It sets each fill's Stored or Refused, unless Redis did not answer.
func (r *Redis) Fill(fills []Fill) {
	var stores, wakes []*pipeline.Call
	var locks []Lock
	for _, f := range fills {
		if f.Fence != "" {
			stores = append(stores, r.storeCall(f.Key, f.Fence, f.Entry, f.TTL))
		} else {
			wakes = append(wakes, wakeScript.Call([]string{f.Key, r.Space.Waiters(f.Key)}, r.Space.WakeChannel()))
		}
		if !f.replacesLock() {
			locks = append(locks, f.Lock)
		}
	}
	r.Locker.release(locks, plan{send: (*pipeline.Pipeline).Try, before: stores, after: wakes})

	var left []Lock
	for i := range fills {
		f := &fills[i]
		if f.Fence == "" {
			continue
		}
		store := stores[0]
		stores = stores[1:]
		f.Stored = store.OK()
		f.Refused = !store.OK() && store.Err() == nil
		if store.Err() != nil && f.replacesLock() {
			left = append(left, f.Lock)
		}
	}
	if left != nil {
		r.Locker.Release(left, nil, nil)
	}
}

func (f *Fill) replacesLock() bool { return f.Fence != "" && f.Lock.Key() == f.Key }

func (r *Redis) storeCall(key, fence string, entry []byte, ttl time.Duration) *pipeline.Call {
	var millis int64
	if ttl > 0 {
		millis = pipeline.Millis(ttl)
	}
	return storeScript.Call([]string{key, r.Space.Waiters(key)}, r.Space.WakeChannel(), fence, entry, millis)
}
