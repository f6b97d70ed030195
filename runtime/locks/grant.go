package locks

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// grant is a lock that this process holds on a majority of the servers.
type grant struct {
	table    *table
	key      string
	obtained time.Time
	renewal  clock.Renewal

	// talking is held while the locks are being renewed.
	talking sync.Mutex
	locks   []store.Lock // by server; nil where the lock is not held

	mu      sync.Mutex
	expires time.Time // never moves forward again once it has passed
	expiry  *time.Timer
	lost    func() // tells the caller that has the lock now
}

func (t *table) newGrant(key string, locks []store.Lock, began time.Time) *grant {
	g := &grant{table: t, key: key, obtained: time.Now(), locks: locks, expires: began.Add(t.validity())}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.expiry = time.AfterFunc(time.Until(g.expires), g.expire)
	g.renewal.Start(t.cache.Config.LockTTL, g.renew)
	return g
}

// assign says whom to tell of a loss, and reports whether the grant is still valid.
func (g *grant) assign(lost func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lost = lost
	return time.Now().Before(g.expires)
}

func (g *grant) valid() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Now().Before(g.expires)
}

func (g *grant) expire() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.lost != nil && !time.Now().Before(g.expires) {
		g.lost()
	}
}

// extend moves the end of a grant that is still valid, and reports whether it was.
func (g *grant) extend(until time.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !time.Now().Before(g.expires) {
		return false
	}
	g.expires = until
	g.expiry.Reset(time.Until(until))
	return true
}

// renew also takes the lock on servers where it is not held, so that a bare majority outlives the
// loss of one of its servers.
func (g *grant) renew() bool {
	g.talking.Lock()
	defer g.talking.Unlock()
	if !g.valid() {
		return false
	}

	t, began := g.table, time.Now()
	var held, refused atomic.Int32
	t.eachServer(func(i int, server *store.Redis) {
		if g.locks[i] == nil {
			g.locks[i] = server.Locker.Obtain([]string{g.key})[0].Lock
			if g.locks[i] != nil {
				held.Add(1)
			}
			return
		}
		if err := server.Locker.Refresh(g.locks[i])[0]; err == nil {
			held.Add(1)
		} else if errors.Is(err, store.ErrNotHeld) {
			refused.Add(1)
			g.locks[i] = nil
		}
	})
	switch {
	case int(refused.Load()) > len(t.servers)-t.quorum():
		g.extend(began)
		return false
	case int(held.Load()) >= t.quorum():
		return g.extend(began.Add(t.validity()))
	}
	return true // no verdict: the grant runs out unless the next renewal gets one
}

// end stops the renewal and returns the locks to release.
func (g *grant) end() []store.Lock {
	g.renewal.Stop()
	g.talking.Lock()
	defer g.talking.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.expires, g.lost = time.Time{}, nil
	g.expiry.Stop()
	return g.locks
}
