package legacy

import (
	"context"
	"database/sql"
	"testing"

	"github.com/cachegen/cachegen/testdata/golden/legacy/foreign"
	"github.com/cachegen/cachegen/testdata/golden/rig"
)

type store struct{ name string }

func (s *store) Name(context.Context, int64) (string, error) { return s.name, nil }

func (s *store) Rename(_ context.Context, _ int64, name string) error {
	s.name = name
	return nil
}

func (s *store) InTx(_ context.Context, fn func(foreign.Store) error) error {
	tx := *s
	defer func() { *s = tx }()
	return fn(&tx)
}

func TestCallbackOfAForeignInterfaceIsWrapped(t *testing.T) {
	cached, ctx := NewCachedStore(&store{"old"}, rig.Cache(t)), t.Context()
	rig.Equal(t, cached.InTx(ctx, func(tx foreign.Store) error {
		rig.Equal(t, tx.Rename(ctx, 1, "new"), nil)
		rig.Equal(t, rig.Must(tx.Name(ctx, 1)), "new")
		rig.Equal(t, rig.Must(cached.Name(ctx, 1)), "old")
		return nil
	}), nil)
	rig.Equal(t, rig.Must(cached.Name(ctx, 1)), "new")
}

type issues struct{ rig.Calls }

func issue(id, org int64) *Issue { return &Issue{struct{ ID, Org int64 }{id, org}} }

func (o *issues) Get(_ context.Context, id, org int64) (*Issue, error) {
	o.Note("Get", id, org)
	return issue(id, org), nil
}

func (o *issues) GetMany(_ context.Context, org int64, ids []int64) ([]*Issue, error) {
	return []*Issue{issue(ids[0], org)}, nil
}

func (o *issues) Backlog(_ context.Context, project int64) (int, []int64, error) {
	o.Note("Backlog", project)
	return 1, []int64{project * 10}, nil
}

func (o *issues) Move(context.Context) (int64, int64, error) { return 1, 3, nil }
func (o *issues) Adopt(context.Context, sql.NullInt64) error { return nil }
func (o *issues) Delete(*Request, any) error                 { return nil }

func TestBatchPairsItsIDsWithTheGettersID(t *testing.T) {
	o, ctx := &issues{}, t.Context()
	cached := NewCachedIssues(o, rig.Cache(t))
	rig.Must(cached.GetMany(ctx, 1, []int64{2}))
	rig.Equal(t, rig.Must(cached.Get(ctx, 2, 1)), issue(2, 1))
	rig.Equal(t, rig.Must(cached.Get(ctx, 1, 2)), issue(1, 2))
	o.Expect(t, "Get 1 2")
}

func TestTagsFromNamedResultsAndLooseTypes(t *testing.T) {
	o, ctx, cache := &issues{}, t.Context(), rig.Cache(t)
	cached := NewCachedIssues(o, cache)
	expect := func(loads ...string) {
		t.Helper()
		for project := range int64(3) {
			_, _, err := cached.Backlog(ctx, project+1)
			rig.Equal(t, err, nil)
		}
		o.Expect(t, loads...)
	}
	expect("Backlog 1", "Backlog 2", "Backlog 3")
	_, _, err := cached.Move(ctx)
	rig.Equal(t, err, nil)
	expect("Backlog 1", "Backlog 3")
	rig.Equal(t, cached.Adopt(ctx, sql.NullInt64{Int64: 20, Valid: true}), nil)
	expect("Backlog 2")

	// The eviction waits for the transaction that the request carries.
	rig.Equal(t, cache.Tx(ctx, func(txCtx context.Context) error {
		rig.Equal(t, cached.Delete(&Request{txCtx}, IssueID(30)), nil)
		expect()
		return nil
	}), nil)
	expect("Backlog 3")
}

type labels struct{ rig.Calls }

func (o *labels) Named(names ...string) map[string]foreign.Label {
	o.Note(names)
	return map[string]foreign.Label{names[0]: foreign.NewLabel(names[0])}
}

func (o *labels) Create(name string) foreign.Label { return foreign.NewLabel(name) }

func TestConditionOverAllIDsAndGenericCodec(t *testing.T) {
	o := &labels{}
	cached := NewCachedLabels(o, rig.Cache(t))
	for range 2 {
		for _, names := range [][]string{{"a", "b"}, {"a", "b", "c"}} {
			rig.Equal(t, cached.Named(names...), map[string]foreign.Label{"a": foreign.NewLabel("a")})
		}
	}
	o.Expect(t, "[a b]", "[a b c]", "[a b c]")
	cached.Create("B")
	cached.Named("a", "b")
	o.Expect(t, "[b]")
}
