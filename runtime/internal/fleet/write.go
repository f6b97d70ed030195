package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// Begin records what a write may change, before its origin runs, and returns the records for
// [Fleet.Finish]. If they cannot be written, the write goes ahead all the same.
func (f *Fleet) Begin(ctx context.Context, targets []store.Target, unknown []Whole) (records []string) {
	f.Await(ctx, clock.Now()) // other builds must hear of this one before it writes
	parts := record{Targets: targets, Unknown: unknown, Next: firstRepeat}.due(lease)
	for _, part := range parts {
		records = append(records, part.Text)
	}
	f.journal.own(records...)
	_ = f.store.Journal(parts, nil)
	return records
}

// Outcome says how sure it is that a write has committed, or never will, by the time that it ends.
type Outcome int

// The outcomes, from the surest.
const (
	// Succeeded is a write that has committed.
	Succeeded Outcome = iota
	// Refused is an ordinary error. The targets are evicted once more, in case it hid a commit.
	Refused
	// Unsettled is a write that may commit at any time, as one that lost its connection, its context or its
	// goroutine may. Its targets are evicted again and again.
	Unsettled
)

// Write is what is owed once a write has ended.
type Write struct {
	Records []string
	Targets []store.Target
	// Unknown is set for an unsettled write that cannot say what it has changed.
	Unknown []Whole
	Outcome Outcome
}

// Finish evicts a write's targets, removes its records, and waits for the processes that keep local
// copies. An error means that the eviction has not reached Redis, and will be replayed.
func (f *Fleet) Finish(w Write) error {
	eviction := store.Eviction{Targets: w.Targets, Remove: w.Records}
	lag := f.config.ReplicaLag
	switch w.Outcome {
	case Refused:
		eviction.Add = record{Targets: w.Targets}.due(firstRepeat + lag)
	case Unsettled:
		eviction.Add = record{Targets: w.Targets, Unknown: w.Unknown, Next: repeatAfter(firstRepeat)}.due(firstRepeat)
	}
	if lag > 0 {
		// A filter's build waits out the lag itself.
		isMember := func(t store.Target) bool { return t.Member != 0 }
		again := record{Targets: slices.DeleteFunc(slices.Clone(w.Targets), isMember)}
		eviction.Add = append(eviction.Add, again.due(lag)...)
	}

	f.journal.disown(w.Records...)
	err := f.evict(eviction, true)
	f.evictWhole(w.Unknown)
	if err != nil {
		return fmt.Errorf("cachegen: the eviction has not reached Redis and will be replayed: %w", err)
	}
	return nil
}

var errKeepersUntold = errors.New("the processes that keep local copies could not be told")

// evict sends an eviction with its notice. What fails goes to the backlog.
func (f *Fleet) evict(eviction store.Eviction, awaitKeepers bool) error {
	evicted := f.evictedKeys(eviction.Targets)
	var notice *notice
	if len(evicted) > 0 {
		notice = f.newNotice(f.familiesOfKeys(evicted), evicted)
		defer f.acks.forget(notice)
		eviction.Notice = &notice.Notice
	}
	f.servers.lastEviction.Store(int64(clock.Now()))
	result := f.store.Evict(eviction)
	f.servers.lastEviction.Store(int64(clock.Now()))

	if !result.Journalled {
		f.journal.sendLater(eviction.Add, eviction.Remove)
	}
	if notice != nil && !result.Notified {
		for _, key := range evicted {
			if f.View().kept[f.config.Space.FamilyOf(key)] {
				result.Failed, result.Err = append(result.Failed, key), cmp.Or(result.Err, errKeepersUntold)
			}
		}
	}
	f.addToBacklog(result.Failed)

	// Only now, or a read in between could bring back from Redis what is dropped here.
	keeper := f.currentKeeper()
	for _, key := range evicted {
		f.config.Evicted(key)
		if keeper != nil {
			keeper.Evict(key)
		}
	}
	if notice != nil && awaitKeepers {
		f.awaitKeepers(notice, result)
	}
	return result.Err
}

// evictedKeys returns the keys that the targets delete or change, the tags' epochs included.
func (f *Fleet) evictedKeys(targets []store.Target) (evicted []string) {
	lastEpoch := ""
	for _, target := range targets {
		if target.Member == 0 {
			evicted = append(evicted, target.Key)
		}
		if epoch := f.config.Space.EpochOf(target.Key); epoch != "" && epoch != lastEpoch {
			evicted, lastEpoch = append(evicted, epoch), epoch
		}
	}
	return evicted
}

func (f *Fleet) familiesOfKeys(evicted []string) (families []keys.Family) {
	for _, key := range evicted {
		if family := f.config.Space.FamilyOf(key); !slices.Contains(families, family) {
			families = append(families, family)
		}
	}
	return families
}

// Sweep deletes whole families on every server, and then drops every process's copies of them.
func (f *Fleet) Sweep(ctx context.Context, sweep store.Sweep) error {
	f.servers.lastEviction.Store(int64(clock.Now()))
	err := f.store.Sweep(ctx, sweep)
	f.FlushCopies()
	if err != nil {
		return err
	}
	notice := f.newNotice(sweep.Families, nil)
	defer f.acks.forget(notice)
	result := f.store.Evict(store.Eviction{Notice: &notice.Notice})
	f.awaitKeepers(notice, result)
	if !result.Notified {
		return errKeepersUntold
	}
	return nil
}
