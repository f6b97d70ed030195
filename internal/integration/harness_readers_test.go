package integration

import (
	"cmp"
	"context"
	"testing"
)

// reader reads one row through one kind of method. A missing row is ErrMissing.
type reader func(ctx context.Context, rows Rows, id int64) (*Row, error)

func (read reader) want(t testing.TB, rows Rows, id, version int64) {
	t.Helper()
	if r, err := read(ctx, rows, id); err != nil || r.Version != version {
		t.Fatalf("read %+v, %v; want version %d", r, err, version)
	}
}

func byID(method func(Rows, context.Context, int64) (*Row, error)) reader {
	return func(ctx context.Context, rows Rows, id int64) (*Row, error) { return method(rows, ctx, id) }
}

func byEmail(method func(Rows, context.Context, string) (*Row, error)) reader {
	return func(ctx context.Context, rows Rows, id int64) (*Row, error) { return method(rows, ctx, emailOf(id)) }
}

func inBatch(method func(Rows, context.Context, []int64) ([]*Row, error)) reader {
	return func(ctx context.Context, rows Rows, id int64) (*Row, error) {
		found, err := method(rows, ctx, []int64{id + 1, id, id + 2})
		for _, r := range found {
			if r.ID == id {
				return r, err
			}
		}
		return nil, cmp.Or(err, ErrMissing)
	}
}

var get = byID(Rows.Get)

// localReaders keep copies in memory, and readers do not.
var (
	readers = map[string]reader{
		"Get": get, "Tagged": byID(Rows.Tagged), "Grouped": byID(Rows.Grouped), "Forever": byID(Rows.Forever),
		"Stale": byID(Rows.Stale), "Forgiving": byID(Rows.Forgiving), "Screened": byID(Rows.Screened),
		"ByEmail": byEmail(Rows.ByEmail), "StaleByEmail": byEmail(Rows.StaleByEmail),
		"Many": inBatch(Rows.Many), "ManyStale": inBatch(Rows.ManyStale),
		"ByID": func(ctx context.Context, rows Rows, id int64) (*Row, error) {
			found, err := rows.ByID(ctx, "label", id, id+1)
			if r, ok := found[id]; ok {
				return &r, err
			}
			return nil, cmp.Or(err, ErrMissing)
		},
		"Page": func(ctx context.Context, rows Rows, id int64) (*Row, error) {
			page, err := rows.Page(ctx, PageOf(id))
			for _, r := range page {
				if r.ID == id {
					return &r, err
				}
			}
			return nil, cmp.Or(err, ErrMissing)
		},
	}
	localReaders = map[string]reader{"Local": byID(Rows.Local), "Brief": byEmail(Rows.Brief), "ManyLocal": inBatch(Rows.ManyLocal)}
)
