// Package local is the in-process tier: decoded values, and the record of evictions that says which of them may still be served.
//
// An eviction does not look for the copies that it affects. It stamps its key's stripe with the time on the cache's logical clock, and a
// copy is good while none of its stripes has a stamp later than the start of the read that made it. So a tag is evicted in constant
// time, and a slow read cannot put an old value back.
package local

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
)

const (
	// PingInterval is how often the subscription must be checked.
	PingInterval = 200 * time.Millisecond
	// The tier is unused unless the subscription was known to be whole this recently.
	trustFor      = 900 * time.Millisecond
	startPatience = 50 * time.Millisecond

	// Keys that share a stripe evict each other's copies, which costs a read from Redis.
	stripeCount = 1 << 18
	// overhead approximates the bytes that a copy needs besides its key and value.
	overhead = 200
)

// Tier is safe for concurrent use.
type Tier struct {
	clock        *atomic.Uint64
	copies       *otter.Cache[string, *kept]
	started      chan struct{}
	start        func()
	flushed      atomic.Uint64
	trustedUntil atomic.Int64
	evicted      [stripeCount]atomic.Uint64
}

// kept is a value that nobody changes. Its type is the business of the method that it belongs to.
type kept struct {
	value any

	asOf    uint64
	expires time.Duration
	weight  uint32
	stripes []uint32
	inline  [2]uint32
}

// New returns a tier that stays unused until it is told that its subscription is alive.
func New(maxBytes int64, clock *atomic.Uint64) *Tier {
	started := make(chan struct{})
	t := &Tier{clock: clock, started: started, start: sync.OnceFunc(func() { close(started) }), copies: otter.Must(&otter.Options[string, *kept]{
		MaximumWeight: uint64(maxBytes),
		Weigher:       func(_ string, c *kept) uint32 { return c.weight },
		Executor:      func(maintain func()) { maintain() }, // no goroutines for Close to miss
	})}
	time.AfterFunc(startPatience, t.start)
	return t
}

// AwaitStart waits briefly for the first subscription, so that the first reads of a process are kept too.
func (t *Tier) AwaitStart(ctx context.Context) {
	if t.trustedUntil.Load() != 0 {
		return
	}
	select {
	case <-t.started:
	case <-ctx.Done():
	}
}

var start = time.Now()

// Now is the time in which copies expire.
func Now() time.Duration { return time.Since(start) }

// Get returns the value for key, or nil. It does not keep key.
func (t *Tier) Get(key string, now time.Duration) any {
	c, found := t.copies.GetIfPresent(key)
	if !found || !t.good(c, now) {
		return nil
	}
	return c.value
}

func (t *Tier) good(c *kept, now time.Duration) bool {
	if now >= c.expires || int64(now) >= t.trustedUntil.Load() || t.flushed.Load() > c.asOf {
		return false
	}
	for _, stripe := range c.stripes {
		if t.evicted[stripe].Load() > c.asOf {
			return false
		}
	}
	return true
}

// Put keeps a value of about size bytes, read by a call that began at asOf, until it expires or key or one of tags is evicted.
func (t *Tier) Put(key string, tags []string, value any, size int, asOf uint64, expires time.Duration) {
	c := &kept{value: value, asOf: asOf, expires: expires, weight: uint32(overhead + len(key) + size + 4*len(tags))}
	c.stripes = append(c.inline[:0], stripeOf(key))
	for _, tag := range tags {
		c.stripes = append(c.stripes, stripeOf(tag))
	}
	if t.good(c, Now()) {
		t.copies.Set(key, c)
	}
}

// Evict drops the copies that depend on key. Call it after Redis has answered the DEL, or a read in between could restore them.
func (t *Tier) Evict(key string) { t.stamp(&t.evicted[stripeOf(key)]) }

// Flush drops every copy.
func (t *Tier) Flush() {
	t.stamp(&t.flushed)
	t.copies.InvalidateAll()
}

// stamp never moves a stamp back, as a slower of two evictions could.
func (t *Tier) stamp(stamp *atomic.Uint64) {
	now := t.clock.Add(1)
	for old := stamp.Load(); old < now && !stamp.CompareAndSwap(old, now); {
		old = stamp.Load()
	}
}

// FlushNotice is the message that makes other processes drop every copy.
const FlushNotice = ""

// AppendNotice adds an evicted key to a message for other processes.
func AppendNotice(message []byte, key string) []byte {
	return binary.BigEndian.AppendUint32(message, hash(key))
}

// Message takes a notice from another process.
func (t *Tier) Message(notice string) {
	if notice == FlushNotice || len(notice)%4 != 0 {
		t.Flush()
		return
	}
	for ; notice != ""; notice = notice[4:] {
		t.stamp(&t.evicted[binary.BigEndian.Uint32([]byte(notice[:4]))%stripeCount])
	}
}

// Alive extends the trust in the subscription. A new one starts with an empty tier; one that was only slow has missed nothing.
func (t *Tier) Alive(until time.Time) {
	if t.trustedUntil.Load() == 0 {
		t.Flush()
	}
	t.trustedUntil.Store(int64(until.Sub(start) + trustFor))
	t.start()
}

// Lost ends the trust in the subscription.
func (t *Tier) Lost() {
	t.trustedUntil.Store(0)
	t.Flush()
	t.start()
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// hash must be the same in every process and build.
func hash(key string) uint32 { return crc32.Checksum([]byte(key), castagnoli) }

func stripeOf(key string) uint32 { return hash(key) % stripeCount }
