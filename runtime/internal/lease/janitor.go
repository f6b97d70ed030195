package lease

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/sender"
	"github.com/cachegen/cachegen/runtime/internal/workers"
)

const (
	// Leases past this number are left to expire.
	maxAbandoned  = 100_000
	retryInterval = 50 * time.Millisecond
)

// Janitor releases leases whose obtain or release went unanswered. Left alone, they would block their keys for a whole TTL after Redis is back.
type Janitor struct {
	sender  *sender.Sender
	workers *workers.Group

	mu        sync.Mutex
	abandoned []*Lease
	working   bool
}

// NewJanitor returns a janitor that works on a goroutine of the group while it has leases.
func NewJanitor(s *sender.Sender, group *workers.Group) *Janitor {
	return &Janitor{sender: s, workers: group}
}

// Abandon hands over a lease whose Obtain has been run.
func (j *Janitor) Abandon(l *Lease) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.abandoned) < maxAbandoned {
		j.abandoned = append(j.abandoned, l)
	}
	if !j.working {
		j.working = j.workers.Go(j.work)
	}
}

func (j *Janitor) work() {
	var left []*Lease
	for {
		j.mu.Lock()
		left, j.abandoned = append(left, j.abandoned...), nil
		j.working = len(left) > 0
		j.mu.Unlock()
		if len(left) == 0 {
			return
		}
		if left = j.release(left[:min(len(left), maxAbandoned)]); len(left) > 0 && !j.workers.Sleep(retryInterval) {
			return
		}
	}
}

// release returns the leases that it got no answer for.
func (j *Janitor) release(leases []*Lease) []*Lease {
	releases := make(map[*Lease]*sender.Call)
	var calls []*sender.Call
	for _, l := range leases {
		if j.sender.Up(l.key) {
			l.Obtain.Settle() // or the release could overtake it
			releases[l] = l.Release()
			calls = append(calls, releases[l])
		}
	}
	j.sender.Run(context.Background(), calls...)
	return slices.DeleteFunc(leases, func(l *Lease) bool { return releases[l] != nil && releases[l].Answered() })
}
