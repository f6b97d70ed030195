package local

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

const (
	// Keys that share a slot evict each other's copies, which costs a read from Redis.
	slotCount = 1 << 18
	// overhead is about the bytes that a copy needs besides its key, its answer and its tags.
	overhead = 220
)

// tier is all the copies of one cache.
//
// An eviction does not look for the copies that it affects. It stamps its key's slot with its place
// in the cache's order, and a copy is good while none of its slots has a stamp later than the start
// of the call that read it. So a tag is evicted in constant time, and a slow read cannot put an old
// value back.
type tier struct {
	cache   *engine.Cache
	copies  *otter.Cache[uint64, kept]
	seed    maphash.Seed
	notices *store.Subscription
	lease   lease

	flushed atomic.Uint64
	evicted [slotCount]atomic.Uint64
}

// kept is a copy, and what it depends on.
type kept struct {
	engine.Copy
	method   *method
	key      string
	slot     uint32
	tagSlots []uint32
}

func newTier(c *engine.Cache) *tier {
	t := &tier{cache: c, seed: maphash.MakeSeed()}
	t.copies = otter.Must(&otter.Options[uint64, kept]{
		MaximumWeight: uint64(c.Config.LocalBytes),
		Weigher:       func(_ uint64, k kept) uint32 { return k.size() },
		Executor:      func(maintain func()) { maintain() }, // no goroutines for Close to miss
	})
	t.notices = c.Store.Subscribe("local copies", t.receive, c.Space.NoticeChannel())
	c.Fleet.SetKeeper(t)
	return t
}

func (t *tier) get(m *method, key []byte, now time.Duration) (engine.Copy, bool) {
	k, found := t.copies.GetIfPresent(maphash.Bytes(t.seed, key))
	return k.Copy, found && k.method == m && k.key == string(key) && t.good(&k, now)
}

func (t *tier) good(k *kept, now time.Duration) bool {
	if now-k.Began >= k.FreshFor || int64(now) >= t.lease.end.Load() || t.flushed.Load() > k.Order {
		return false
	}
	wasEvicted := func(slot uint32) bool { return t.evicted[slot].Load() > k.Order }
	return !wasEvicted(k.slot) && !slices.ContainsFunc(k.tagSlots, wasEvicted)
}

func (t *tier) put(m *method, key string, tags []string, answer engine.Copy) {
	k := kept{Copy: answer, method: m, slot: fleet.HashOf(key) % slotCount, tagSlots: make([]uint32, len(tags))}
	for i, tag := range tags {
		k.tagSlots[i] = fleet.HashOf(tag) % slotCount
	}
	if !t.good(&k, clock.Now()) {
		return
	}
	// The texts share one allocation, so that a hit reads memory in few places, and nothing else of
	// the entry that they came from stays alive.
	texts := key + answer.Payload
	k.key, k.Payload, k.Lacked = texts[:len(key)], texts[len(key):], strings.Clone(answer.Lacked)
	t.copies.Set(maphash.String(t.seed, key), k)
}

func (k *kept) size() uint32 {
	return uint32(overhead + len(k.key) + len(k.Payload) + 4*len(k.tagSlots))
}

// Evict implements fleet.Keeper.
func (t *tier) Evict(key string) { t.evictHash(fleet.HashOf(key)) }

func (t *tier) evictHash(hash uint32) { t.stamp(&t.evicted[hash%slotCount]) }

// Flush implements fleet.Keeper.
func (t *tier) Flush() {
	t.stamp(&t.flushed)
	t.copies.InvalidateAll()
}

// stamp never moves a stamp back, as the slower of two evictions could.
func (t *tier) stamp(stamp *atomic.Uint64) {
	now := t.cache.Tick()
	for old := stamp.Load(); old < now && !stamp.CompareAndSwap(old, now); {
		old = stamp.Load()
	}
}
