package engine

import (
	"context"
	"slices"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/bloom"
	"github.com/cachegen/cachegen/runtime/internal/evictor"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/sender"
	"github.com/cachegen/cachegen/runtime/observe"
)

// A listing for a Bloom filter may take this long.
const buildLimit = 30 * time.Minute

// FilterTarget is the target that adds an entry's key to a method's Bloom filter or, for a nil member, deletes the filter.
func (c *Cache) FilterTarget(m *Method, scope keys.Scope, member []byte) evictor.Target {
	filter := c.filterOf(m, scope)
	target := evictor.Target{Key: filter.Key, After: filter.Next}
	if member != nil {
		target.Member = bloom.MemberOf(member)
	}
	return target
}

func (c *Cache) filterOf(m *Method, scope keys.Scope) bloom.Filter {
	return bloom.At(c.space, c.space.Bloom(m.Stem, scope))
}

// screen refuses the missed items that the Bloom filter lacks, before anything is written for them, and returns the others.
func (r *Request) screen(ctx context.Context, missed []int) []int {
	if len(missed) == 0 {
		return nil
	}
	filter := r.cache.filterOf(r.method.Method, r.scope)
	if r.cache.evictor.Pending(filter.Key) {
		return missed
	}
	var asked []*item
	var checks []*sender.Call
	for _, i := range missed {
		if it := &r.items[i]; !it.offline {
			asked, checks = append(asked, it), append(checks, filter.Check(bloom.MemberOf([]byte(it.key)), r.method.Bloom.Period))
		}
	}
	r.cache.sender.Run(ctx, checks...)

	buildDue := false
	for n, it := range asked {
		absent, due := bloom.Verdict(checks[n])
		it.refused, buildDue = absent, buildDue || due
	}
	if key := []string{filter.Key}; buildDue && len(r.cache.chores.reserve(key)) > 0 {
		cache, method, scope, list := r.cache, r.method.Method, r.scope, r.source.Lister()
		cache.startChore(ctx, "building a Bloom filter", method.Name, key, buildLimit, func(ctx context.Context) choreResult {
			if cache.BuildFilter(ctx, method, scope, list, false) != nil {
				return choreFailed
			}
			return choreTaken // by this process or another; either way the filter needs no look for a while
		})
	}

	admitted := slices.DeleteFunc(missed, r.Refused)
	r.Count(ctx, observe.BloomRefusal, len(missed)-len(admitted))
	return admitted
}

// BuildFilter builds a method's Bloom filter if it is due and no other process is at it, or with force in any case.
func (c *Cache) BuildFilter(ctx context.Context, m *Method, scope keys.Scope, list Lister, force bool) error {
	return bloom.Build{
		Filter: c.filterOf(m, scope), Size: m.Bloom.Size, FPP: m.Bloom.FPP, Period: m.Bloom.Period,
		Force: force, MarkTTL: c.config.LockTTL,
		List: func(add func(bloom.Member)) error {
			// Rows that were written before the mark must have reached the replica that lists them.
			select {
			case <-time.After(c.config.ReplicaLag):
			case <-ctx.Done():
			}
			return list(Bypass(ctx), func(key []byte) { add(bloom.MemberOf(key)) })
		},
	}.Run(ctx, c.sender)
}
