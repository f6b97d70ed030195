package runtimetest_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/observe"
	"github.com/cachegen/cachegen/runtime/runtimetest"
	"github.com/cachegen/cachegen/runtime/runtimetest/internal/league"
)

// These test runtime.WithAudit, with which Audit checks hits.

func countReports(reports *atomic.Int32) runtime.Option {
	return runtime.WithAudit(1, func(observe.Mismatch) { reports.Add(1) })
}

func TestSamplingReportsAHitWhoseOriginNowFails(t *testing.T) {
	var reports atomic.Int32
	m := league.NewMemory()
	keys := league.NewCachedKeys(m, runtimetest.New(t, countReports(&reports)))
	must(keys.Salary(ctx, 53))
	check(m.Release(ctx, 53)) // Keys has no notfound=, so the origin's error is an ordinary one
	must(keys.Salary(ctx, 53))
	if reports.Load() != 1 {
		t.Errorf("%d reports, want one", reports.Load())
	}
}

func TestSamplingEvictsWhatItReports(t *testing.T) {
	var reports atomic.Int32
	m := league.NewMemory()
	l := league.NewCachedLeague(m, runtimetest.New(t, countReports(&reports)))
	must(l.Player(ctx, 53))
	check(m.Release(ctx, 53))
	must(l.Player(ctx, 53))
	if _, err := l.Player(ctx, 53); !errors.Is(err, league.ErrNoPlayer) || reports.Load() != 1 {
		t.Errorf("got %v after %d reports, want ErrNoPlayer after one", err, reports.Load())
	}
}

func TestCloseWaitsForSampledFindings(t *testing.T) {
	var reports atomic.Int32
	client := redis.NewClient(&redis.Options{Addr: miniredis.RunT(t).Addr()})
	defer func() { check(client.Close()) }()
	cache := must(runtime.New(client, "league", runtime.WithTimeout(10*time.Second), countReports(&reports)))
	m := league.NewMemory()
	l := league.NewCachedLeague(m, cache)
	must(l.Player(ctx, 53))
	m.Players[0].Name = "Amy"
	must(l.Player(ctx, 53))
	check(cache.Close())
	if reports.Load() != 1 {
		t.Errorf("%d reports by the end of Close, want one", reports.Load())
	}
}

func TestSamplingLeavesTheCallersArguments(t *testing.T) {
	m := league.NewMemory()
	cache := runtimetest.New(t, countReports(new(atomic.Int32)), ignoreMisuse)
	keys, names := league.NewCachedKeys(m, cache), []string{"Ann"}
	must(keys.Trimmed(ctx, names))
	m.TrimsArguments = true
	must(keys.Trimmed(ctx, names))
	stats := cache.Stats().Methods["league.Keys.Trimmed"]
	if !slices.Equal(names, []string{"Ann"}) || stats.Hits != 1 || stats.Loads != 2 {
		t.Errorf("the argument is %q after %d hits and %d loads, want Ann after 1 and 2", names, stats.Hits, stats.Loads)
	}
}

// ignoreMisuse keeps the report of an origin that changes its argument from failing the test.
func ignoreMisuse(c *engine.Config) error {
	c.Misuse = func(string) {}
	return nil
}
