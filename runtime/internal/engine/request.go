package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"
	"unsafe"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/local"
	"github.com/cachegen/cachegen/runtime/internal/sender"
	"github.com/cachegen/cachegen/runtime/observe"
)

// Source is the typed side of a request: it has the arguments, and keeps the caller's answers. Items are known by their index.
type Source interface {
	// Accept decodes a payload as an item's answer, or reports false.
	Accept(item int, kind entry.Kind, payload string) bool
	// Load asks the origin for the items' answers. A not-found is an answer, not an error.
	Load(ctx context.Context, items []int) error
	// Encode describes an item's loaded answer, or reports false if it cannot be kept exactly.
	Encode(ctx context.Context, item int) (Answer, bool)
	// Snapshot copies an item's answer for the local tier.
	Snapshot(item int) any
	// Fork returns a source of these items, numbered from zero, with answers of its own. With detach, it also has its own arguments and
	// may outlive the call.
	Fork(items []int, detach bool) Source
	// Equal reports whether two payloads decode to equal answers.
	Equal(kind entry.Kind, a, b string) bool
	// Lister returns a function that lists every existing entry's key for the Bloom filter, and may outlive the call.
	Lister() Lister
}

// Lister calls add with keys that add must not keep.
type Lister func(ctx context.Context, add func(key []byte)) error

// Answer is an encoded answer.
type Answer struct {
	Kind       entry.Kind
	Payload    string
	ResultTags []string
}

// ErrIrregular is for a Source's Load to say that the origin answered in a way that cannot be split into entries.
var ErrIrregular = errors.New("cachegen: the answer cannot be split into entries")

// Mode is how a request runs.
type Mode struct {
	// Batch trusts Absent entries.
	Batch bool
	// Foreground makes the request reload a stale entry itself, because its Source cannot detach.
	Foreground bool
	// Durable makes the request wait for its store.
	Durable bool
}

// Request is one call of a get or batch method. It is reused from call to call, so nothing that outlives the call may refer to it.
type Request struct {
	Mode

	cache    *Cache
	method   *method
	counters *counters
	source   Source
	scope    keys.Scope
	items    []item

	began    uint64        // on the cache's clock
	started  time.Duration // on the local tier's clock
	tier     *local.Tier
	audited  bool
	deadline time.Time // of the waiting; zero until there is some

	// stripe stays with the request, which its pool keeps on one core.
	stripe uint32

	// Memory that one call leaves to the next.
	sightings    []sighting
	versionIndex map[string]int
	pending      []int
	reads        []sender.Read
}

// item is one entry that a request wants.
type item struct {
	key  string
	tags []string // keys of the versions that the arguments give

	// What the last lookup found at the key, if that was not a usable entry.
	found string
	// fence is set if found may still stand in for a failed load, and so is replaced rather than deleted.
	fence string
	// oldTags are the result tags of the last entry seen, which the next load will probably have too.
	oldTags []entry.Tag

	missed bool
	// forgivable is set once a lookup has found an entry that staleiferror= covers.
	forgivable bool
	// refused is set if the Bloom filter answered.
	refused bool
	// offline is set once Redis has failed for this item, so that a call waits out one timeout at most.
	offline bool

	flight *flight
	holder string // the last lock of another process that this item waited for
	waits  int    // loads waited for
	turns  int    // rounds in which the key changed hands under it
}

// Begin resets the request for a call, and reports whether that call may use the cache. A batch that shares a getter's entries counts
// under its own name.
func (r *Request) Begin(ctx context.Context, e Engine, m *Method, name string, source Source, scope keys.Scope) bool {
	c := e.(*Cache)
	r.cache, r.method, r.source, r.scope = c, c.methods.bind(m), source, scope
	r.counters = r.method.counters
	if name != m.Name {
		r.counters = c.methods.countersOf(name)
	}
	if bypassed(ctx) || c.closed.Load() {
		return false
	}
	if m.Local > 0 {
		r.tier = c.localTier()
		r.tier.AwaitStart(ctx)
		r.started = local.Now()
	}
	r.audited = c.config.AuditShare > 0 && rand.Float64() < c.config.AuditShare
	r.began = c.clock.Load()
	return true
}

// End drops what the request refers to.
func (r *Request) End() {
	// Field by field, since clearing pointers is slow while the collector runs, and a local hit has set few.
	clear(r.items)
	r.items, r.pending = r.items[:0], r.pending[:0]
	r.cache, r.tier = nil, nil
	if !r.deadline.IsZero() {
		r.deadline = time.Time{}
	}
}

// Count counts occurrences for the request's method.
func (r *Request) Count(ctx context.Context, kind observe.Kind, n int) {
	r.cache.countIn(ctx, r.stripe, r.counters, kind, n, 0)
}

// Local returns what a Source's Snapshot gave for key, or nil.
func (r *Request) Local(key []byte) any {
	if r.tier == nil || r.audited {
		return nil
	}
	return r.tier.Get(unsafe.String(unsafe.SliceData(key), len(key)), r.started)
}

// Add adds an item, whose index is the number of items before it. The request keeps tags until it ends.
func (r *Request) Add(key string, tags []string) {
	r.pending = append(r.pending, len(r.items))
	r.items = append(r.items, item{key: key, tags: tags})
}

// Refused reports whether the Bloom filter says that the item does not exist. Such an item has no answer.
func (r *Request) Refused(item int) bool { return r.items[item].refused }

// Run gives every item an answer, or returns the origin's error or the context's.
func (r *Request) Run(ctx context.Context, mode Mode) error {
	r.Mode = mode
	pending := r.pending
	guess := len(pending) == 1 && r.method.mostlyMissing() && r.method.Bloom == nil
	for first := true; ; first, guess = false, false {
		if !guess {
			pending = r.lookUp(ctx, pending, false)
		}
		if first && r.method.Bloom != nil {
			pending = r.screen(ctx, pending)
		}
		if len(pending) == 0 {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return r.forgive(ctx, pending, err)
		}
		// Whatever this request has locked is loaded and stored before it waits for the rest, or two batches could deadlock.
		waiting, err := r.lead(ctx, pending, guess)
		if err != nil {
			return err
		}
		pending = r.follow(ctx, waiting)
	}
}

func (r *Request) miss(ctx context.Context, it *item) {
	if !it.missed {
		it.missed = true
		r.Count(ctx, observe.Miss, 1)
	}
}

// goOffline gives up on Redis for an item, unless it was only the caller's context that failed.
func (r *Request) goOffline(ctx context.Context, it *item) {
	r.miss(ctx, it)
	r.method.endStreak() // a lock is refused for lack of memory where a GET is not
	if !it.offline && ctx.Err() == nil {
		it.offline = true
		r.Count(ctx, observe.Fallback, 1)
	}
}

func (r *Request) accept(i int, kind entry.Kind, payload string) bool {
	return (kind != entry.Absent || r.Batch) && r.source.Accept(i, kind, payload)
}

// fork returns a request for some of the items. See [Source.Fork].
func (r *Request) fork(items []int, detach bool) *Request {
	fork := &Request{
		Mode:  Mode{Batch: r.Batch, Durable: true},
		cache: r.cache, method: r.method, counters: r.counters, source: r.source.Fork(items, detach), scope: r.scope,
	}
	for n, i := range items {
		it := &r.items[i]
		fork.pending = append(fork.pending, n)
		fork.items = append(fork.items, item{
			key: it.key, tags: slices.Clone(it.tags), found: it.found, fence: it.fence, oldTags: it.oldTags, missed: true,
		})
	}
	return fork
}
