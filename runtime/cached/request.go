package cached

import (
	"context"
	"slices"
	"sync"

	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/observe"
)

// request is an engine.Request and its source. Requests are pooled, so that a hit allocates little
// more than its result.
type request struct {
	engine.Request
	source
	tagKeys []string
}

var requests = sync.Pool{New: func() any { return new(request) }}

func newRequest(r *Read, b *Binding, scope keys.Scope, batch bool) *request {
	q := requests.Get().(*request)
	q.read, q.next, q.space, q.scope = r, b.next, b.cache.Space, scope
	q.Source, q.Cache, q.Scope, q.Batch, q.Foreground = &q.source, b.cache, scope, batch, false
	q.inTx = b.bound != nil || b.holdsTx
	return q
}

// A request that grew past these is left to the garbage collector.
const (
	maxPooledItems = 1024
	maxPooledBytes = 256 << 10
)

func (q *request) recycle() {
	if max(cap(q.answers), cap(q.tagKeys)) > maxPooledItems ||
		cap(q.encoder.Bytes())+cap(q.scratch.args.Bytes()) > maxPooledBytes {
		return
	}
	q.End()
	clear(q.answers)
	clear(q.tagKeys)
	q.next, q.batch, q.answers, q.tagKeys = nil, nil, q.answers[:0], q.tagKeys[:0]
	requests.Put(q)
}

// begin returns why the call must skip the cache, if it must.
func (q *request) begin(ctx context.Context, name string, call Call) observe.Reason {
	reason := q.Begin(ctx, q.Cache, &q.read.method, name)
	if h, ok := call.(handled); q.inTx || ok && slices.ContainsFunc(h.Handles(), guard.HoldsTx) {
		return observe.Bypassed
	}
	if reason == observe.NoReason && !q.Batch && !allowed(ctx, call) {
		return observe.Condition
	}
	return reason
}

func allowed(ctx context.Context, call Call) bool {
	c, ok := call.(conditional)
	return !ok || c.If(ctx)
}

// add makes an item, or reports false if one of its tags cannot be built: nothing could evict it.
func (q *request) add(ctx context.Context, key string, call Call) bool {
	first := len(q.tagKeys)
	if q.read.policy.Grouped {
		q.tagKeys = append(q.tagKeys, q.space.Group(q.read.method.Key, q.scope))
	}
	if t, ok := call.(tagged); ok {
		q.tags.begin(q.space, q.scope, q.tagKeys)
		t.Tags(ctx, &q.tags)
		q.tagKeys, ok = q.tags.end()
		if !ok || len(q.tagKeys)-first > entry.MaxTags {
			return false
		}
	}
	slices.Sort(q.tagKeys[first:]) // versions are matched by position, and each(aMap) has no order
	q.Add(key, slices.Clip(q.tagKeys[first:]))
	q.answers = append(q.answers, answer{call: call})
	return true
}

// keptLocally gives the call its own copy of the local tier's answer for key, and returns that
// answer. It returns nil if there is none, or if the copy fails.
func (q *request) keptLocally(ctx context.Context, key []byte, call Call) *answer {
	kept, _ := q.Local(ctx, key).(*answer)
	if kept == nil || kept.kind == entry.Absent && !q.Batch {
		return nil
	}
	if !codec.Try(func() { call.(copier).CopyResults(kept.call) }) {
		return nil
	}
	q.Count(ctx, observe.LocalHit, 1)
	if kept.kind != entry.Value {
		q.Count(ctx, observe.NullHit, 1)
	}
	return kept
}
