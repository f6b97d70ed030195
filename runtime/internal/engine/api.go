// Package engine is the protocol: how entries are read, filled and evicted. It deals in keys and bytes, and leaves types to package cached.
//
// A read starts in request.go, looks in Redis in lookup.go and, on a miss, goes through claim.go, fill.go and store.go. A write is in write.go.
package engine

import (
	"context"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/evictor"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/observe"
)

// Other packages see a Cache and a Request only through the interfaces here. If go-redis's types could be reached from generated code,
// the compiler would instantiate their generics again for each package that has some, which takes about two seconds.

// Handle is the underlying type of runtime.Cache.
type Handle struct{ engine Engine }

// Engine returns the cache.
func (h *Handle) Engine() Engine { return h.engine }

// Engine is a [Cache].
type Engine interface {
	Space() keys.Space
	Write(ctx context.Context, w Write, call func(context.Context) error) error
	Evict(ctx context.Context, name string, targets []evictor.Target) error
	TagTarget(name string, scope keys.Scope, args []byte, announce bool) evictor.Target
	FilterTarget(m *Method, scope keys.Scope, member []byte) evictor.Target
	BuildFilter(ctx context.Context, m *Method, scope keys.Scope, list Lister, force bool) error
	Sweep(ctx context.Context, selections ...keys.Selection) error
	Stats() observe.Stats
	Advance(time.Duration)
	Close() error
}

// Requester is a [Request].
type Requester interface {
	Begin(ctx context.Context, e Engine, m *Method, name string, source Source, scope keys.Scope) bool
	Local(key []byte) any
	Add(key string, tags []string)
	Run(ctx context.Context, mode Mode) error
	Refused(item int) bool
	Count(ctx context.Context, kind observe.Kind, n int)
	End()
}

// NewRequest returns a request that can be used for one call after another. Inlining it would expose the type.
//
//go:noinline
func NewRequest() Requester { return &Request{stripe: lastStripe.Add(1)} }
