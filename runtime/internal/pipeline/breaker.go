package pipeline

import (
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
)

const (
	// TrustFor is how long after [Server.Vouch] a server is read.
	TrustFor      = time.Second
	probeInterval = 100 * time.Millisecond
)

// breaker makes commands fail at once while their server is unusable, until a probe in the
// background succeeds. Its times are those of package clock.
type breaker struct {
	down    atomic.Bool
	retired atomic.Bool // the server has left the cluster

	succeeded  atomic.Int64 // when the last batch that succeeded was created
	vouched    atomic.Int64
	distrusted atomic.Int64
}

// Down reports whether the breaker is open. It is not once nothing would probe the server.
func (s *Server) Down() bool { return s.down.Load() && !s.ended() }

// Vouch says that the server's data was found fit to read by a command sent at the given time.
// A zero time says that it is not fit.
func (s *Server) Vouch(sent time.Duration) { s.vouched.Store(int64(sent)) }

// Trusted reports whether a call that began at the given time may read the server. It may not
// after a broken connection, since another server may have answered the next one.
func (s *Server) Trusted(began time.Duration) bool {
	vouched := s.vouched.Load()
	return vouched > s.distrusted.Load() && began-time.Duration(vouched) < TrustFor
}

// Distrust is told of a broken connection. The server is not read until it is vouched for again.
func (s *Server) Distrust() {
	s.distrusted.Store(int64(clock.Now()))
	if !s.Down() {
		s.pipeline.config.Changed()
	}
}

// record opens the breaker at the first failure. The probe that follows at once closes it again if
// that was a false alarm.
func (s *Server) record(b *batch, err error) {
	if err == nil {
		s.succeeded.Store(int64(b.created))
		return
	}
	s.Distrust()
	if int64(b.created) < s.succeeded.Load() || s.ended() {
		return // a later batch got through, so one connection failed and not the server
	}
	if s.down.CompareAndSwap(false, true) {
		logger := s.pipeline.config.Logger
		logger.Warn("cachegen: Redis is unavailable; reads go to the origin", Describe(err, "server", s.name())...)
		s.pipeline.workers.Go(s.probeUntilUp)
	}
}

// probe deletes a key that never exists, which only a primary that works will do.
func (s *Server) probe() *Call { return Del(s.Key()) }

func (s *Server) probeUntilUp() {
	p := s.pipeline
	for !s.ended() {
		probe := s.probe()
		probe.server = s
		s.queueCalls([]*Call{probe}, insistent)
		if probe.batch.wait(p.workers.Context()) == nil && !IsReply(probe.Err(), "MOVED") {
			p.config.Logger.Info("cachegen: Redis is available again", "server", s.name())
			s.down.Store(false)
			p.config.Changed()
			return
		}
		p.workers.Sleep(probeInterval)
	}
}

func (s *Server) name() string {
	if s.pipeline.single != nil {
		return s.pipeline.single.Options().Addr
	}
	return s.addr
}
