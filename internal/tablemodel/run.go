package tablemodel

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cachegen/cachegen/runtime"
)

// A Store is the origin of one generated package, and its wrapper.
type Store struct{ Origin, Wrapper any }

// A Run is a workload on one Spec.
type Run struct {
	DB *DB
	// Scoped and Shared are the packages with and without scope=.
	Scoped, Shared Store
	Cache          *runtime.Cache

	random
	probes []probe
	// Reads counts the calls through wrappers after writes, and Loads those that
	// reached the database.
	Reads, Loads int64
}

// A probe is one call of a read, which is repeated after every write.
type probe struct {
	Read
	tenant string
	args   []any
}

var tenants = []string{"one", "two"}

// NewRun fills a database for the Spec of a seed.
func NewRun(seed uint64) *Run {
	r := &Run{DB: &DB{spec: NewSpec(seed)}, random: random{rand.New(rand.NewPCG(seed, 2))}}
	for _, table := range tableNames {
		for range 8 {
			r.DB.nextID = r.id()
			r.DB.insert(withTenant(context.Background(), r.tenant()), table, r.row())
		}
	}
	for _, read := range r.DB.spec.Reads {
		for range 5 {
			r.probes = append(r.probes, probe{read, r.tenant(), r.arguments(read)})
		}
	}
	return r
}

func withTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

func (r random) tenant() string { return tenants[r.IntN(len(tenants))] }
func (r random) id() int64      { return 1 + r.Int64N(5) }

func (r random) ids() []int64 {
	var ids []int64
	for range r.IntN(3) {
		ids = append(ids, r.id())
	}
	return ids
}

func (r random) row() Row {
	row := Row{ID: r.id(), A: r.Int64N(4), B: r.Int64N(5), S: []string{"", "a", "A ", "á", "b"}[r.IntN(5)]}
	if r.chance(70) {
		row.P = new(r.Int64N(3))
	}
	return row
}

func (r random) arguments(read Read) []any {
	var q Row
	q.copyFrom(new(r.row()), read.Where)
	switch read.Shape {
	case Filtered:
		return []any{r.id()}
	case AmongIDs:
		return []any{q, r.ids()}
	case Batch:
		return []any{q, append(r.ids(), r.id())}
	default:
		return []any{q}
	}
}

func (r *Run) store(scoped bool) Store {
	if scoped {
		return r.Scoped
	}
	return r.Shared
}

// call calls a method by name, and returns its result as text.
func call(ctx context.Context, receiver any, method string, args ...any) (string, error) {
	values := []reflect.Value{reflect.ValueOf(ctx)}
	for _, arg := range args {
		values = append(values, reflect.ValueOf(arg))
	}
	results := reflect.ValueOf(receiver).MethodByName(method).Call(values)
	err, _ := results[len(results)-1].Interface().(error)
	return show(results[0].Interface()), err
}

func show(value any) string {
	text, _ := json.Marshal(value) // the model has only numbers and strings
	return string(text)
}

// Writes makes n random writes, and compares every read after each.
func (r *Run) Writes(ctx context.Context, n int) error {
	last := "the start"
	for range n {
		if err := r.compare(ctx); err != nil {
			return fmt.Errorf("after %s:\n%w", last, err)
		}
		if err := r.buildFilter(ctx); err != nil {
			return err
		}
		var err error
		if last, err = r.write(ctx); err != nil {
			return fmt.Errorf("%s: %w", last, err)
		}
	}
	return nil
}

// buildFilter builds one Bloom filter, since writes drop them faster than they come back.
func (r *Run) buildFilter(ctx context.Context) error {
	filtered := slices.DeleteFunc(slices.Clone(r.probes), func(p probe) bool { return p.Shape != Filtered })
	p := filtered[r.IntN(len(filtered))]
	build := func() error {
		_, err := call(withTenant(ctx, p.tenant), r.store(p.Scoped).Wrapper, "RebuildBloom"+p.Name)
		return err
	}
	if build() == nil {
		return nil
	}
	return build() // a repeated eviction may interrupt one
}

func (r *Run) write(ctx context.Context) (description string, err error) {
	write := r.DB.spec.Writes[r.IntN(len(r.DB.spec.Writes))]
	tenant := r.tenant()
	ctx = withTenant(ctx, tenant)
	rows := r.DB.find(ctx, write.Table, nil, func(*Row) bool { return true })
	const fewest, most = 4, 9
	if write.Op == "insert" && len(rows) >= most || write.Op != "insert" && len(rows) < fewest {
		return r.write(ctx)
	}
	where, to, ids := r.row(), r.row(), []int64(nil)
	if write.Op == "insert" {
		to.ID = 0
	} else {
		where = rows[r.IntN(len(rows))].Row
	}
	if write.ManyIDs && r.chance(85) {
		ids = append(r.ids(), where.ID)
	}
	r.DB.nextID, r.DB.failsLate = r.id(), r.chance(8)
	description = fmt.Sprintf("%s (%s) by tenant %s with where=%s to=%s ids=%v, fails late: %v",
		write.Name, write.directive(), tenant, show(where), show(to), ids, r.DB.failsLate)
	run := func(ctx context.Context) error {
		_, err := call(ctx, r.store(write.Scoped).Wrapper, write.Name, &where, &to, ids)
		return err
	}
	switch {
	case r.DB.failsLate:
		_ = run(ctx) // the error is the point
		return description, nil
	case r.chance(15):
		return description + ", in a transaction", r.Cache.Tx(ctx, run)
	}
	return description, run(ctx)
}

func (r *Run) compare(ctx context.Context) error {
	wants := make([]string, len(r.probes))
	for i, p := range r.probes {
		wants[i], _ = call(withTenant(ctx, p.tenant), r.store(p.Scoped).Origin, p.Name, p.args...)
	}
	before := r.DB.loads.Load()
	var group errgroup.Group
	group.SetLimit(32)
	for i, p := range r.probes {
		group.Go(func() error {
			got, err := call(withTenant(ctx, p.tenant), r.store(p.Scoped).Wrapper, p.Name, p.args...)
			if err == nil && got != wants[i] {
				err = fmt.Errorf("STALE: %s (%s) for tenant %s with %s\n got %s\nwant %s",
					p.Name, p.directive(), p.tenant, show(p.args), got, wants[i])
			}
			return err
		})
	}
	err := group.Wait()
	r.Reads += int64(len(r.probes))
	r.Loads += r.DB.loads.Load() - before
	return err
}
