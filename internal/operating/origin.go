package operating

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// Origin is a database in memory. Its methods are those of [Docs].
type Origin struct {
	// Loads counts the calls of the reads.
	Loads atomic.Int64

	mu    sync.Mutex
	texts map[int64]string
	hook  func(context.Context) error
}

// NewOrigin has the ids from 1 to count, all with one text.
func NewOrigin(count int64, text string) *Origin {
	o := &Origin{texts: make(map[int64]string)}
	for id := range count {
		o.texts[id+1] = text
	}
	return o
}

// OnLoad makes every read call hook first, and return its error.
func (o *Origin) OnLoad(hook func(context.Context) error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.hook = hook
}

// Many returns the rows from the highest id to the lowest, and twice if asked twice, as no cache would.
func (o *Origin) Many(ctx context.Context, ids []int64) (docs []*Doc, err error) {
	o.Loads.Add(1)
	o.mu.Lock()
	hook := o.hook
	for _, id := range slices.Backward(slices.Sorted(slices.Values(ids))) {
		if text, exists := o.texts[id]; exists {
			docs = append(docs, &Doc{ID: id, Text: text})
		}
	}
	o.mu.Unlock()
	if hook != nil {
		err = hook(ctx)
	}
	if err != nil {
		return nil, err
	}
	return docs, nil
}

// Index is Many as a map.
func (o *Origin) Index(ctx context.Context, ids []int64) (map[int64]Doc, error) {
	docs, err := o.Many(ctx, ids)
	if err != nil {
		return nil, err
	}
	index := make(map[int64]Doc)
	for _, doc := range docs {
		index[doc.ID] = *doc
	}
	return index, nil
}

// Get is behind all the other getters.
func (o *Origin) Get(ctx context.Context, id int64) (*Doc, error) {
	docs, err := o.Many(ctx, []int64{id})
	switch {
	case err != nil:
		return nil, err
	case docs == nil:
		return nil, ErrMissing
	}
	return docs[0], nil
}

// Tagged is Get.
func (o *Origin) Tagged(ctx context.Context, id int64) (*Doc, error) { return o.Get(ctx, id) }

// Found is Get.
func (o *Origin) Found(ctx context.Context, id int64) (*Doc, error) { return o.Get(ctx, id) }

// Shelved is Get.
func (o *Origin) Shelved(ctx context.Context, id int64) (*Doc, error) { return o.Get(ctx, id) }

// Grouped is Get.
func (o *Origin) Grouped(ctx context.Context, id int64) (*Doc, error) { return o.Get(ctx, id) }

// Stale is Get.
func (o *Origin) Stale(ctx context.Context, id int64) (*Doc, error) { return o.Get(ctx, id) }

// Forgiving is Get.
func (o *Origin) Forgiving(ctx context.Context, id int64) (*Doc, error) { return o.Get(ctx, id) }

// Local is Get.
func (o *Origin) Local(ctx context.Context, id int64) (*Doc, error) { return o.Get(ctx, id) }

// Screened is Get.
func (o *Origin) Screened(ctx context.Context, id int64) (*Doc, error) { return o.Get(ctx, id) }

// Odd is Get.
func (o *Origin) Odd(ctx context.Context, id int64) (*Doc, error) { return o.Get(ctx, id) }

// Search is Get, and fills in the query's total.
func (o *Origin) Search(ctx context.Context, q *Query) (*Doc, error) {
	q.Total++
	return o.Get(ctx, q.ID)
}

// IDs lists the rows.
func (o *Origin) IDs(context.Context) ([]int64, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Collect(maps.Keys(o.texts)), nil
}

// Save inserts or updates a row. Called directly, it is a write that forgets to evict.
func (o *Origin) Save(_ context.Context, id int64, text string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.texts[id] = text
	return nil
}

// Put is Save.
func (o *Origin) Put(ctx context.Context, id int64, text string) error { return o.Save(ctx, id, text) }

// Tidy changes nothing.
func (o *Origin) Tidy(context.Context, int64) error { return nil }

// Edit changes a row.
func (o *Origin) Edit(ctx context.Context, id int64) error { return o.Save(ctx, id, "edited") }

// InTx cannot roll back.
func (o *Origin) InTx(_ context.Context, body func(Docs) error) error { return body(o) }

// Getter reads one row.
type Getter func(ctx context.Context, id int64) (*Doc, error)

// Getters returns the reads that take an id, by their names. A batch is asked for one id.
func Getters(docs Docs) map[string]Getter {
	return map[string]Getter{
		"Get": docs.Get, "Tagged": docs.Tagged, "Found": docs.Found, "Shelved": docs.Shelved, "Grouped": docs.Grouped,
		"Stale": docs.Stale, "Forgiving": docs.Forgiving, "Local": docs.Local, "Screened": docs.Screened,
		"Odd": docs.Odd,
		"Many": func(ctx context.Context, id int64) (*Doc, error) {
			rows, err := docs.Many(ctx, []int64{id})
			if err != nil || len(rows) == 0 {
				return nil, cmp.Or(err, ErrMissing)
			}
			return rows[0], nil
		},
		"Index": func(ctx context.Context, id int64) (*Doc, error) {
			rows, err := docs.Index(ctx, []int64{id})
			if row, exists := rows[id]; exists {
				return &row, err
			}
			return nil, cmp.Or(err, ErrMissing)
		},
	}
}
