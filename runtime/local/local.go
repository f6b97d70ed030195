// Package local is the local= option: encoded results in the memory of each process. Generated code
// imports it where a directive needs it; nothing else should.
package local

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// For is the longest that a method's copies are kept.
type For time.Duration

// Open implements engine.Local.
func (lifetime For) Open(c *engine.Cache, m *engine.Method) engine.Copies {
	return &method{cache: c, lifetime: time.Duration(lifetime), families: m.Families()}
}

// method is one method's copies in one cache.
type method struct {
	cache    *engine.Cache
	lifetime time.Duration
	// families are those whose evictions can reach its copies.
	families []keys.Family

	join sync.Once
	tier *tier
	// announced is set once writers know that this process keeps the families.
	announced atomic.Bool
}

// Ready implements engine.Copies. The first call waits for the announcement, so that it is kept too.
func (m *method) Ready(ctx context.Context) bool {
	if m.announced.Load() {
		return true
	}
	first := false
	m.join.Do(func() {
		first = true
		m.tier = engine.Extension(m.cache, newTier)
		m.tier.announce(m)
	})
	if first {
		select {
		case <-m.tier.notices.Started:
			m.cache.Fleet.AwaitBeatAfter(ctx, clock.Now())
		case <-time.After(m.cache.Config.Timeout / 5):
		case <-ctx.Done():
		}
	}
	return m.announced.Load()
}

// Get implements engine.Copies.
func (m *method) Get(key []byte, now time.Duration) (engine.Copy, bool) {
	return m.tier.get(m, key, now)
}

// Put implements engine.Copies.
func (m *method) Put(key string, tags []string, kept engine.Copy) {
	kept.FreshFor = min(kept.FreshFor, m.lifetime)
	m.tier.put(m, key, tags, kept)
}
