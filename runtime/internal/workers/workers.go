// Package workers tracks a cache's goroutines, so that closing it can stop them and wait for them.
package workers

import (
	"context"
	"sync"
	"time"
)

// Group is a set of goroutines with one stop signal. Unlike a [sync.WaitGroup], it may be added to while it is being
// stopped.
type Group struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	running sync.WaitGroup
}

// NewGroup returns an empty group.
func NewGroup() *Group {
	ctx, cancel := context.WithCancel(context.Background())
	return &Group{ctx: ctx, cancel: cancel}
}

// Context is cancelled when the group is stopped.
func (g *Group) Context() context.Context { return g.ctx }

// Go runs work on a new goroutine, or reports false if the group has been stopped.
func (g *Group) Go(work func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return false
	}
	g.running.Go(work)
	return true
}

// Sleep pauses for d, and reports false if the group was stopped first.
func (g *Group) Sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-g.ctx.Done():
		return false
	}
}

// Stop signals the goroutines and waits until they have ended or ctx has.
func (g *Group) Stop(ctx context.Context) {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()

	ended := make(chan struct{})
	go func() {
		g.running.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-ctx.Done():
	}
}
