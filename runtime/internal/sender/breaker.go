package sender

import (
	"strings"
	"sync/atomic"
	"time"
)

const (
	// A server must have taken a write this recently for its reads to be trusted: a replica misses evictions.
	probeValidity = time.Second
	probeInterval = 100 * time.Millisecond
)

// breaker makes commands fail at once while their server is unusable, until a probe in the background succeeds.
type breaker struct {
	down      atomic.Bool
	retired   atomic.Bool
	probeKey  atomic.Pointer[string]
	probed    atomic.Int64 // when the last probe that succeeded was queued; 0 for never
	succeeded atomic.Int64 // likewise for any batch
}

// isDown is false once the shard has ended, since nothing would probe it.
func (sh *shard) isDown() bool { return sh.down.Load() && !sh.ended() }

func (sh *shard) needsProbe(at time.Duration) bool {
	probed := time.Duration(sh.probed.Load())
	return sh.sender.alwaysProbe || probed == 0 || at-probed > probeValidity || sh.down.Load()
}

// record opens the breaker at the first failure, since the probe that follows at once closes it again if that was a false alarm.
func (sh *shard) record(b *batch, err error) {
	if err == nil {
		sh.succeeded.Store(int64(b.created))
		return
	}
	if int64(b.created) < sh.succeeded.Load() || sh.ended() {
		return // a later batch got through, so one connection failed and not the server
	}
	if sh.down.CompareAndSwap(false, true) {
		sh.sender.Logger.Warn("cachegen: Redis is unavailable; reads go to the origin", "server", sh.name(), "cause", Cause(err))
		sh.sender.workers.Go(sh.probeUntilUp)
	}
}

func (sh *shard) probeUntilUp() {
	for !sh.ended() {
		probe := Del(*sh.probeKey.Load())
		probe.shard = sh
		sh.enqueueCalls([]*Call{probe}, false, true)
		if probe.batch.Load().wait(sh.sender.workers.Context()) == nil {
			sh.sender.Logger.Info("cachegen: Redis is available again", "server", sh.name())
			sh.down.Store(false)
			return
		}
		sh.sender.workers.Sleep(probeInterval)
	}
}

func (sh *shard) name() string {
	if sh.sender.single != nil {
		return sh.sender.single.Options().Addr
	}
	return sh.addr
}

// Cause describes an error for a log. Redis quotes keys, and so arguments, in some of its errors; those are cut short.
func Cause(err error) string {
	text := err.Error()
	if isReply(err) {
		text, _, _ = strings.Cut(text, "'")
	}
	return text
}
