// Package cachetest gives the tests of this module a cache on a fresh Redis.
package cachetest

import (
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

// New returns an empty cache, which is closed when the test ends.
func New(t *testing.T) *runtime.Cache {
	t.Helper()
	cache, err := runtime.New(redistest.Client(t), "compat", runtime.WithTimeout(10*time.Second))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cache.Close(); err != nil {
			t.Error(err)
		}
	})
	return cache
}
