package runtimetest_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"testing"
	"time"

	"github.com/cachegen/cachegen/runtime/runtimetest"
	"github.com/cachegen/cachegen/runtime/runtimetest/internal/league"
)

// exampleT stands in for the *testing.T of a test, and prints its errors.
type exampleT struct {
	testing.TB
	cleanups []func()
}

func (*exampleT) Helper()                           {}
func (*exampleT) Log(...any)                        {}
func (*exampleT) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }
func (t *exampleT) Cleanup(f func())                { t.cleanups = append(t.cleanups, f) }

func (t *exampleT) end() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}

// exampleM stands in for the *testing.M of TestMain.
type exampleM func()

func (m exampleM) Run() int {
	m()
	return 0
}

func ExampleNew() {
	t := new(exampleT)
	defer t.end()

	cache := runtimetest.New(t)
	store := league.NewCachedLeague(league.NewMemory(), cache)
	for range 3 {
		must(store.Player(context.Background(), 53))
	}
	fmt.Println(cache.Stats().Methods["league.League.Player"].Hits, "hits")
	// Output: 2 hits
}

func ExampleAdvance() {
	t := new(exampleT)
	defer t.end()

	origin, cache := league.NewMemory(), runtimetest.New(t)
	store := league.NewCachedLeague(origin, cache)
	fmt.Println(must(store.Player(context.Background(), 53)).Name)
	origin.Players[0].Name = "Amy"
	runtimetest.Advance(cache, time.Hour)
	fmt.Println(must(store.Player(context.Background(), 53)).Name)
	// Output:
	// Ann
	// Amy
}

func ExampleAudit() {
	t := new(exampleT)
	defer t.end()

	cache := runtimetest.New(t, runtimetest.Audit(t, "Page"))
	store := league.NewCachedLeague(league.NewMemory(), cache)
	check(store.Transfer(context.Background(), 53, 8))
	// Output:
	// League.Transfer(53, 8) left League.Size(7) stale: the cache has ret = 3, and the origin has 2.
	// Add to Transfer: //cache:evict Size
}

// This is the body of TestMain, which ends with os.Exit(suite.Run(m)).
func ExampleSuite() {
	suite := runtimetest.NewSuite("Page", "Sign", "Disband", "Release")
	cache, err := suite.New()
	if err != nil {
		log.Fatal(err)
	}
	store := league.NewCachedLeague(league.NewMemory(), cache)

	m := exampleM(func() { check(store.Transfer(context.Background(), 53, 8)) })
	fmt.Println("exit code", suite.Run(m))
	// Output:
	// League.Transfer(53, 8) left League.Size(7) stale: the cache has ret = 3, and the origin has 2.
	// Add to Transfer: //cache:evict Size
	// cachegen: the audit could not check
	//   skipped by name: Page, Sign, Disband, Release
	// exit code 1
}

// Tests that make a store each can still share one list of what none of them has checked.
func ExampleSuite_Audit() {
	suite := runtimetest.NewSuite()
	suite.Run(exampleM(func() {
		t := new(exampleT)
		defer t.end()
		league.NewCachedKeys(league.NewMemory(), runtimetest.New(t, suite.Audit(t)))
	}))
	// Output:
	// cachegen: the audit could not check
	//   writes that never ran: Keys.Raise
	//   reads that never gave a row: Keys.Salary, Keys.Shuffled, Keys.Teammates, Keys.Trimmed
}
