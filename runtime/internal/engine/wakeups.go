package engine

import (
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/subscriber"
)

// wakeups receives the keys of locks that this process waits for, when they are released.
type wakeups struct {
	cache *Cache
	alive atomic.Bool
}

func (c *Cache) subscribeToWakeups(client redis.UniversalClient, listener *wakeups) {
	(&subscriber.Subscription{
		Client: client, Channels: []string{c.space.WakeChannel() + c.process, c.space.WakeChannel()}, PingInterval: time.Second,
		Listener: listener, Logger: c.config.Logger, Purpose: "wake-ups",
	}).Start(c.workers)
}

func (w *wakeups) Message(key string) {
	w.cache.flights.wake(key)
	w.cache.locks.Wake(key)
}

func (w *wakeups) Alive(time.Time) { w.alive.Store(true) }
func (w *wakeups) Lost()           { w.alive.Store(false) }

// pollAfter is how long to park a flight. Polling is the net beneath wake-ups, which are not sent when a lock expires or is evicted.
func (w *wakeups) pollAfter(waited time.Duration) time.Duration {
	shortest := 5 * time.Millisecond
	if w.alive.Load() {
		shortest = 50 * time.Millisecond
	}
	return min(max(waited/2, shortest), 250*time.Millisecond)
}
