// Package runtimetest gives unit tests a cache on an embedded Redis, in which time passes only
// when the test says so.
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
)

var servers sync.Map // *runtime.Cache → *miniredis.Miniredis

// New returns an empty cache, which is closed when the test ends.
func New(t testing.TB, options ...runtime.Option) *runtime.Cache {
	t.Helper()
	cache, stop, err := start(func(message string) { t.Error(message) }, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := stop(); err != nil {
			t.Error(err)
		}
	})
	return cache
}

func start(misuse func(string), options []runtime.Option) (_ *runtime.Cache, stop func() error, _ error) {
	server, err := miniredis.Run()
	if err != nil {
		return nil, nil, err
	}
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	embedded := func(c *engine.Config) error {
		c.Embedded = true
		c.Misuse = misuse
		c.Timeout = 10 * time.Second // a busy test machine is no outage
		return nil
	}
	cache, err := runtime.New(client, "test", append([]runtime.Option{embedded}, options...)...)
	stop = func() error {
		defer server.Close()
		servers.Delete(cache)
		return errors.Join(cache.Close(), client.Close())
	}
	if err != nil {
		return nil, nil, errors.Join(err, stop())
	}
	servers.Store(cache, server)
	return cache, stop, nil
}

// Advance lets d pass for the entries of a cache from [New], and drops its local copies.
// Mind that jitter lengthens lifetimes.
func Advance(cache *runtime.Cache, d time.Duration) {
	server, ok := servers.Load(cache)
	if !ok {
		panic("runtimetest: Advance needs a cache from runtimetest.New")
	}
	server.(*miniredis.Miniredis).FastForward(d)
	opened, _ := (*engine.Handle)(cache).Open()
	opened.Advance(d)
}
