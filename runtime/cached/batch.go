package cached

import (
	"context"
	"errors"
	"slices"

	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/observe"
)

// Batch is one call of a batch method, whose ids are of type K.
type Batch[A, R, K any] struct {
	Name string
	// Read is the getter of of=, or else describes one id's entry.
	Read *Read[A, R]
	Args func(id K) A
}

// Slice is a batch method that returns a slice: the rows that exist, in the order of the ids, each once, or nil for none.
func Slice[A, R, K any](ctx context.Context, origin AnyOrigin, b Batch[A, R, K], ids []K,
	by func(R) K, load func(context.Context, []K) ([]R, error),
) ([]R, error) {
	rows := make([]R, 0, len(ids))
	cached, err := b.run(ctx, origin, ids, false, func(_ K, row R) { rows = append(rows, row) },
		func(ctx context.Context, ids []K, found func(K, R)) error {
			loaded, err := load(ctx, ids)
			for _, row := range loaded {
				if err == nil && !b.Read.isNil(row) {
					found(by(row), row)
				}
			}
			return err
		})
	if !cached {
		return load(ctx, ids)
	}
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return rows, nil
}

// Map is a batch method that returns a map.
func Map[A, R any, K comparable](ctx context.Context, origin AnyOrigin, b Batch[A, R, K], ids []K,
	load func(context.Context, []K) (map[K]R, error),
) (map[K]R, error) {
	rows := make(map[K]R, len(ids))
	cached, err := b.run(ctx, origin, ids, true, func(id K, row R) { rows[id] = row },
		func(ctx context.Context, ids []K, found func(K, R)) error {
			loaded, err := load(ctx, ids)
			for id, row := range loaded {
				found(id, row)
			}
			return err
		})
	if !cached {
		return load(ctx, ids)
	}
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// fetch calls a batch's origin and reports each row with its id.
type fetch[R, K any] func(ctx context.Context, ids []K, found func(K, R)) error

// slot is where an id's answer is: in the local tier, or else at an item.
type slot[R any] struct {
	kept    *answer[R]
	copied  R // of kept's value
	item    int
	repeats bool // an earlier id has the same key
}

// run emits the rows that exist. It reports false if the caller must put the whole call to the origin instead.
func (b Batch[A, R, K]) run(ctx context.Context, origin AnyOrigin, ids []K, isMap bool, emit func(K, R), fetch fetch[R, K]) (bool, error) {
	r := b.Read
	scope, err := resolve(ctx, r.spec.Policy.Scope)
	if err != nil || len(ids) == 0 {
		return true, err
	}
	c := r.calls.Get().(*call[A, R])
	defer c.recycle()
	if !c.begin(ctx, origin, b.Name, scope) {
		c.request.Count(ctx, observe.Bypass, len(ids))
		return false, nil
	}
	loader := &batchSource[A, R, K]{Batch: b, fetch: fetch, space: c.cache.Space(), scope: scope, ids: make([]K, 0, len(ids))}
	c.batch = loader
	slots := make([]slot[R], len(ids))
	if c.firstWith == nil {
		c.firstWith = make(map[string]int, len(ids))
	}
	for n, id := range ids {
		args := b.Args(id)
		if !c.allowed(ctx, args) {
			c.request.Count(ctx, observe.Bypass, len(ids))
			return false, nil
		}
		key, ok := c.entryKey(ctx, args)
		if first, seen := c.firstWith[string(key)]; ok && seen {
			slots[n] = slots[first]
			slots[n].repeats = true
			continue
		}
		text := string(key)
		c.firstWith[text], slots[n].item = n, len(loader.ids)
		if ok {
			if slots[n].kept, slots[n].copied = c.keptLocally(ctx, key); slots[n].kept != nil {
				continue
			}
		}
		if !ok || !c.add(ctx, text, args) {
			c.request.Count(ctx, observe.Uncacheable, 1)
			return false, nil
		}
		loader.ids = append(loader.ids, id)
	}

	// The origin's closure holds the caller's own arguments, which a refresh may use only if they cannot change.
	if err := c.request.Run(ctx, engine.Mode{Batch: true, Foreground: r.spec.CopyArgs != nil}); errors.Is(err, engine.ErrIrregular) {
		c.request.Count(ctx, observe.Uncacheable, 1)
		return false, nil
	} else if err != nil {
		return !r.spec.Policy.NoError, err
	}
	for n, s := range slots {
		a := s.kept
		if a == nil {
			if a = &c.answers[s.item]; c.request.Refused(s.item) {
				continue
			}
		}
		// A map may hold nil for an id, which is an Absent entry that is not omitted.
		if listed := a.kind == entry.Value || isMap && a.kind == entry.Absent && !a.omitted; !listed || s.repeats && !isMap {
			continue
		}
		if s.kept != nil {
			emit(ids[n], s.copied)
		} else {
			emit(ids[n], a.value)
		}
	}
	return true, nil
}

// batchLoader hides a batch's id type from its call.
type batchLoader[R any] interface {
	load(ctx context.Context, items []int, answers []answer[R]) error
	fork(items []int) batchLoader[R]
}

type batchSource[A, R, K any] struct {
	Batch[A, R, K]
	fetch fetch[R, K]
	space keys.Space
	scope keys.Scope
	ids   []K // by item
}

func (s *batchSource[A, R, K]) idsOf(items []int) []K {
	ids := make([]K, len(items))
	for n, item := range items {
		ids[n] = s.ids[item]
	}
	return ids
}

func (s *batchSource[A, R, K]) fork(items []int) batchLoader[R] {
	fork := *s
	fork.ids = s.idsOf(items)
	return &fork
}

// load matches rows to ids by their keys. A row that nobody asked for (under a case-insensitive collation, say), two rows for one id, or a
// not-found for part of the ids would each make the pieced-together result differ from the origin's.
func (s *batchSource[A, R, K]) load(ctx context.Context, items []int, answers []answer[R]) error {
	slices.Sort(items)
	var scratch keyScratch
	keyOf := func(id K) []byte {
		key, _ := s.Read.entryKey(ctx, &scratch, s.space, s.scope, s.Args(id))
		return key
	}
	unanswered := make(map[string]int, len(items))
	for _, item := range items {
		unanswered[string(keyOf(s.ids[item]))] = item
		answers[item] = answer[R]{kind: entry.Absent, omitted: true, loaded: true}
	}

	irregular := false
	err := s.fetch(ctx, s.idsOf(items), func(id K, row R) {
		key := keyOf(id)
		item, asked := unanswered[string(key)]
		if irregular = irregular || !asked; irregular {
			return
		}
		delete(unanswered, string(key))
		if answers[item] = (answer[R]{value: row, loaded: true}); s.Read.isNil(row) {
			answers[item].kind = entry.Absent
		}
	})
	if err == nil && irregular || err != nil && s.Read.classify(err).matches != 0 {
		return engine.ErrIrregular
	}
	return err
}

func (r *Read[A, R]) isNil(row R) bool { return r.spec.IsNil != nil && r.spec.IsNil(row) }
