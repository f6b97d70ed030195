package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

const (
	replayInterval = 50 * time.Millisecond
	// Past this many keys, the backlog keeps only their families, and sweeps those.
	maxBacklog = 100_000
)

// backlog is the evictions that have not reached Redis. Until they have, this process does not read
// their keys. Each has the serial of its last failure, which an earlier replay does not settle.
type backlog struct {
	// behind spares readers the lock while nothing is pending.
	behind atomic.Bool

	mu       sync.RWMutex
	keys     map[string]uint64
	families map[keys.Family]uint64
	serial   uint64
	// touched has the family of every key since the backlog was last empty.
	touched map[Whole]bool

	// These belong to the heartbeat: the record that stands for the backlog, and its families.
	record   []string
	recorded []Whole
}

// Pending reports whether Redis may still hold, at key, what this process has evicted. Ask before
// reading the key, not after.
func (f *Fleet) Pending(key string) bool {
	b := &f.backlog
	if !b.behind.Load() {
		return false
	}
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.keys[key] != 0 || b.families[f.config.Space.FamilyOf(key)] != 0
}

// Backlog counts the keys that wait for a replay, and reports whether a sweep is owed.
func (f *Fleet) Backlog() (count int, sweeping bool) {
	b := &f.backlog
	b.mu.RLock()
	defer b.mu.RUnlock()
	return len(b.keys), len(b.families) > 0
}

func (f *Fleet) addToBacklog(failed []string) {
	if len(failed) == 0 {
		return
	}
	b, space := &f.backlog, f.config.Space
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.behind.Load() {
		b.keys, b.families, b.touched = map[string]uint64{}, map[keys.Family]uint64{}, map[Whole]bool{}
		b.behind.Store(true)
		f.config.Logger.Warn("cachegen: evictions are failing; they will be replayed, " +
			"and until then this process does not read their keys")
		f.workers.Go(func() { _ = f.drainBacklog(f.workers.Context()) })
	}
	b.serial++
	for _, key := range failed {
		family := space.FamilyOf(key)
		b.touched[Whole(family)] = true
		if b.families[family] != 0 {
			b.families[family] = b.serial
		} else {
			b.keys[key] = b.serial
		}
	}
	if len(b.keys) > maxBacklog {
		f.config.Logger.Warn("cachegen: too many evictions to keep; their methods and tags will be swept")
		for key := range b.keys {
			b.families[space.FamilyOf(key)] = b.serial
		}
		b.keys = map[string]uint64{}
	}
}

// drainBacklog replays the backlog until it is empty or ctx ends.
func (f *Fleet) drainBacklog(ctx context.Context) error {
	for f.backlog.behind.Load() {
		select {
		case <-time.After(replayInterval):
		case <-ctx.Done():
			return fmt.Errorf("cachegen: evictions did not reach Redis before Close, "+
				"so old entries may be served until they expire: %w", ctx.Err())
		}
		if f.replay(ctx) {
			break
		}
	}
	return nil
}

// replay makes one attempt at the backlog, on the servers whose breakers are closed. It reports
// whether the backlog is empty.
func (f *Fleet) replay(ctx context.Context) (empty bool) {
	b := &f.backlog
	var targets []store.Target
	b.mu.RLock()
	serial, families := b.serial, slices.Collect(maps.Keys(b.families))
	for key := range b.keys {
		if f.reachable(key) {
			targets = append(targets, store.Target{Key: key})
		}
	}
	b.mu.RUnlock()

	swept := families != nil && f.store.ServersDown() == 0 && f.Sweep(ctx, store.Sweep{Families: families}) == nil
	if targets != nil {
		_ = f.evict(store.Eviction{Targets: targets}, true) // what fails gets a later serial
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	for _, target := range targets {
		if b.keys[target.Key] <= serial {
			delete(b.keys, target.Key)
		}
	}
	if swept {
		maps.DeleteFunc(b.families, func(_ keys.Family, failed uint64) bool { return failed <= serial })
	}
	empty = len(b.keys)+len(b.families) == 0
	if empty && b.behind.Swap(false) {
		b.keys, b.families, b.touched = nil, nil, nil
		f.config.Logger.Info("cachegen: all evictions have reached Redis")
	}
	return empty
}

// reachable reports whether all the servers that key's eviction needs are up.
func (f *Fleet) reachable(key string) bool {
	space := f.config.Space
	if epoch := space.EpochOf(key); epoch != "" && !f.store.Up(epoch) {
		return false
	}
	return f.store.Up(key) && (!f.View().kept[space.FamilyOf(key)] || f.store.Up(space.Fleet("keepers")))
}

// journalBacklog keeps a record of the backlog's families in the journal, so that they are swept if
// this process ends before it has caught up.
func (f *Fleet) journalBacklog() {
	b := &f.backlog
	b.mu.RLock()
	families := slices.Sorted(maps.Keys(b.touched))
	b.mu.RUnlock()
	if slices.Equal(families, b.recorded) {
		return
	}
	f.journal.disown(b.record...)
	f.journal.sendLater(nil, b.record)
	b.record, b.recorded = nil, families
	for _, part := range (record{Unknown: families}).due(lease) {
		b.record = append(b.record, part.Text)
	}
	f.journal.own(b.record...)
}
