package audit

import (
	"context"
	"slices"

	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/guard"
)

// Entry is what the cache would store for a call.
type Entry struct {
	Key string
	// Versions are the keys, besides its own, whose eviction drops the entry.
	Versions []string
	Kind     entry.Kind
	Payload  string
	// Results is a call that holds the decoded results, or nil for an id that a batch left out.
	Results cached.Call
	// Err is the origin's error, which may be a not-found.
	Err error
	// Failed is set if it is not. The entry then has only its Key.
	Failed bool
	// Stored is unset if the method's options keep this answer out of the cache.
	Stored bool
	// Lacked has the context values that the origin asked for in vain.
	Lacked string
	// Filter is the key of the method's Bloom filter, or "".
	Filter string
}

// requestOf returns a request with the call as its one item, or nil if the call would skip the cache.
func requestOf(ctx context.Context, l *cached.Lookup) *cached.Request {
	q, _ := l.Read.NewRequest(ctx, l.Binding)
	if q == nil || q.InTx || engine.Bypassed(ctx) || !cached.Allowed(ctx, l.Call) || cached.HoldsTx(l.Call) {
		return nil
	}
	q.Loader, q.Batch = l.Loader, l.Loader != nil
	if key, ok := q.KeyOf(ctx, l.Call); !ok || !q.Add(ctx, string(key), l.Call) {
		return nil
	}
	return q
}

// keyOf returns the call's key, or "" if it would skip the cache.
func keyOf(ctx context.Context, l *cached.Lookup) string {
	if q := requestOf(ctx, l); q != nil {
		return q.Items[0].Key
	}
	return ""
}

// entryOf loads the call from the origin, and stores nothing. It returns nil if the call would skip
// the cache, or its answer could never be shared.
func entryOf(ctx context.Context, l *cached.Lookup, g *guard.Guard) *Entry {
	q := requestOf(ctx, l)
	if q == nil {
		return nil
	}
	item, watch := &q.Items[0], guard.NewWatch(ctx)
	filledArguments, err := q.Load(engine.InLoad(watch), []*engine.Item{item})
	finding := g.Judge(watch, q.Vouch)
	if filledArguments || finding.Leak != "" {
		return nil
	}
	if err != nil {
		return &Entry{Key: item.Key, Err: err, Failed: true, Lacked: finding.Lacked}
	}
	encoded, ok := q.Encode(ctx, 0)
	if !ok {
		return nil
	}
	e := &Entry{
		Key: item.Key, Versions: slices.Concat(item.Tags, encoded.ResultTags),
		Kind: encoded.Kind, Payload: encoded.Payload, Err: q.Answers[0].Err, Lacked: finding.Lacked,
		Stored: q.WorthStoring(&encoded),
	}
	if encoded.Kind != entry.Value || encoded.Empty {
		e.Versions = append(e.Versions, q.Epochs(false)...)
	}
	if decoded := q.Decoded(0, e.Kind, e.Payload); decoded != nil && !decoded.Omitted {
		e.Results = decoded.Call
	}
	if l.Read.Bloom != nil {
		e.Filter = q.Cache.Space.Bloom(l.Read.Key, q.Scope)
	}
	return e
}
