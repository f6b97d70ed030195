package tracker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
)

type txBody = func(context.Context, Store) error

// style is a way to run a transaction.
type style func(ctx context.Context, f *fixture, store Store, body txBody) error

func atomically(ctx context.Context, _ *fixture, store Store, body txBody) error {
	return store.Atomically(ctx, func(tx Store) error { return body(ctx, tx) })
}

func inTx(ctx context.Context, _ *fixture, store Store, body txBody) error {
	return store.InTx(ctx, func(ctx context.Context) error { return body(ctx, store) })
}

func transact(ctx context.Context, f *fixture, _ Store, body txBody) error {
	// The wrapper is bound to the transaction, so even the outer context will do.
	return Transact(ctx, f.db, f.cache, func(_ context.Context, tx Store) error { return body(ctx, tx) })
}

var (
	styles      = map[string]style{"Atomically": atomically, "InTx": inTx, "Transact": transact}
	innerStyles = map[string]style{"Atomically": atomically, "InTx": inTx}
	errAbort    = errors.New("abort")
)

// endings has the ways out of a transaction that changed the title from old to new.
var endings = map[string]struct {
	end   func() error
	err   error
	title string
}{
	"commit":   {func() error { return nil }, nil, "new"},
	"rollback": {func() error { return errAbort }, errAbort, "old"},
	"panic":    {func() error { panic(errAbort) }, errAbort, "old"},
}

// wantTitle reads the issue's title through a key, a batch, a join and a list.
func (f *fixture) wantTitle(ctx context.Context, store Store, want string) {
	f.t.Helper()
	page, _, err := store.ListIssues(ctx, Filter{ProjectID: f.issue.ProjectID, Limit: 1})
	check(err)
	got := []string{
		must(store.Issue(ctx, f.issue.ID)).Title,
		must(store.Issues(ctx, f.issue.ID))[f.issue.ID].Title,
		must(store.IssueView(ctx, f.issue.ID)).Title,
		page[0].Title,
	}
	if slices.ContainsFunc(got, func(title string) bool { return title != want }) {
		f.t.Errorf("got the titles %q, want %q", got, want)
	}
}

// wantCachedTitle is wantTitle for the other process, which must not need the database.
func (f *fixture) wantCachedTitle(want string) {
	f.t.Helper()
	before := loads(f.otherCache)
	f.wantTitle(f.ctx, f.other, want)
	if n := loads(f.otherCache) - before; n != 0 {
		f.t.Errorf("%d loads: entries were evicted before the commit", n)
	}
}

func recovering(run func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = p.(error)
		}
	}()
	return run()
}

func TestUncommittedRowsNeverReachRedis(t *testing.T) {
	for name, run := range styles {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			before := f.warmOther()
			check(run(f.ctx, f, f.store, func(ctx context.Context, tx Store) error {
				must(tx.Retitle(ctx, f.issue.ID, "new"))
				must(tx.SetStatus(ctx, f.issue.ID, Closed)) // a put
				f.wantTitle(ctx, tx, "new")
				entry := fmt.Sprint("tracker:tracker.Store.Issue~*:", f.issue.ID)
				if keys := must(f.redis.Keys(ctx, entry).Result()); len(keys) > 0 {
					t.Errorf("Redis has %q before the commit", keys)
				}
				return nil
			}))
			if got := must(f.other.Issue(f.ctx, f.issue.ID)); got.Status != Closed {
				t.Errorf("got %+v after the commit", got)
			}
			// Transact's wrapper has only the finished transaction to refill from.
			if name != "Transact" && loads(f.otherCache) != before {
				t.Error("the put left no entry")
			}
		})
	}
}

func TestEvictionFollowsTheEnd(t *testing.T) {
	for name, run := range styles {
		for ending, want := range endings {
			t.Run(name+"/"+ending, func(t *testing.T) {
				f := newFixture(t)
				f.wantTitle(f.ctx, f.other, "old")
				err := recovering(func() error {
					return run(f.ctx, f, f.store, func(ctx context.Context, tx Store) error {
						must(tx.Retitle(ctx, f.issue.ID, "new"))
						f.wantTitle(ctx, tx, "new")
						f.wantCachedTitle("old")
						return want.end()
					})
				})
				if !errors.Is(err, want.err) {
					t.Errorf("got %v, want %v", err, want.err)
				}
				f.wantTitle(f.ctx, f.other, want.title)
			})
		}
	}
}

func TestNestedEvictionsWaitForTheOutermost(t *testing.T) {
	for outerName, outer := range styles {
		for innerName, inner := range innerStyles {
			for ending, want := range endings {
				t.Run(outerName+"/"+innerName+"/"+ending, func(t *testing.T) {
					f := newFixture(t)
					f.wantTitle(f.ctx, f.other, "old")
					check(outer(f.ctx, f, f.store, func(ctx context.Context, tx Store) error {
						err := recovering(func() error {
							return inner(ctx, f, tx, func(ctx context.Context, tx Store) error {
								must(tx.Retitle(ctx, f.issue.ID, "new"))
								f.wantTitle(ctx, tx, "new")
								return want.end()
							})
						})
						if !errors.Is(err, want.err) {
							t.Errorf("got %v, want %v", err, want.err)
						}
						f.wantTitle(ctx, tx, want.title)
						f.wantCachedTitle("old")
						return nil
					}))
					f.wantTitle(f.ctx, f.other, want.title)
				})
			}
		}
	}
}
