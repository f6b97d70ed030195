// Package observe is what a cache tells of itself: counters, and a hook for metrics and traces. None of it holds
// arguments or values.
package observe

import (
	"context"
	"time"
)

// Observer is told of everything that a cache counts. It is called on the callers' goroutines, so it must be quick and
// safe for concurrent use.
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
	// Duration is set for Load and LockWait. For ShadowHit it is the time that the hit would have saved,
	// which is negative if the origin was quicker than Redis.
	Duration time.Duration
	// Reason is set for Miss and Bypass.
	Reason Reason
	// Bytes is the size of the entry, for Store.
	Bytes int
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
	Store
	ShadowHit
	ShadowMismatch
	ContextLeak
	FilledArgument
	UntoldTransaction
)

var kindNames = [...]string{
	Hit: "hit", LocalHit: "local_hit", NullHit: "null_hit", StaleHit: "stale_hit",
	Miss: "miss", Bypass: "bypass", Fallback: "fallback", BloomRefusal: "bloom_refusal",
	Load: "load", LoadError: "load_error", LockWait: "lock_wait",
	Store: "store", RefusedStore: "refused_store", Uncacheable: "uncacheable", Eviction: "eviction",
	AuditMismatch: "audit_mismatch", ShadowHit: "shadow_hit", ShadowMismatch: "shadow_mismatch",
	ContextLeak: "context_leak", FilledArgument: "filled_argument", UntoldTransaction: "untold_transaction",
}

// Kinds is the number of kinds, which count from zero.
const Kinds = len(kindNames)

// String returns a name for use as a label, such as "local_hit".
func (k Kind) String() string { return kindNames[k] }

// Reason says why a read missed or skipped the cache.
type Reason int

// The reasons.
const (
	NoReason Reason = iota

	NotStored   // Redis had nothing: never loaded, expired, or evicted by its key
	TagEvicted  // one of the entry's tags was evicted
	Expired     // the entry was past its ttl, and is kept only for staleiferror=
	Loading     // another caller was loading it
	Unreadable  // the entry was another build's, past its until=, or garbage
	Unavailable // Redis did not answer, or was being swept

	Bypassed         // Bypass, a transaction, a lock, or a cache that is closed
	Condition        // if= was false
	SwitchedOff      // the mode is off
	BuildsDisagree   // another build caches the method differently
	DependsOnContext // the origin reads a context value that is not in the key
	FillsArguments   // the origin changes an argument
)

var reasonNames = [...]string{
	NoReason: "", NotStored: "not_stored", TagEvicted: "tag_evicted", Expired: "expired", Loading: "loading",
	Unreadable: "unreadable", Unavailable: "unavailable", Bypassed: "bypassed", Condition: "condition",
	SwitchedOff: "switched_off", BuildsDisagree: "builds_disagree", DependsOnContext: "depends_on_context",
	FillsArguments: "fills_arguments",
}

// Reasons is the number of reasons, which count from zero.
const Reasons = len(reasonNames)

// String returns a name for use as a label, such as "tag_evicted".
func (r Reason) String() string { return reasonNames[r] }

// Stats is a snapshot of a cache's counters and state.
type Stats struct {
	// Methods has the methods that have been called, by name.
	Methods map[string]MethodStats
	// Backlog is the number of evicted keys that have not reached Redis yet.
	Backlog int
	// Sweeping is set from an overflow of the backlog until its methods and tags have been swept.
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
	Bypasses      uint64 // skipped the cache
	Fallbacks     uint64 // misses that could not use Redis
	BloomRefusals uint64 // misses that the Bloom filter answered
	// Reasons counts the misses and the bypasses by their [Reason].
	Reasons [Reasons]uint64

	Loads      uint64 // calls of the origin for misses and refreshes
	LoadErrors uint64 // loads that failed or panicked; a not-found is no failure
	LoadTime   time.Duration

	LockWaits    uint64 // waits for another caller's load, or for the lock of a lock method
	LockWaitTime time.Duration

	Stores          uint64 // entries stored
	StoredBytes     uint64 // their size in Redis, without their keys
	RefusedStores   uint64 // loads that were not stored, because an eviction overtook them
	Uncacheable     uint64 // keys or values that are past a limit or cannot be kept exactly
	Evictions       uint64 // targets evicted
	AuditMismatches uint64 // audited hits that differed from the origin

	ShadowHits       uint64 // reads in shadow mode that would have been hits
	ShadowTimeSaved  time.Duration
	ShadowMismatches uint64 // those of them that differed from the origin

	ContextLeaks       uint64 // loads that read a context value which is not in the key
	FilledArguments    uint64 // loads that changed an argument
	UntoldTransactions uint64 // writes in a transaction that the cache was not told of
}

// Mismatch is an entry that differs from the origin's answer although no write raced with it: an eviction is missing.
type Mismatch struct {
	Method string
	// Key is the entry's key in Redis. It shows the arguments unless the method is secret, so keep it out of logs.
	Key string
}
