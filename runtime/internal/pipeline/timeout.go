package pipeline

import (
	"runtime"
	"slices"
	"time"
)

const (
	// The timeout is counted in ticks of a goroutine that queues for the CPU as a sender does. Time
	// in which the process was starved or paused then does not count as Redis's silence.
	ticksPerTimeout = 20
	// stuckGrace is how long a sender that was given up on may go on, so that a slow handshake or
	// credentials provider still leaves a connection for the next batch.
	stuckGrace = 10 * time.Second
)

// watch is the server's watchdog. It fails the batches that are overdue, and ends when it finds
// none to watch. One goroutine for the server is cheaper than a timer for each call.
func (s *Server) watch() {
	tick := time.NewTicker(s.pipeline.config.Timeout / ticksPerTimeout)
	defer tick.Stop()
	closing := s.pipeline.workers.Context().Done()
	for watching := true; watching; {
		select {
		case <-tick.C:
		case <-closing:
			closing = nil
		}
		runtime.Gosched()

		var overdue []*batch
		overdue, watching = s.tick()
		for _, b := range overdue {
			s.finish(b, ErrTimeout)
		}
	}
}

// tick removes the overdue batches, and reports whether any others are left.
func (s *Server) tick() (overdue []*batch, watching bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ticks++
	for len(s.queued) > 0 && s.queued[0].deadline < s.ticks {
		overdue = append(overdue, s.queued[0])
		s.queued = slices.Delete(s.queued, 0, 1)
	}
	for len(s.inFlight) > 0 && s.inFlight[0].deadline < s.ticks {
		b := s.inFlight[0]
		overdue = append(overdue, b)
		s.inFlight = slices.Delete(s.inFlight, 0, 1)
		time.AfterFunc(stuckGrace, b.sender.cancel)
		s.senders--
		s.stuck++
		if len(s.queued) > 0 {
			s.dispatch()
		}
	}
	s.watching = len(s.queued)+len(s.inFlight) > 0
	return overdue, s.watching
}
