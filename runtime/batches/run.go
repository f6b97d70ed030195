package batches

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/observe"
)

// errAskOrigin says that the whole call must be put to the origin instead.
var errAskOrigin = errors.New("cachegen: the batch skips the cache")

// run is a batch on its way through the cache.
type run[C, K, R any] struct {
	Batch[C, K, R]
	ids []K
	// fetch calls the origin, reports each row with its id, and returns the origin's result.
	fetch func(ctx context.Context, like *C, ids []K, found func(K, R)) (whole any, err error)
	// In shadow mode the origin gets the caller's own ids, and the caller its own result and error.
	shadow   bool
	whole    any
	wholeErr error
}

// serve emits the rows that the origin has listed, or else returns the origin's whole result.
func (b *run[C, K, R]) serve(
	ctx context.Context, binding *cached.Binding, emit func(id K, row R, isNil, repeats bool),
) (whole any, err error) {
	q, err := b.Read.NewRequest(ctx, binding)
	if q == nil {
		return nil, cmp.Or(err, errAskOrigin)
	}
	defer q.Recycle()
	q.Batch, q.Loader, q.Foreground = true, b, b.Foreground
	q.InTx = q.InTx || slices.ContainsFunc(b.Handles, guard.HoldsTx)

	calls, slots := make([]C, len(b.ids)), make([]slot, len(b.ids))
	for n, id := range b.ids {
		calls[n] = b.Like
		field, _ := b.Parts(&calls[n])
		*field = id
		slots[n].call = asCall(&calls[n])
	}
	if binding.Audited() && len(slots) > 0 {
		first := &cached.Lookup{Read: b.Read, Binding: binding, Call: slots[0].call, Name: b.Name, Loader: b}
		if ctx = binding.AuditRead(ctx, first); ctx == nil {
			return nil, nil
		}
	}
	if !addItems(ctx, q, b.Name, asCall(&b.Like), slots) {
		return nil, errAskOrigin
	}
	b.shadow = q.InShadow()

	err = q.Run(ctx)
	switch {
	case b.shadow && b.whole != nil:
		return b.whole, b.wholeErr
	case errors.Is(err, engine.ErrIrregular):
		q.Count(ctx, observe.Uncacheable, 1)
		return nil, errAskOrigin
	case b.shadow || err != nil && b.NoError:
		return nil, errAskOrigin
	case err != nil:
		return nil, err
	}
	for n := range slots {
		s := &slots[n]
		if s.first == n && !s.isLocal && !q.Items[s.item].Refused {
			s.take(&q.Answers[s.item])
		}
		if first := &slots[s.first]; first.listed {
			_, row := b.Parts(&calls[s.first])
			emit(b.ids[n], *row, first.isNil, s.first != n)
		}
	}
	return nil, nil
}

// slot is one id of a batch.
type slot struct {
	call cached.Call
	// first is the position of the first id that has the same key.
	first int
	// The answer comes from the local tier, or else is that of an item.
	isLocal bool
	item    int
	// listed is set if the origin has a row for the id. In a map, that may be nil.
	listed, isNil bool
}

func (s *slot) take(a *cached.Answer) {
	s.listed, s.isNil = a.Kind != entry.Null && !a.Omitted, a.Kind != entry.Value
}

// addItems adds an item for each distinct id that the local tier lacks. It reports false if the call
// must skip the cache.
func addItems(ctx context.Context, q *cached.Request, name string, like cached.Call, slots []slot) bool {
	reason := q.Begin(ctx, name, like)
	for _, s := range slots {
		if reason == observe.NoReason && !cached.Allowed(ctx, s.call) {
			reason = observe.Condition
		}
	}
	if reason != observe.NoReason {
		q.CountBypass(ctx, reason, len(slots))
		return false
	}

	firstWith := make(map[string]int, len(slots))
	for n := range slots {
		s := &slots[n]
		key, ok := q.KeyOf(ctx, s.call)
		if first, seen := firstWith[string(key)]; ok && seen {
			s.first = first
			continue
		}
		text := string(key)
		firstWith[text], s.first, s.item = n, n, len(q.Answers)
		if ok {
			if kept, found := q.KeptLocally(ctx, key, s.call); found {
				s.isLocal = true
				s.take(&kept)
				continue
			}
		}
		if !ok || !q.Add(ctx, text, s.call) {
			q.Count(ctx, observe.Uncacheable, 1)
			return false
		}
	}
	return true
}
