package signatures

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/cachegen/cachegen/testdata/golden/rig"
)

type origin struct {
	Repo
	rig.Calls
}

func (o *origin) NoContext(id int) (*Row, error) { return &Row{id, o.Note("NoContext", id)}, nil }

func (o *origin) NoError(_ context.Context, id int) Row { return Row{id, o.Note("NoError", id)} }

func (o *origin) Bare() (string, bool) { return o.Note("Bare"), true }

func (o *origin) Blank(_ context.Context, a int, b string, c bool) (string, error) {
	return o.Note("Blank", a, b, c), nil
}

func (o *origin) ContextLast(id int, _ Ctx) (Row, error) {
	return Row{id, o.Note("ContextLast", id)}, nil
}

func (o *origin) Variadic(_ context.Context, format string, values ...any) (string, error) {
	return o.Note("Variadic", fmt.Sprintf(format, values...)), nil
}

func (o *origin) Several(_ context.Context, filter *Row, ids []int, _ map[string]bool, _ time.Time) (Rows, int, *string, error) {
	return Rows{*filter}, len(ids), new(o.Note("Several", ids == nil)), nil
}

func (o *origin) Values(ids IDs) (Rows, error) { return Rows{{ids[0], o.Note("Values", ids)}}, nil }

func (o *origin) Pointers(_ context.Context, ids ...int) map[int]*Row {
	return map[int]*Row{ids[0]: {ids[0], o.Note("Pointers", ids)}}
}

func (o *origin) InOrg(_ context.Context, id, org int) (Row, error) {
	return Row{id, o.Note("InOrg", id, org)}, nil
}

func (o *origin) ManyInOrg(_ context.Context, org int, ids []int) ([]Row, error) {
	return []Row{{ids[0], o.Note("ManyInOrg", org, ids)}}, nil
}

func (o *origin) ByNames(_ context.Context, names []string) ([]*Row, error) {
	o.Note("ByNames", names)
	return []*Row{{Name: names[0]}}, nil
}

func (o *origin) Touch(int) {}

func (o *origin) Insert(_ []string, values ...any) (Row, int) { return Row{ID: 1}, len(values) }

func (o *origin) Forward(values ...any) int { return len(values) }

func (o *origin) Atomically(fn func(Repo, int, ...string)) { fn(o, 1, "a", "b") }

func newRepo(t *testing.T) (Repo, *origin) {
	o := &origin{}
	return NewCachedRepo(o, rig.Cache(t)), o
}

func TestEveryShapeOfMethodIsCachedAndEvicted(t *testing.T) {
	repo, o := newRepo(t)
	ctx := t.Context()
	read := func() {
		t.Helper()
		rig.Equal(t, rig.Must(repo.NoContext(1)), &Row{1, "NoContext 1"})
		rig.Equal(t, repo.NoError(ctx, 1), Row{1, "NoError 1"})
		rig.Equal(t, fmt.Sprintln(repo.Bare()), "Bare true\n")
		rig.Equal(t, rig.Must(repo.Blank(ctx, 1, "r", true)), "Blank 1 r true")
		rig.Equal(t, rig.Must(repo.ContextLast(1, ctx)), Row{1, "ContextLast 1"})
		rig.Equal(t, rig.Must(repo.Variadic(ctx, "%v %v", 1, "x")), "Variadic 1 x")
		rig.Equal(t, rig.Must(repo.Variadic(ctx, "%v", 2)), "Variadic 2")
		rig.Equal(t, rig.Must(repo.Variadic(ctx, "")), "Variadic")
		rig.Equal(t, rig.Must(repo.ByNames(ctx, []string{"a"})), []*Row{{Name: "a"}})
	}
	read()
	read()
	o.Expect(t, "NoContext 1", "NoError 1", "Bare", "Blank 1 r true", "ContextLast 1", "Variadic 1 x", "Variadic 2", "Variadic", "ByNames [a]")

	repo.Touch(1)
	read()
	o.Expect(t, "NoContext 1", "Bare", "Blank 1 r true", "Variadic 1 x", "Variadic")

	row, count := repo.Insert([]string{"a"}, 2)
	rig.Equal(t, []int{row.ID, count}, []int{1, 1})
	read()
	o.Expect(t, "NoError 1", "Variadic 2", "ByNames [a]")
}

// Forgetting to spread ...any still compiles.
func TestVariadicsAreSpread(t *testing.T) {
	repo, _ := newRepo(t)
	rig.Equal(t, repo.Forward(1, 2, 3), 3)
	_, count := repo.Insert(nil, 1, 2, 3)
	rig.Equal(t, count, 3)
	var got []string
	repo.Atomically(func(_ Repo, _ int, rest ...string) { got = rest })
	rig.Equal(t, got, []string{"a", "b"})
}

func TestSeveralResultsAreCachedTogetherAndOwnedByEachCaller(t *testing.T) {
	repo, o := newRepo(t)
	for range 3 {
		for _, ids := range [][]int{nil, {}} {
			rows, total, next, err := repo.Several(t.Context(), &Row{ID: 4}, ids, map[string]bool{"a": true, "b": false}, time.Unix(1, 0))
			rig.Equal(t, []any{rows, total, *next, err}, []any{Rows{{ID: 4}}, 0, fmt.Sprint("Several ", ids == nil), nil})
			rows[0].ID, *next = 0, ""
		}
	}
	o.Expect(t, "Several true", "Several false")
}

func TestBatchesMatchTheirGetters(t *testing.T) {
	repo, _ := newRepo(t)
	ctx := t.Context()
	rig.Must(repo.NoContext(1))
	rig.Equal(t, rig.Must(repo.Values(IDs{1, 2})), Rows{{1, "NoContext 1"}, {2, "Values [2]"}})
	repo.NoError(ctx, 1)
	rig.Equal(t, repo.Pointers(ctx, 1, 2), map[int]*Row{1: {1, "NoError 1"}, 2: {2, "Pointers [2]"}})

	// The two methods take the id and the organisation in opposite orders.
	rig.Must(repo.InOrg(ctx, 1, 2))
	rig.Equal(t, rig.Must(repo.ManyInOrg(ctx, 1, []int{2})), []Row{{2, "ManyInOrg 1 [2]"}})
	rig.Equal(t, rig.Must(repo.ManyInOrg(ctx, 2, []int{1})), []Row{{1, "InOrg 1 2"}})
}
