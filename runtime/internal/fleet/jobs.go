package fleet

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/cachegen/cachegen/runtime/internal/clock"
)

// jobs are the sweeps that run in the background, one of each name at a time.
type jobs struct {
	mu      sync.Mutex
	running map[string]chan struct{}
}

// startJob does nothing if a job of that name is running. A heartbeat follows a job that has
// succeeded, to tell the others.
func (f *Fleet) startJob(name string, work func(context.Context) (succeeded bool)) {
	j := &f.jobs
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.running[name] != nil {
		return
	}
	done := make(chan struct{})
	started := f.workers.Go(func() {
		succeeded := work(f.workers.Context())
		j.mu.Lock()
		delete(j.running, name)
		j.mu.Unlock()
		if succeeded {
			f.AwaitBeatAfter(f.workers.Context(), clock.Now())
		}
		close(done)
	})
	if started {
		if j.running == nil {
			j.running = make(map[string]chan struct{})
		}
		j.running[name] = done
	}
}

// wait returns when the jobs that are running now have ended, or ctx has.
func (j *jobs) wait(ctx context.Context) {
	j.mu.Lock()
	running := slices.Collect(maps.Values(j.running))
	j.mu.Unlock()
	for _, done := range running {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}
