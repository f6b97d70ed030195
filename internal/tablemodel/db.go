package tablemodel

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A Row is one of any table.
type Row struct {
	ID, A, B int64
	P        *int64
	S        string
}

// A View is a row with the labels that it was joined to.
type View struct {
	Row
	Labels []Row
}

// collation compares text as MySQL does by default.
var collation = strings.NewReplacer("A", "a", "á", "a")

// get returns a column in the form in which the database compares it.
func (r *Row) get(column string) (value any, isZero bool) {
	switch column {
	case "s":
		return strings.TrimRight(collation.Replace(r.S), " "), r.S == ""
	case "p":
		if r.P == nil {
			return nil, true
		}
		return *r.P, false
	}
	n := map[string]int64{"id": r.ID, "a": r.A, "b": r.B}[column]
	return n, n == 0
}

func (r *Row) copyFrom(other *Row, names []string) {
	for _, column := range names {
		switch column {
		case "id":
			r.ID = other.ID
		case "a":
			r.A = other.A
		case "b":
			r.B = other.B
		case "p":
			r.P = other.P
		case "s":
			r.S = other.S
		}
	}
}

type tenantKey struct{}

// Tenant is the scope function.
func Tenant(ctx context.Context) (string, error) {
	tenant, _ := ctx.Value(tenantKey{}).(string)
	return tenant, nil
}

type storedRow struct {
	Row
	table, tenant string
}

// A DB runs the methods of a Spec.
type DB struct {
	spec  *Spec
	mu    sync.RWMutex // a Bloom filter is built in the background
	rows  []*storedRow
	loads atomic.Int64

	nextID    int64 // what the next insert assigns
	failsLate bool  // the next write changes its rows, and then returns only an error
}

var errLate = errors.New("a later statement failed")

// find returns the rows of a table that the context can see and that pass a test.
func (db *DB) find(ctx context.Context, table string, ids []int64, test func(*Row) bool) []*storedRow {
	tenant := ""
	if isScoped(table) {
		tenant, _ = Tenant(ctx)
	}
	var found []*storedRow
	for _, row := range db.rows {
		hasID := len(ids) == 0 || slices.Contains(ids, row.ID)
		if row.table == table && row.tenant == tenant && hasID && test(&row.Row) {
			found = append(found, row)
		}
	}
	return found
}

// matching returns a test for equal columns. anyValue says which values match all.
func matching(want *Row, names []string, anyValue func(value any, isZero bool) bool) func(*Row) bool {
	return func(row *Row) bool {
		return !slices.ContainsFunc(names, func(column string) bool {
			have, _ := row.get(column)
			wanted, isZero := want.get(column)
			return have != wanted && !anyValue(wanted, isZero)
		})
	}
}

func (db *DB) views(ctx context.Context, read Read, q Row, ids []int64) []View {
	db.mu.RLock()
	defer db.mu.RUnlock()
	db.loads.Add(1)
	var views []View
	isZero := func(_ any, isZero bool) bool { return isZero }
	for _, row := range db.find(ctx, read.Table, ids, matching(&q, read.Where, isZero)) {
		view := View{Row: row.Row}
		if read.Joins {
			for _, label := range db.find(ctx, "labels", []int64{row.B}, func(*Row) bool { return true }) {
				view.Labels = append(view.Labels, label.Row)
			}
		}
		views = append(views, view)
	}
	return views
}

// First runs a read of one row.
func (db *DB) First(ctx context.Context, i int, q Row, ids []int64) (*View, error) {
	read := db.spec.Reads[i]
	views := db.views(ctx, read, q, ids)
	if views == nil || read.Joins && views[0].Labels == nil {
		return nil, nil
	}
	return &views[0], nil
}

// List runs a read of many rows.
func (db *DB) List(ctx context.Context, i int, q Row, ids []int64) ([]View, error) {
	read := db.spec.Reads[i]
	views := slices.DeleteFunc(db.views(ctx, read, q, ids), func(v View) bool { return read.Joins && v.Labels == nil })
	if read.Shape == Page {
		views = views[min(1, len(views)):min(3, len(views))]
	}
	return append([]View(nil), views...), nil
}

// Count runs a read that counts.
func (db *DB) Count(ctx context.Context, i int, q Row) (int, error) {
	return len(db.views(ctx, db.spec.Reads[i], q, nil)), nil
}

// Batch runs a read of one row for each id.
func (db *DB) Batch(ctx context.Context, i int, q Row, ids []int64) (map[int64]*View, error) {
	views := map[int64]*View{}
	for _, id := range ids {
		if view, _ := db.First(ctx, i, q, []int64{id}); view != nil {
			views[id] = view
		}
	}
	return views, nil
}

// IDs lists the keys of a read's Bloom filter.
func (db *DB) IDs(ctx context.Context, i int) ([]int64, error) {
	var ids []int64
	for _, view := range db.views(ctx, db.spec.Reads[i], Row{}, nil) {
		ids = append(ids, view.ID)
	}
	return ids, nil
}

// Write runs a write. It returns the new row of an insert, or a changed row as it was.
func (db *DB) Write(ctx context.Context, i int, where, to *Row, ids []int64) (*Row, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	write := db.spec.Writes[i]
	var returned *Row
	if write.Op == "insert" {
		returned = db.insert(ctx, write.Table, *to)
		to.ID = returned.ID
	} else {
		returned = db.change(ctx, write, where, to, ids)
		where.copyFrom(to, write.Set) // as an ORM updates the caller's struct
	}
	if db.failsLate {
		return nil, errLate
	}
	return returned, nil
}

func (db *DB) insert(ctx context.Context, table string, row Row) *Row {
	row.ID = db.nextID
	stored := &storedRow{Row: row, table: table}
	if isScoped(table) {
		stored.tenant, _ = Tenant(ctx)
	}
	db.rows = append(db.rows, stored)
	return &row
}

func (db *DB) change(ctx context.Context, write Write, where, to *Row, ids []int64) *Row {
	isNil := func(value any, _ bool) bool { return value == nil }
	found := db.find(ctx, write.Table, ids, matching(where, write.Where, isNil))
	if found == nil {
		return nil
	}
	if len(write.Returned) > 0 {
		found = found[:1]
	}
	before := found[0].Row
	for _, row := range found {
		if write.Op == "update" {
			row.copyFrom(to, write.Set)
		} else {
			db.remove(row)
		}
	}
	return &before
}

func (db *DB) remove(gone *storedRow) {
	db.rows = slices.DeleteFunc(db.rows, func(row *storedRow) bool { return row == gone })
	child := map[string]string{"parents": "children", "children": "leaves"}[gone.table]
	for _, row := range slices.Clone(db.rows) {
		switch {
		case row.table == child && row.A == gone.ID:
			db.remove(row)
		case gone.table == "parents" && row.table == "notes" && row.P != nil && *row.P == gone.ID:
			row.P = nil
		}
	}
}
