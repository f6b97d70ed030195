package engine

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// Forever is the lifetime of an entry that does not expire.
const Forever time.Duration = math.MaxInt64

// taggedForever is how long "forever" is for an entry with tags. An entry whose tag is evicted stays
// in Redis until it is read again or expires, and so do its other tags' versions. Without an expiry
// they would pile up.
const taggedForever = 30 * 24 * time.Hour

// Policy is a cached method's options, with the defaults filled in. A duration of zero is off.
type Policy struct {
	Name string
	// Package is the import path, which keeps packages of one name apart. It is empty with name=, so
	// that keys survive a move.
	Package string
	// Fingerprint covers everything that decides what an entry's bytes mean.
	Fingerprint uint64

	TTL, NullTTL, StaleIfError time.Duration
	Jitter                     float64

	// These come from packages refresh, local and bloom, which only their users link.
	Stale Stale
	Local Local
	Bloom Filter

	Secret bool
	// Grouped is set if a write evicts all the method's entries.
	Grouped bool
	// NoError is set if the method cannot return an error, and so must not be cut short by its context.
	NoError bool
	// IgnoreContext is ignore=ctx.
	IgnoreContext bool

	// TagNames are the tags made from arguments.
	TagNames   []string
	ResultTags []ResultTag
	Scope      func(context.Context) (string, error)

	// NotFound is asked at each call, since a package may assign its errors late.
	NotFound   func() []error
	IsNotFound func(error) bool
}

// Method is a cached method. It belongs to no cache.
type Method struct {
	Policy
	Key keys.Method

	// last is the state in the cache that used the method last, which is nearly always the only one.
	last atomic.Pointer[method]
}

// Families returns those whose evictions can reach the method's entries.
func (m *Method) Families() []keys.Family {
	families := []keys.Family{m.Key.Family()}
	for _, name := range m.TagNames {
		families = append(families, keys.TagFamily(name))
	}
	for _, tag := range m.ResultTags {
		families = append(families, keys.TagFamily(tag.Name))
	}
	return families
}

// ResultTag is the name of tags that come from a result.
type ResultTag struct {
	Name string
	// Unscoped is set if the tags cross scopes.
	Unscoped bool
	// Shown is set if evicting such a tag cannot make a missing row appear. Otherwise any eviction of
	// the name drops the entries that have no row to take tags from.
	Shown bool
}

// Stale is the stale= option. Package refresh makes it.
type Stale struct {
	For time.Duration
	// Refresh is given the items that were just served stale.
	Refresh func(ctx context.Context, r *Request, items []*Item)
}

// Filter is the bloom= option. Package bloom implements it.
type Filter interface {
	// Check sets Refused in the items that certainly do not exist.
	Check(ctx context.Context, r *Request, items []*Item)
}

// lifetimes returns how long an entry is fresh, and how long Redis keeps it. The share, from 0 to 1,
// is how much of the jitter to add, so that entries which were stored together expire apart.
func (m *Method) lifetimes(kind entry.Kind, share float64) (fresh, kept time.Duration) {
	ttl, window := m.TTL, max(m.Stale.For, m.StaleIfError)
	if kind != entry.Value {
		ttl, window = m.NullTTL, 0
	}
	jitter := min(share*m.Jitter*float64(ttl), float64(Forever/2))
	fresh = addCapped(ttl, time.Duration(jitter))
	kept = addCapped(fresh, window)
	if tagged := m.Grouped || len(m.TagNames)+len(m.ResultTags) > 0; tagged && kept == Forever {
		kept = addCapped(taggedForever, time.Duration(share*m.Jitter*float64(taggedForever)))
	}
	return fresh, kept
}

func addCapped(a, b time.Duration) time.Duration { return a + min(b, Forever-a) }

// method is what one cache has learnt about a Method.
type method struct {
	*Method
	cache    *Cache
	counters *counters
	guard    guard.Guard
	copies   Copies // or nil
	// slowest is the duration of the longest load.
	slowest atomic.Int64
	// fillsArguments is set once the origin has changed an argument, which a hit would not do.
	fillsArguments atomic.Bool
	// running counts its loads, under the limiter's lock.
	running int
}

func (c *Cache) methodOf(m *Method) *method {
	if last := m.last.Load(); last != nil && last.cache == c {
		return last
	}
	state, ok := c.methods.Load(m)
	if !ok {
		created := &method{Method: m, cache: c, counters: c.countersOf(m.Name)}
		if m.Local != nil {
			created.copies = m.Local.Open(c, m)
		}
		state, _ = c.methods.LoadOrStore(m, created)
		m.last.Store(state.(*method))
	}
	return state.(*method)
}

// loadTime is a generous bound on how long one of the method's loads takes.
func (m *method) loadTime() time.Duration { return max(time.Minute, 2*time.Duration(m.slowest.Load())) }

// versionTTL is how long a tag's version must live to outlast an entry that is loaded now.
func (m *method) versionTTL() time.Duration {
	_, value := m.lifetimes(entry.Value, 1)
	_, null := m.lifetimes(entry.Null, 1)
	return addCapped(max(value, null), m.loadTime())
}
