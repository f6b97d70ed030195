package audit

import (
	"slices"
	"sync"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// evictions collects what the cache evicts.
type evictions struct {
	mu  sync.Mutex
	set evicted
}

// evicted is the evictions of some stretch of time.
type evicted struct {
	targets  map[store.Target]bool
	families map[keys.Family]bool
	// unknown is set if a write's outcome was never learnt. It may yet commit, and be evicted again.
	unknown bool
}

func (e *evictions) add(space keys.Space, w fleet.Write) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.set.targets == nil {
		e.set.targets, e.set.families = map[store.Target]bool{}, map[keys.Family]bool{}
	}
	e.set.unknown = e.set.unknown || w.Outcome == fleet.Unsettled
	for _, target := range w.Targets {
		e.set.targets[target] = true
		e.set.families[space.FamilyOf(target.Key)] = true
		if epoch := space.EpochOf(target.Key); epoch != "" {
			e.set.targets[store.Target{Key: epoch}] = true
		}
	}
}

// take returns the evictions since it was last called.
func (e *evictions) take() evicted {
	e.mu.Lock()
	defer e.mu.Unlock()
	set := e.set
	e.set = evicted{}
	return set
}

func (e evicted) has(key string) bool { return e.targets[store.Target{Key: key}] }

// spares reports whether a cache would still give the answer that it had before.
func (e evicted) spares(before *Entry) bool {
	return e.sparesEntry(before) || e.sparesRefusal(before)
}

func (e evicted) sparesEntry(before *Entry) bool {
	return before.Stored && !e.has(before.Key) && !slices.ContainsFunc(before.Versions, e.has)
}

// sparesRefusal reports whether a Bloom filter would go on saying that there is no such row.
func (e evicted) sparesRefusal(before *Entry) bool {
	member := store.Target{Key: before.Filter, Member: keys.MemberOf([]byte(before.Key))}
	return before.Filter != "" && before.Kind == entry.Null && !e.has(before.Filter) && !e.targets[member]
}

// reaches reports whether the evictions name the read or one of its tags, with any arguments.
func (e evicted) reaches(r *read) bool {
	return slices.ContainsFunc(r.families, func(f keys.Family) bool { return e.families[f] })
}
