package cached

import (
	"context"
	"slices"
	"sync"

	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/observe"
)

// Request is an engine.Request and its source. Packages batches, bloom and runtimetest build on it too.
// Requests are pooled, so that a hit allocates little more than its result.
type Request struct {
	engine.Request
	Calls
	// InTx is set if the call is known to run in a transaction, or on a wrapper that is bound to a Bypass.
	InTx    bool
	tagKeys []string
}

var requests = sync.Pool{New: func() any { return new(Request) }}

// NewRequest returns nil if the wrapper has no cache. An error is that of scope=.
func (r *Read) NewRequest(ctx context.Context, b *Binding) (*Request, error) {
	if b.cache == nil {
		return nil, nil
	}
	scope, err := resolve(ctx, r.Scope)
	if err != nil {
		return nil, err
	}
	q := requests.Get().(*Request)
	q.Reset(b.cache, &r.Method, scope, &q.Calls)
	q.read, q.Next, q.space, q.scope = r, b.next, b.cache.Space, scope
	q.InTx = b.bound != nil || b.holdsTx
	return q, nil
}

// A request that grew past these is left to the garbage collector.
const (
	maxPooledItems = 1024
	maxPooledBytes = 256 << 10
)

// Recycle ends the use of the request.
func (q *Request) Recycle() {
	if max(cap(q.Answers), cap(q.tagKeys)) > maxPooledItems ||
		cap(q.encoder.Bytes())+cap(q.scratch.args.Bytes()) > maxPooledBytes {
		return
	}
	q.End()
	clear(q.Answers)
	clear(q.tagKeys)
	q.Next, q.Loader, q.Answers, q.tagKeys = nil, nil, q.Answers[:0], q.tagKeys[:0]
	requests.Put(q)
}

// Begin returns why the call must skip the cache, if it must. For a batch, it leaves out if=.
func (q *Request) Begin(ctx context.Context, name string, call Call) observe.Reason {
	reason := q.Request.Begin(ctx, name)
	if q.InTx || HoldsTx(call) {
		return observe.Bypassed
	}
	if reason == observe.NoReason && !q.Batch && !Allowed(ctx, call) {
		return observe.Condition
	}
	return reason
}

// HoldsTx reports whether one of the call's arguments is a transaction.
func HoldsTx(call Call) bool {
	h, ok := call.(handled)
	return ok && slices.ContainsFunc(h.Handles(), guard.HoldsTx)
}

// Allowed evaluates if=.
func Allowed(ctx context.Context, call Call) bool {
	c, ok := call.(conditional)
	return !ok || c.If(ctx)
}

// Add makes an item, or reports false if one of its tags cannot be built: nothing could evict it.
func (q *Request) Add(ctx context.Context, key string, call Call) bool {
	first := len(q.tagKeys)
	if q.read.Grouped {
		q.tagKeys = append(q.tagKeys, q.space.Group(q.read.Key, q.scope))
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
	q.Request.Add(key, slices.Clip(q.tagKeys[first:]))
	q.Answers = append(q.Answers, Answer{Call: call})
	return true
}

// KeptLocally gives the call the local tier's answer for key, if there is one.
func (q *Request) KeptLocally(ctx context.Context, key []byte, call Call) (a Answer, found bool) {
	kept, found := q.Local(ctx, key)
	a = Answer{Call: call, Kind: kept.Kind}
	if !found || !q.decode(&a, kept.Payload) {
		return a, false
	}
	q.Count(ctx, observe.LocalHit, 1)
	if kept.Kind != entry.Value {
		q.Count(ctx, observe.NullHit, 1)
	}
	return a, true
}
