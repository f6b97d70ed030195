package engine

import (
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// Forever is the lifetime of an entry that does not expire.
const Forever time.Duration = math.MaxInt64

// taggedForever is how long "forever" is for an entry with tags. An entry whose tag is evicted stays in Redis until it is read again or
// expires, and so do its other tags' versions; without an expiry they would pile up.
const taggedForever = 30 * 24 * time.Hour

// Method is a cached method, as its directives describe it.
type Method struct {
	Name        string
	Stem        keys.Stem
	Fingerprint uint64
	Secret      bool

	TTL, NullTTL, Stale, StaleIfError, Local time.Duration
	Jitter                                   float64

	Tagged         bool
	ResultTagNames []string
	Bloom          *Bloom

	id int
}

// Bloom is the options of a method's filter.
type Bloom struct {
	Size   int
	FPP    float64
	Period time.Duration
}

var methodCount atomic.Int64

// Register makes a method usable with any cache.
func (m *Method) Register() { m.id = int(methodCount.Add(1)) - 1 }

// lifetimes returns how long an entry is fresh, with the share of the jitter given, and how long Redis keeps it.
func (m *Method) lifetimes(kind entry.Kind, share float64) (fresh, kept time.Duration) {
	ttl, window := m.TTL, max(m.Stale, m.StaleIfError)
	if kind != entry.Value {
		ttl, window = m.NullTTL, 0
	}
	fresh = addCapped(ttl, time.Duration(min(share*m.Jitter*float64(ttl), float64(Forever/2))))
	kept = addCapped(fresh, window)
	if kept == Forever && m.Tagged {
		kept = addCapped(taggedForever, time.Duration(share*m.Jitter*float64(taggedForever)))
	}
	return fresh, kept
}

func (m *Method) randomLifetimes(kind entry.Kind) (fresh, kept time.Duration) {
	return m.lifetimes(kind, rand.Float64())
}

func addCapped(a, b time.Duration) time.Duration { return a + min(b, Forever-a) }

// method is what one cache has learnt about a Method.
type method struct {
	*Method
	counters *counters
	// emptyStreak counts the loads in a row that found their key empty and free.
	emptyStreak atomic.Int32
	// sawBulky is set once one of the method's entries was large.
	sawBulky atomic.Bool
	// slowest is the duration of the longest load.
	slowest atomic.Int64
}

const (
	// From this many misses in a row, a read sends the lock in place of the GET.
	mostlyMissingStreak = 8
	// From this many, the cache is being filled in bulk, and a read does not wait for its store either.
	fillingStreak = 1000
)

func (m *method) filling() bool       { return m.emptyStreak.Load() >= fillingStreak }
func (m *method) mostlyMissing() bool { return m.emptyStreak.Load() >= mostlyMissingStreak }

// endStreak reads first, so that hits on many cores do not write to one cache line.
func (m *method) endStreak() {
	if m.emptyStreak.Load() != 0 {
		m.emptyStreak.Store(0)
	}
}

// registry finds a cache's state for a method without a lock.
type registry struct {
	mu       sync.Mutex
	byID     atomic.Pointer[[]atomic.Pointer[method]]
	counters sync.Map // name → *counters
}

func (r *registry) bind(m *Method) *method {
	if table := r.byID.Load(); table != nil && m.id < len(*table) {
		if bound := (*table)[m.id].Load(); bound != nil {
			return bound
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	table := r.byID.Load()
	if table == nil || m.id >= len(*table) {
		grown := make([]atomic.Pointer[method], 2*methodCount.Load())
		for i := 0; table != nil && i < len(*table); i++ {
			grown[i].Store((*table)[i].Load())
		}
		table = &grown
		r.byID.Store(table)
	}
	(*table)[m.id].CompareAndSwap(nil, &method{Method: m, counters: r.countersOf(m.Name)})
	return (*table)[m.id].Load()
}

func (r *registry) countersOf(name string) *counters {
	found, ok := r.counters.Load(name)
	if !ok {
		found, _ = r.counters.LoadOrStore(name, &counters{name: name})
	}
	return found.(*counters)
}
