package integration

import (
	"context"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
)

// waitingForLoads counts the goroutines that have joined another caller's load.
func waitingForLoads() int {
	var stacks strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&stacks, 2) // a Builder cannot fail
	return strings.Count(stacks.String(), ").awaitFlights(")
}

// pause stops the first caller of its hook until it is opened.
type pause struct {
	used            atomic.Bool
	reached, opened chan struct{}
	open            func()
}

func newPause(t testing.TB) *pause {
	p := &pause{reached: make(chan struct{}), opened: make(chan struct{})}
	p.open = sync.OnceFunc(func() { close(p.opened) })
	t.Cleanup(p.open)
	return p
}

func (p *pause) hook(context.Context, []int64) error {
	if p.used.CompareAndSwap(false, true) {
		close(p.reached)
		<-p.opened
	}
	return nil
}

func (p *pause) await(t testing.TB) {
	t.Helper()
	await(t, p.reached)
}

// pauseNextRead stops the next load after it has read its rows.
func (db *database) pauseNextRead(t testing.TB) *pause {
	p := newPause(t)
	db.onRead(p.hook)
	return p
}

type result[T any] struct {
	value T
	err   error
}

func async[T any](call func() (T, error)) <-chan result[T] {
	done := make(chan result[T], 1)
	go func() {
		value, err := call()
		done <- result[T]{value, err}
	}()
	return done
}

func asyncErr(call func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	return done
}

func await[T any](t testing.TB, ch <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-ch:
	case <-time.After(patience):
		t.Fatal("timed out")
	}
	return value
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	redistest.Eventually(t, patience, what, done)
}
