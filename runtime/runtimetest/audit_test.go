package runtimetest_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/runtimetest"
	"github.com/cachegen/cachegen/runtime/runtimetest/internal/league"
)

var ctx = context.Background()

// recorder stands in for a test that the audit may fail.
type recorder struct {
	testing.TB
	findings []string
	log      string
	cleanups []func()
}

func (r *recorder) Errorf(format string, args ...any) {
	r.findings = append(r.findings, fmt.Sprintf(format, args...))
}
func (r *recorder) Log(args ...any)  { r.log += fmt.Sprint(args...) }
func (r *recorder) Cleanup(f func()) { r.cleanups = append(r.cleanups, f) }

// audit runs a test on a new origin, and returns what the audit said.
func audit(t *testing.T, test func(*league.Memory, *runtime.Cache), skip ...string) *recorder {
	r := &recorder{TB: t}
	test(league.NewMemory(), runtimetest.New(t, runtimetest.Audit(r, skip...)))
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	return r
}

func (r *recorder) want(t *testing.T, parts ...string) {
	t.Helper()
	hasAll := func(finding string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(finding, part) })
	}
	if !slices.ContainsFunc(r.findings, hasAll) {
		t.Errorf("no finding has %q:\n%s", parts, strings.Join(r.findings, "\n"))
	}
}

func (r *recorder) wantNone(t *testing.T) {
	t.Helper()
	if r.findings != nil {
		t.Errorf("unexpected findings:\n%s", strings.Join(r.findings, "\n"))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func TestAuditFindsForgottenEvictions(t *testing.T) {
	for name, c := range map[string]struct {
		write func(league.League) error
		want  []string
	}{
		"a cascade": {func(l league.League) error { return l.Disband(ctx, 7) }, []string{
			"League.Disband(7) left League.Player(53) stale: the cache has a row, and the origin says " +
				"\"no such player\".\nAdd to Disband: //cache:evict Player"}},
		"the old parent": {func(l league.League) error { return l.Transfer(ctx, 53, 8) }, []string{
			"League.Transfer(53, 8) left League.Size(7) stale: the cache has ret = 3, and the origin has 2."}},
		"a later page": {func(l league.League) error { return l.Release(ctx, 53) }, []string{
			"League.Release(53) left League.Page(7, ", ", 1) stale", "//cache:evict Page"}},
		"a join, and no directive": {func(l league.League) error { return l.RenameTeam(ctx, 7, "Greens") }, []string{
			"left League.TeamName(5", "in place of any //cache:pass: //cache:evict TeamName"}},
		"a lookup that is not unique": {
			func(l league.League) error { return l.Sign(ctx, &league.Player{TeamID: 8, Name: "Ann"}) },
			[]string{"left League.Newest(\"Ann\") stale: the cache has ret.ID = 53, and the origin has 57."}},
	} {
		t.Run(name, func(t *testing.T) {
			test := func(m *league.Memory, cache *runtime.Cache) { check(c.write(league.NewCachedLeague(m, cache))) }
			first, second := audit(t, test), audit(t, test)
			first.want(t, c.want...)
			if !slices.Equal(first.findings, second.findings) {
				t.Errorf("two runs differ:\n%q\n%q", first.findings, second.findings)
			}
		})
	}
}

func TestAuditSuggestsTables(t *testing.T) {
	r := audit(t, func(m *league.Memory, cache *runtime.Cache) {
		tables := league.NewCachedTables(m, cache)
		check(tables.Move(53, 8))
		check(tables.Rename(8, "Greens"))
		check(tables.Drop(8))
	})
	r.want(t, "Tables.Move(53, 8) left Tables.Count(7)", "Add to Move: //cache:update players")
	r.want(t, "left Tables.Teams([56])", "Add to Teams, beside its other tables: reads=teams")
	r.want(t, "Tables.Drop(8) left Tables.Find(", "//cache:cascade teams players")
}

func TestAuditChecksATransactionAtItsEnd(t *testing.T) {
	r := audit(t, func(m *league.Memory, cache *runtime.Cache) {
		league.NewCachedLeague(m, cache)
		check(cache.Tx(ctx, func(ctx context.Context) error {
			return league.NewCachedLeague(m, cache.In(ctx)).Disband(ctx, 7)
		}))
	})
	r.want(t, "League.Disband(7) left League.Player(")
}

func TestAuditReportsEachPairOnce(t *testing.T) {
	r := audit(t, func(m *league.Memory, cache *runtime.Cache) {
		l := league.NewCachedLeague(m, cache)
		check(l.Transfer(ctx, 53, 8))
		check(l.Transfer(ctx, 54, 8))
	}, "Page")
	if len(r.findings) != 1 {
		t.Errorf("got %q, want one finding", r.findings)
	}
}

func as(viewer string) context.Context { return context.WithValue(ctx, league.Viewer{}, viewer) }

func TestAuditFindsKeysThatLeaveSomethingOut(t *testing.T) {
	r := audit(t, func(m *league.Memory, cache *runtime.Cache) {
		keys := league.NewCachedKeys(m, cache)
		must(keys.Teammates(ctx, &m.Players[0]))
		check(keys.Raise(as("outsider"), 53, nil))
		must(keys.Salary(as("coach"), 53))
	})
	r.want(t, "have one key", "Add to the key= of Teammates: p.TeamID")
	r.want(t, "Keys.Salary(53) has one key in two contexts", "says \"forbidden\"", "ignore=")
}

func TestAuditDropsCallsThatPanicOrVary(t *testing.T) {
	r := audit(t, func(m *league.Memory, cache *runtime.Cache) {
		keys := league.NewCachedKeys(m, cache)
		for range 50 {
			check(keys.Raise(ctx, 7, nil))
		}
	}, "Teammates")
	r.wantNone(t)
	if !strings.Contains(r.log, "varied without a write: Keys.Shuffled") {
		t.Errorf("the log does not list Shuffled:\n%s", r.log)
	}
}

func TestAuditAllowsFixturesAndEvictMethods(t *testing.T) {
	audit(t, func(m *league.Memory, cache *runtime.Cache) {
		l := league.NewCachedLeague(m, cache)
		check(l.Sign(ctx, &league.Player{TeamID: 7, Name: "Eve"}))
		m.Players[0].Name = "Amy"
		check(l.Sign(ctx, &league.Player{TeamID: 7, Name: "Fay"}))
		m.Players[0].Name = "Abi"
		if got := must(l.Player(ctx, 53)).Name; got != "Abi" {
			t.Errorf("the test was served %q", got)
		}

		check(l.RenameTeam(ctx, 8, "Greens"))
		check(l.EvictTeamName(ctx, 56))
	}).wantNone(t)
}

func TestAuditSkipsWritesThatOverlap(t *testing.T) {
	r := audit(t, func(m *league.Memory, cache *runtime.Cache) {
		l := league.NewCachedLeague(m, cache)
		check(league.NewCachedKeys(m, cache).Raise(ctx, 53, func() {
			var other sync.WaitGroup
			other.Go(func() { check(l.Disband(ctx, 7)) })
			other.Wait()
		}))
	}, "Teammates")
	r.wantNone(t)
	if !strings.Contains(r.log, "always overlapped another, or had no known end: Keys.Raise, League.Disband") {
		t.Errorf("the log does not list the writes:\n%s", r.log)
	}
}

func TestAuditListsWhatItCouldNotCheck(t *testing.T) {
	r := audit(t, func(m *league.Memory, cache *runtime.Cache) {
		m.Players = m.Players[:1]
		check(league.NewCachedLeague(m, cache).Disband(ctx, 99))
	}, "Plaeyr")
	for _, want := range []string{
		"writes that never ran: League.Release, League.Sign, League.Transfer",
		"evictions whose answer never changed: League.Disband (League.Page, League.Size)",
		"Plaeyr (there is no such method)",
	} {
		if !strings.Contains(r.log, want) {
			t.Errorf("the log lacks %q:\n%s", want, r.log)
		}
	}
}
