package engine

import (
	"context"
	"math"
	"math/rand/v2"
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

// Method is a cached method, as its directives describe it.
type Method struct {
	Name        string
	Key         keys.Method
	Fingerprint uint64

	TTL, NullTTL, Stale, StaleIfError time.Duration
	Jitter                            float64

	Tagged     bool
	TagNames   []string
	ResultTags []ResultTag

	// These are nil unless the method has local= or bloom=.
	Local  Local
	Filter Filter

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

// Local is the local= option. Package local implements it.
type Local interface {
	Open(c *Cache, m *Method) Copies
}

// Copies is one method's copies in one process's memory.
type Copies interface {
	// Ready reports whether a call that begins now may keep what it reads.
	Ready(ctx context.Context) bool
	// Get returns the copy for key, or nil. It does not keep key.
	Get(key []byte, now time.Duration) *Copy
	// Put keeps a copy until it expires, or key or one of tags is evicted.
	Put(key string, tags []string, kept Copy)
}

// Copy is an answer in a process's memory. Nobody changes it.
type Copy struct {
	// Answer is what the Source's Snapshot returned.
	Answer any
	Lacked string
	// Order and Began are those of the call that read it. It is fresh for FreshFor from then.
	Order           uint64
	Began, FreshFor time.Duration
	EncodedSize     int
}

// Filter is the bloom= option. Package bloom implements it.
type Filter interface {
	// Check sets Refused in the items that certainly do not exist.
	Check(ctx context.Context, r *Request, items []*Item)
	// Rebuild builds the filter now, on the caller's goroutine.
	Rebuild(ctx context.Context, r *Request) error
}

// lifetimes returns how long an entry is fresh, and how long Redis keeps it. The share, from 0 to 1,
// is how much of the jitter to add, so that entries which were stored together expire apart.
func (m *Method) lifetimes(kind entry.Kind, share float64) (fresh, kept time.Duration) {
	ttl, window := m.TTL, max(m.Stale, m.StaleIfError)
	if kind != entry.Value {
		ttl, window = m.NullTTL, 0
	}
	jitter := min(share*m.Jitter*float64(ttl), float64(Forever/2))
	fresh = addCapped(ttl, time.Duration(jitter))
	kept = addCapped(fresh, window)
	if kept == Forever && m.Tagged {
		kept = addCapped(taggedForever, time.Duration(share*m.Jitter*float64(taggedForever)))
	}
	return fresh, kept
}

func (m *Method) jitteredLifetimes(kind entry.Kind) (fresh, kept time.Duration) {
	return m.lifetimes(kind, rand.Float64())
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
