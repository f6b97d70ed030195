package engine

import (
	"context"
	"slices"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/guard"
)

// Local is the local= option. Package local implements it.
type Local interface {
	Open(c *Cache, m *Method) Copies
}

// Copies is one method's copies in one process's memory.
type Copies interface {
	// Ready reports whether a call that begins now may keep what it reads.
	Ready(ctx context.Context) bool
	// Get returns the copy for key, if there is one. It does not keep key.
	Get(key []byte, now time.Duration) (Copy, bool)
	// Put keeps a copy until it expires, or key or one of tags is evicted.
	Put(key string, tags []string, kept Copy)
}

// Copy is an answer in a process's memory. It stays encoded: each hit needs a value of its own anyway,
// and bytes are cheap to read, to weigh and to collect.
type Copy struct {
	Kind            entry.Kind
	Payload, Lacked string
	// Order and Began are those of the call that read it. It is fresh for FreshFor from then.
	Order           uint64
	Began, FreshFor time.Duration
}

// Local returns the local tier's answer for key, if it has one that this call may use.
func (r *Request) Local(ctx context.Context, key []byte) (_ Copy, found bool) {
	if !r.keeps || r.audited {
		return Copy{}, false
	}
	kept, found := r.method.copies.Get(key, r.Began)
	return kept, found && r.accepts(kept.Kind) && r.method.guard.Admits(ctx, kept.Lacked) == guard.Shared
}

// keepLocally copies an item's answer to the local tier, for no longer than its entry is fresh.
func (r *Request) keepLocally(item *Item, e *entry.Entry) {
	if !r.keeps {
		return
	}
	kept := Copy{
		Kind: e.Kind, Payload: e.Payload, Lacked: e.Lacked, Order: r.order, Began: r.Began, FreshFor: Forever,
	}
	for _, end := range []int64{e.FreshUntil, e.Expires} {
		if end != 0 {
			kept.FreshFor = min(kept.FreshFor, time.UnixMilli(end).Sub(r.Cache.now()))
		}
	}
	tags := slices.Clip(item.Tags)
	for _, tag := range e.ResultTags {
		tags = append(tags, tag.Key)
	}
	r.method.copies.Put(item.Key, tags, kept)
}
