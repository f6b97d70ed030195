// Package observe is what a cache tells of itself: counters, and a hook for metrics and traces. None of it holds arguments or values.
package observe

import (
	"context"
	"time"
)

// Observer is told of everything that a cache counts. It is called on the callers' goroutines, so it must be quick and safe for
// concurrent use.
type Observer interface {
	// Event reports something that has happened.
	Event(ctx context.Context, event Event)
	// Load surrounds a call of the origin, which gets the returned context. The end function is always called.
	Load(ctx context.Context, method string) (_ context.Context, end func(failed bool))
}

// Event is one or more occurrences of a kind.
type Event struct {
	// Method is the method's name in keys, such as "users.Users.GetByID".
	Method string
	Kind   Kind
	// Count is more than 1 where a batch or a write covers several entries.
	Count int
	// Duration is set for Load and LockWait.
	Duration time.Duration
}

// Kind is a kind of event. [MethodStats] has a field for each, and says what it means.
type Kind int

// The kinds of event.
const (
	Hit Kind = iota
	LocalHit
	NullHit
	StaleHit
	Miss
	Bypass
	Fallback
	BloomRefusal
	Load
	LoadError
	LockWait
	RefusedStore
	Uncacheable
	Eviction
	AuditMismatch
)

var kindNames = [...]string{
	Hit: "hit", LocalHit: "local_hit", NullHit: "null_hit", StaleHit: "stale_hit", Miss: "miss", Bypass: "bypass", Fallback: "fallback",
	BloomRefusal: "bloom_refusal", Load: "load", LoadError: "load_error", LockWait: "lock_wait", RefusedStore: "refused_store",
	Uncacheable: "uncacheable", Eviction: "eviction", AuditMismatch: "audit_mismatch",
}

// Kinds is the number of kinds, which count from zero.
const Kinds = len(kindNames)

// String returns a name for use as a label, such as "local_hit".
func (k Kind) String() string { return kindNames[k] }

// Stats is a snapshot of a cache's counters and state.
type Stats struct {
	// Methods has the methods that have been called, by name.
	Methods map[string]MethodStats
	// Backlog is the number of evicted keys that have not reached Redis yet.
	Backlog int
	// Sweeping is set from an overflow of the backlog until the namespace has been swept.
	Sweeping bool
	// OpenBreakers is the number of Redis servers that count as unavailable.
	OpenBreakers int
}

// MethodStats counts since the cache was made. A batch counts each id.
type MethodStats struct {
	Hits          uint64 // answered by Redis
	LocalHits     uint64 // answered from process memory
	NullHits      uint64 // hits of either tier that found a null entry
	StaleHits     uint64 // answered past the ttl, under stale= or staleiferror=
	Misses        uint64 // had to load, or to wait for a load
	Bypasses      uint64 // skipped the cache: Bypass, a transaction, a lock, or if=
	Fallbacks     uint64 // misses that could not use Redis
	BloomRefusals uint64 // misses that the Bloom filter answered

	Loads      uint64 // calls of the origin for misses and refreshes
	LoadErrors uint64 // loads that failed or panicked; a not-found is no failure
	LoadTime   time.Duration

	LockWaits    uint64 // waits for another caller's load, or for the lock of a lock method
	LockWaitTime time.Duration

	RefusedStores   uint64 // loads that were not stored, because an eviction overtook them
	Uncacheable     uint64 // keys or values that are past a limit or cannot be kept exactly
	Evictions       uint64 // targets evicted
	AuditMismatches uint64 // audited hits that differed from the origin
}

// Mismatch is an entry that differs from the origin's answer although no write raced with it: an eviction is missing.
type Mismatch struct {
	Method string
	// Key is the entry's key in Redis. It shows the arguments unless the method is secret, so keep it out of logs.
	Key string
}
