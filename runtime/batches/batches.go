// Package batches is the batch directive: a call for many ids, each of which has an entry of its own.
// Generated code imports it where a directive needs it; nothing else should.
package batches

import (
	"context"
	"errors"
	"reflect"

	"github.com/cachegen/cachegen/runtime/cached"
)

// Batch is one call of a batch method. Its ids are of type K, and its rows of type R. Each id gets a
// call of its own, of which *C is the [cached.Call].
type Batch[C, K, R any] struct {
	Name string
	// Read is the getter of of=, or else describes one id's entry.
	Read *cached.Read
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
func Slice[C, K, R any](ctx context.Context, binding *cached.Binding, b Batch[C, K, R], ids []K,
	by func(R) K, load func(context.Context, *C, []K) ([]R, error),
) ([]R, error) {
	var rows []R
	r := &run[C, K, R]{Batch: b, ids: ids}
	r.fetch = func(ctx context.Context, like *C, ids []K, found func(K, R)) (any, error) {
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
	whole, err := r.serve(ctx, binding, func(id K, row R, isNil, repeats bool) {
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
		return load(ctx, &r.Like, ids)
	case whole != nil:
		return whole.([]R), err
	}
	return rows, err
}

// Map is a batch method that returns a map.
func Map[C any, K comparable, R any](ctx context.Context, binding *cached.Binding, b Batch[C, K, R], ids []K,
	load func(context.Context, *C, []K) (map[K]R, error),
) (map[K]R, error) {
	rows := make(map[K]R, len(ids))
	r := &run[C, K, R]{Batch: b, ids: ids}
	r.fetch = func(ctx context.Context, like *C, ids []K, found func(K, R)) (any, error) {
		loaded, err := load(ctx, like, ids)
		for id, row := range loaded {
			found(id, row)
		}
		return loaded, err
	}
	whole, err := r.serve(ctx, binding, func(id K, row R, _, _ bool) { rows[id] = row })
	switch {
	case errors.Is(err, errAskOrigin):
		return load(ctx, &r.Like, ids)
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
	return cached.IsNil(asCall(&call))
}

func asCall[C any](call *C) cached.Call { return any(call).(cached.Call) }
