package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/observe"
)

// Source is the typed side of a request: it has the arguments, and keeps the caller's answers.
// Items are known to it by their index.
type Source interface {
	// Decode makes a payload an item's answer, or reports false.
	Decode(item int, kind entry.Kind, payload string) bool
	// Load asks the origin for the items' answers. A not-found is an answer, not an error. It reports
	// whether the origin changed an argument.
	Load(ctx context.Context, items []*Item) (filledArguments bool, err error)
	// Encode describes an item's loaded answer, or reports false if it cannot be kept exactly.
	Encode(ctx context.Context, item int) (Answer, bool)
	// Vouch is a [guard.Vouch].
	Vouch(ctx context.Context) (all bool)
	// Detach returns a source of these items, numbered from zero, that may outlive the call.
	Detach(items []*Item) Source
	// Equal reports whether two payloads of an item decode to equal answers.
	Equal(item int, kind entry.Kind, a, b string) bool
}

// Answer is an encoded answer.
type Answer struct {
	Kind       entry.Kind
	Payload    string
	ResultTags []string
	// Empty is set for a value that has no row, such as an empty list.
	Empty bool
	// Until and Unless are the values of those options.
	Until  time.Time
	Unless bool
}

// ErrIrregular is for a Source's Load to say that the origin answered in a way that cannot be split
// into entries.
var ErrIrregular = errors.New("cachegen: the answer cannot be split into entries")

// Request is one call of a get or batch method. It is reused from call to call, so nothing that
// outlives the call may refer to it.
type Request struct {
	Cache  *Cache
	Source Source
	Scope  keys.Scope
	// Batch makes the request trust the entries that say that a batch left an id out.
	Batch bool
	// Foreground makes it reload a stale entry itself, because its Source cannot be detached.
	Foreground bool
	// Began is when the call began, on package clock.
	Began time.Duration
	Items []Item

	method   *method
	counters *counters
	order    uint64 // when the call began, in the cache's order

	shadow, audited, keeps, filtered bool
	waits                            observe.Event

	// Memory that one call leaves to the next.
	pointers []*Item
	reads    versionedReads
}

// Item is one entry that a request wants.
type Item struct {
	Index int
	Key   string
	Tags  []string // keys of the versions that the arguments give
	// Refused is set if the Bloom filter has answered.
	Refused bool

	// What the last lookup found: the state, the value at the key, and that decoded.
	state state
	found string
	entry entry.Entry
	// likelyTags are the result tags of the last entry seen, which the next will probably have too.
	likelyTags []string

	missed bool
	// mayServeStale is set once a lookup has found an entry that staleiferror= covers.
	mayServeStale bool
	waiting
}

// Reset makes the request one for a method, whose answers go to source.
func (r *Request) Reset(c *Cache, m *Method, scope keys.Scope, source Source) {
	r.Cache, r.Scope, r.Source, r.Batch, r.Foreground = c, scope, source, false, false
	r.method = c.methodOf(m)
	r.counters = r.method.counters
}

// Begin starts the call. It returns why that must skip the cache, if it must. A batch that shares a
// getter's entries has a name of its own.
func (r *Request) Begin(ctx context.Context, name string) observe.Reason {
	c, m := r.Cache, r.method
	if name != m.Name {
		r.counters = c.countersOf(name)
	}
	if bypassed(ctx) || c.Closed() {
		return observe.Bypassed
	}

	r.Began = clock.Now()
	c.Fleet.Await(ctx, r.Began)
	view := c.Fleet.View()
	mode := view.Mode(name)
	if name != m.Name {
		mode = fleet.BatchMode(mode, view.Mode(m.Name))
	}
	switch {
	case mode == fleet.Off:
		return observe.SwitchedOff
	case view.Disputed[m.Key]:
		return observe.BuildsDisagree
	case m.fillsArguments.Load():
		return observe.FillsArguments
	case m.guard.Skips(ctx, r.Began):
		return observe.DependsOnContext
	}

	r.shadow, r.filtered = mode == fleet.Shadow, false
	r.audited = c.Config.AuditShare > 0 && rand.Float64() < c.Config.AuditShare
	r.keeps = m.copies != nil && !r.shadow && m.copies.Ready(ctx)
	r.order = c.order.Load()
	return observe.NoReason
}

// Method returns the method that is called.
func (r *Request) Method() *Method { return r.method.Method }

// Guard returns what this process has learnt about the context values that the origin asks for.
func (r *Request) Guard() *guard.Guard { return &r.method.guard }

// InShadow reports whether the caller gets the origin's answer whatever the cache holds.
func (r *Request) InShadow() bool { return r.shadow }

// Add adds an item, whose index is the number of items before it. The request keeps tags until it ends.
func (r *Request) Add(key string, tags []string) {
	r.Items = append(r.Items, Item{Index: len(r.Items), Key: key, Tags: tags})
}

// End drops what the request refers to.
func (r *Request) End() {
	clear(r.Items)
	r.Items = r.Items[:0]
}

func (r *Request) all() []*Item {
	r.pointers = r.pointers[:0]
	for i := range r.Items {
		r.pointers = append(r.pointers, &r.Items[i])
	}
	return r.pointers
}

// Detach returns a request for some of the items, and a context for it, which share no memory with
// the call and may outlive it.
func (r *Request) Detach(ctx context.Context, items []*Item) (*Request, context.Context) {
	detached := &Request{
		Cache: r.Cache, Source: r.Source.Detach(items), Scope: r.Scope, Batch: r.Batch, Began: r.Began,
		method: r.method, counters: r.counters, order: r.order,
	}
	for i, item := range items {
		detached.Items = append(detached.Items, Item{
			Index: i, Key: item.Key, Tags: slices.Clone(item.Tags),
			state: item.state, found: item.found, entry: item.entry, likelyTags: item.likelyTags, missed: true,
		})
	}
	return detached, r.method.guard.Detach(ctx, r.Source.Vouch)
}

// accepts reports whether the request may have an answer of this kind.
func (r *Request) accepts(kind entry.Kind) bool { return kind != entry.Absent || r.Batch }

// decode gives the item an answer, if the request accepts it.
func (r *Request) decode(item *Item, kind entry.Kind, payload string) bool {
	return r.accepts(kind) && r.Source.Decode(item.Index, kind, payload)
}

// Epochs returns the epochs of the method's result tags: all, or those that an entry without a row
// depends on.
func (r *Request) Epochs(all bool) (epochs []string) {
	for _, tag := range r.method.ResultTags {
		scope := r.Scope
		if tag.Unscoped {
			scope = ""
		}
		if all || !tag.Shown {
			epochs = append(epochs, r.Cache.Space.Epoch(tag.Name, scope))
		}
	}
	return epochs
}
