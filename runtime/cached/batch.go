package cached

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/observe"
)

// Batch is one call of a batch method. Its ids are of type K, and its rows of type R. Each id gets a
// call of its own, of which *C is the [Call].
type Batch[C, K, R any] struct {
	Name string
	// Read is the getter of of=, or else describes one id's entry.
	Read *Read
	// Like has the arguments that are the same for all ids.
	Like C
	// Parts points at a call's id and at its result.
	Parts func(*C) (*K, *R)
	// Handles are the arguments that are database handles, and so may be transactions.
	Handles []any
	// NoError is set if the method cannot return an error.
	NoError bool
	// Foreground is set if the origin needs an argument that no call has, so that it cannot be asked
	// after the method has returned.
	Foreground bool
}

// Slice is a batch method that returns a slice: the rows that exist, in the order of the ids, each
// once, or nil for none.
func Slice[C, K, R any](ctx context.Context, binding *Binding, b Batch[C, K, R], ids []K,
	by func(R) K, load func(context.Context, *C, []K) ([]R, error),
) ([]R, error) {
	var rows []R
	run := &batchRun[C, K, R]{Batch: b, ids: ids}
	run.fetch = func(ctx context.Context, like *C, ids []K, found func(K, R)) (any, error) {
		loaded, err := load(ctx, like, ids)
		for _, row := range loaded {
			if err == nil && !b.isNil(row) {
				found(by(row), row)
			}
		}
		return loaded, err
	}
	// The getter may have stored one row under "ann" and under "Ann", and the origin would list it once.
	isText, respelt := reflect.TypeFor[K]().Kind() == reflect.String, false
	whole, err := run.run(ctx, binding, func(id K, row R, isNil, repeats bool) {
		if isNil || repeats {
			return
		}
		if rows == nil {
			rows = make([]R, 0, len(ids))
		}
		rows = append(rows, row)
		respelt = respelt || isText && any(by(row)) != any(id)
	})
	switch {
	case errors.Is(err, errAskOrigin) || respelt:
		return load(ctx, &run.Like, ids)
	case whole != nil:
		return whole.([]R), err
	}
	return rows, err
}

// Map is a batch method that returns a map.
func Map[C any, K comparable, R any](ctx context.Context, binding *Binding, b Batch[C, K, R], ids []K,
	load func(context.Context, *C, []K) (map[K]R, error),
) (map[K]R, error) {
	rows := make(map[K]R, len(ids))
	run := &batchRun[C, K, R]{Batch: b, ids: ids}
	run.fetch = func(ctx context.Context, like *C, ids []K, found func(K, R)) (any, error) {
		loaded, err := load(ctx, like, ids)
		for id, row := range loaded {
			found(id, row)
		}
		return loaded, err
	}
	whole, err := run.run(ctx, binding, func(id K, row R, _, _ bool) { rows[id] = row })
	switch {
	case errors.Is(err, errAskOrigin):
		return load(ctx, &run.Like, ids)
	case whole != nil:
		return whole.(map[K]R), err
	case err != nil:
		return nil, err
	}
	return rows, nil
}

func (b *Batch[C, K, R]) isNil(row R) bool {
	var call C
	_, ret := b.Parts(&call)
	*ret = row
	return isNil(asCall(&call))
}

func asCall[C any](call *C) Call { return any(call).(Call) }

// errAskOrigin says that the whole call must be put to the origin instead.
var errAskOrigin = errors.New("cachegen: the batch skips the cache")

// batchRun is a batch on its way through the cache.
type batchRun[C, K, R any] struct {
	Batch[C, K, R]
	ids []K
	// fetch calls the origin, reports each row with its id, and returns the origin's result.
	fetch func(ctx context.Context, like *C, ids []K, found func(K, R)) (whole any, err error)
	// In shadow mode the origin gets the caller's own ids, and the caller its own result and error.
	shadow   bool
	whole    any
	wholeErr error
}

// run emits the rows that the origin has listed, or else returns the origin's whole result.
func (b *batchRun[C, K, R]) run(
	ctx context.Context, binding *Binding, emit func(id K, row R, isNil, repeats bool),
) (whole any, err error) {
	if binding.cache == nil {
		return nil, errAskOrigin
	}
	scope, err := resolve(ctx, b.Read.policy.Scope)
	if err != nil {
		return nil, err
	}
	q := newRequest(b.Read, binding, scope, true)
	defer q.recycle()
	q.batch, q.Foreground = b, b.Foreground
	q.inTx = q.inTx || slices.ContainsFunc(b.Handles, guard.HoldsTx)

	calls, entries := make([]C, len(b.ids)), make([]batchEntry, len(b.ids))
	for n, id := range b.ids {
		calls[n] = b.Like
		slot, _ := b.Parts(&calls[n])
		*slot = id
		entries[n].call = asCall(&calls[n])
	}
	if binding.audit != nil && len(entries) > 0 {
		first := &Lookup{Read: b.Read, Call: entries[0].call, Name: b.Name, binding: binding, batch: b}
		if ctx = binding.audit.Read(ctx, first); ctx == nil {
			return nil, nil
		}
	}
	if !q.addBatch(ctx, b.Name, asCall(&b.Like), entries) {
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
	for n, e := range entries {
		if a := q.answerOf(entries[e.first]); a != nil {
			_, row := b.Parts(&calls[e.first])
			emit(b.ids[n], *row, a.kind != entry.Value, e.first != n)
		}
	}
	return nil, nil
}

// batchEntry is where one id's answer is: in the local tier, or else at an item.
type batchEntry struct {
	call Call
	// first is the position of the first id that has the same key.
	first int
	kept  *answer
	item  int
}

// addBatch adds an item for each distinct id that the local tier lacks. It reports false if the call
// must skip the cache.
func (q *request) addBatch(ctx context.Context, name string, like Call, entries []batchEntry) bool {
	reason := q.begin(ctx, name, like)
	for _, e := range entries {
		if reason == observe.NoReason && !allowed(ctx, e.call) {
			reason = observe.Condition
		}
	}
	if reason != observe.NoReason {
		q.CountBypass(ctx, reason, len(entries))
		return false
	}

	firstWith := make(map[string]int, len(entries))
	for n := range entries {
		e := &entries[n]
		key, ok := q.entryKey(ctx, e.call)
		if first, seen := firstWith[string(key)]; ok && seen {
			e.first = first
			continue
		}
		text := string(key)
		firstWith[text], e.first, e.item = n, n, len(q.answers)
		if ok {
			e.kept = q.keptLocally(ctx, key, e.call)
		}
		if e.kept == nil && (!ok || !q.add(ctx, text, e.call)) {
			q.Count(ctx, observe.Uncacheable, 1)
			return false
		}
	}
	return true
}

// answerOf returns nil for an id that the origin does not list. A map may hold nil for an id, which
// is an Absent entry that is not omitted.
func (q *request) answerOf(e batchEntry) *answer {
	a := e.kept
	if a == nil {
		if q.Items[e.item].Refused {
			return nil
		}
		a = &q.answers[e.item]
	}
	if a.kind == entry.Null || a.omitted {
		return nil
	}
	return a
}
