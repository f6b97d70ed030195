// Package runtimetest gives unit tests a cache on an embedded Redis, in which time passes only when the test says so.
package runtimetest

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/observe"
)

var servers sync.Map // *runtime.Cache → *miniredis.Miniredis

// New returns an empty cache, which is closed when the test ends.
func New(t testing.TB, options ...runtime.Option) *runtime.Cache {
	t.Helper()
	server := miniredis.RunT(t)
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	embedded := func(c *engine.Config) error {
		c.Embedded = true
		c.Misuse = func(message string) { t.Error(message) }
		c.Timeout = 10 * time.Second // a busy test machine is no outage
		return nil
	}
	cache, err := runtime.New(client, "test", append([]runtime.Option{embedded}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	servers.Store(cache, server)
	t.Cleanup(func() {
		servers.Delete(cache)
		if err := errors.Join(cache.Close(), client.Close()); err != nil {
			t.Error(err)
		}
	})
	return cache
}

// Advance lets d pass for the entries of a cache from [New], and drops its local copies. Mind that jitter lengthens lifetimes.
func Advance(cache *runtime.Cache, d time.Duration) {
	server, ok := servers.Load(cache)
	if !ok {
		panic("runtimetest: Advance needs a cache from runtimetest.New")
	}
	server.(*miniredis.Miniredis).FastForward(d)
	opened, _ := (*engine.Handle)(cache).Open()
	opened.Advance(d)
}

// Audit checks every hit against the origin, and fails the test for an entry that a write should have evicted. The origin is called for
// hits too, so a test that counts those calls cannot use it.
func Audit(t testing.TB) runtime.Option {
	return runtime.WithAudit(1, func(m observe.Mismatch) {
		t.Errorf("cachegen: %s served an entry that differs from its origin's answer; a write does not evict %s", m.Method, m.Key)
	})
}
