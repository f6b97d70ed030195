// Package rig is what the tests of the golden packages share.
package rig

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

// Cache returns a cache on a fresh server. Its timeout is long, so that a busy
// machine does not turn a hit into a load.
func Cache(t *testing.T) *runtime.Cache {
	cache := Must(runtime.New(redistest.Client(t), "golden", runtime.WithTimeout(10*time.Second)))
	t.Cleanup(func() { Equal(t, cache.Close(), nil) })
	return cache
}

// Must returns value, or panics with err.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Equal fails the test unless got and want are deeply equal.
func Equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// Calls records the calls that reach an origin.
type Calls struct {
	mu    sync.Mutex
	calls []string
}

// Note records a method's name and arguments, and returns them as text.
func (c *Calls) Note(words ...any) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := strings.TrimSpace(fmt.Sprintln(words...))
	c.calls = append(c.calls, call)
	return call
}

// Expect checks the calls since the last Expect.
func (c *Calls) Expect(t *testing.T, want ...string) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Equal(c.calls, want) {
		t.Errorf("the origin got %q, want %q", c.calls, want)
	}
	c.calls = nil
}

// Forget drops the calls so far.
func (c *Calls) Forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = nil
}
