package pipeline

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/clock"
)

// A caller that is alone with a nearby server sends its batch itself, since waking a sender and
// being woken by it takes about as long as Redis does. Without this, one caller with 5% misses and
// 1% writes loses a third of its speed.
//
// Such an attempt is short, and its failure proves nothing: the process may only have been short of
// CPU. The commands then go again through a sender, and the watchdog and the breaker judge that.

const (
	// A server is nearby if the last round trip took less than this, and a tenth of an attempt's time.
	nearby = time.Millisecond
	// A failed attempt costs a connection, so there is no other for this long.
	directPause = 10 * time.Second
	// A clone of the client is replaced this often, since it lacks the hooks that were added later.
	cloneLifetime = 100 * time.Millisecond
)

// direct is a server's state for such attempts. Its times are those of package clock.
type direct struct {
	sendingDirectly         bool
	lastTook, noDirectUntil time.Duration

	// clone has short timeouts. It belongs to the caller that is sending directly.
	clone  *redis.Client
	cloned time.Duration
}

// directTimeout is an attempt's time: one tick of the watchdog.
func (p *Pipeline) directTimeout() time.Duration { return p.config.Timeout / ticksPerTimeout }

// hasTimeForDirect reports whether an attempt would end before the caller's deadline.
func (p *Pipeline) hasTimeForDirect(ctx context.Context) bool {
	deadline, set := ctx.Deadline()
	return !set || time.Until(deadline) > p.directTimeout()
}

// keepsShortTimeouts reports whether the client can be relied on to end an attempt in time. It cannot
// if its options run the application's code, or if a managed server may have it relax its timeouts.
func (p *Pipeline) keepsShortTimeouts() bool {
	if p.single == nil {
		return false
	}
	options := p.single.Options()
	return options.Limiter == nil && options.OnConnect == nil && options.CredentialsProvider == nil &&
		options.CredentialsProviderContext == nil && options.StreamingCredentialsProvider == nil &&
		p.single.GetMaintNotificationsManager() == nil
}

// maySendDirectly reports whether a batch that has just been made may skip the queue.
func (s *Server) maySendDirectly(b *batch) bool {
	alone := len(s.queued)+len(s.inFlight) == 0 && s.lastCallers == 1 && !s.sendingDirectly
	quick := s.lastTook < min(nearby, s.pipeline.directTimeout()/10) && b.created > s.noDirectUntil && !s.Down()
	return alone && quick && s.pipeline.keepsShortTimeouts()
}

// sendDirectly sends a batch on the caller's goroutine.
func (s *Server) sendDirectly(b *batch) {
	timeout := s.pipeline.directTimeout()
	if b.created-s.cloned > cloneLifetime {
		s.clone, s.cloned = s.pipeline.single.WithTimeout(timeout), b.created
	}
	ctx, cancel := context.WithTimeout(uncached, timeout)
	defer cancel()
	err := s.send(ctx, s.clone, b)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.sendingDirectly, s.lastTook = false, clock.Now()-b.created
	if err == nil {
		s.finish(b, err)
		return
	}
	s.noDirectUntil = clock.Now() + directPause
	s.pipeline.config.Changed() // the next connection may lead to another server
	if b.mget != nil {
		b.err = ErrDisconnected // the caller reads again once it knows which
		close(b.done)
		return
	}
	b.calls = repeatable(b.calls)
	s.enqueue(b, ticksPerTimeout-1)
}
