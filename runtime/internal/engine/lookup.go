package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/sender"
	"github.com/cachegen/cachegen/runtime/observe"
)

// sighting is an entry that a lookup read.
type sighting struct {
	item  int
	entry entry.Entry
}

// lookUp answers from Redis the items that it can, and returns the others in place of pending. With originFailed, it also serves what
// staleiferror= allows.
func (r *Request) lookUp(ctx context.Context, pending []int, originFailed bool) []int {
	valid, pending := r.read(ctx, pending, r.sightings[:0])
	defer func() { r.sightings = valid[:0]; clear(valid) }()

	var stale, audits []int
	var hits, nulls, stales int
	for s := range valid {
		i, e := valid[s].item, &valid[s].entry
		it := &r.items[i]
		age := r.overdue(e)
		refresh := age > 0 && age <= r.method.Stale && !r.Foreground
		forgivable := age > 0 && age <= r.method.StaleIfError
		if refresh || forgivable {
			it.fence, it.forgivable = entry.Fence(it.found), forgivable
		}
		if servable := age <= 0 || refresh || forgivable && originFailed; !servable {
			pending = append(pending, i)
			continue
		}
		if !r.accept(i, e.Kind, e.Payload) {
			it.fence, pending = "", append(pending, i)
			continue
		}

		switch {
		case refresh:
			stale = append(stale, i)
		case age <= 0 && r.audited:
			audits = append(audits, i)
		}
		if age > 0 {
			stales++
		} else if r.tier != nil {
			r.keepLocally(i, e)
		}
		if !it.missed {
			hits++
			if e.Kind != entry.Value {
				nulls++
			}
		}
	}

	if len(valid) > 0 {
		r.method.endStreak()
	}
	r.Count(ctx, observe.Hit, hits)
	r.Count(ctx, observe.NullHit, nulls)
	r.Count(ctx, observe.StaleHit, stales)
	for _, i := range pending {
		r.miss(ctx, &r.items[i])
	}
	if len(stale) > 0 {
		r.refresh(ctx, stale)
	}
	if len(audits) > 0 {
		r.audit(ctx, audits)
	}
	return pending
}

// forgive drops the error of a failed load if staleiferror= can answer all its items. It looks again, since an entry may have been evicted
// meanwhile, and does so even past the caller's deadline: hanging until then is a common way for a database to fail.
func (r *Request) forgive(ctx context.Context, items []int, err error) error {
	unforgivable := func(i int) bool { return !r.items[i].forgivable }
	if err == nil || errors.Is(err, ErrIrregular) || errors.Is(ctx.Err(), context.Canceled) || slices.ContainsFunc(items, unforgivable) ||
		len(r.lookUp(context.WithoutCancel(ctx), items, true)) > 0 {
		return err
	}
	return nil
}

// overdue is how long ago an entry stopped being fresh.
func (r *Request) overdue(e *entry.Entry) time.Duration {
	if !e.Lingers {
		return 0
	}
	return r.cache.now().Sub(time.UnixMilli(e.FreshUntil))
}

// read sorts the items into those with an entry that nothing has evicted, appended to valid, and the rest, in place of pending. It takes
// one round trip, and another if the entries have result tags.
func (r *Request) read(ctx context.Context, pending []int, valid []sighting) (_ []sighting, rest []int) {
	// The entries come first in r.reads, so that an item's position in pending finds its own.
	r.reads = r.reads[:0]
	for _, i := range pending {
		r.want(r.items[i].key)
		if r.items[i].offline {
			r.reads[len(r.reads)-1].Err = sender.ErrDown
		}
	}
	versions := versionReads{request: r, shared: len(pending) > 1}
	for _, i := range pending {
		if it := &r.items[i]; !it.offline {
			versions.want(it.tags)
		}
	}
	r.cache.sender.Get(ctx, r.reads, r.bulky(r.reads[:len(pending)]))
	defer func() { clear(r.reads); clear(r.versionIndex) }()

	sent := len(r.reads)
	rest = pending[:0]
	for n, i := range pending {
		it, read := &r.items[i], &r.reads[n]
		it.found, it.fence = read.Value, ""
		s := sighting{item: i}
		intact := s.entry.Unmarshal(it.key, r.method.Fingerprint, it.found)
		if intact {
			r.noteSize(it.key, len(it.found))
			it.oldTags = s.entry.ResultTags
		}
		current, err := versions.match(it.tags, s.entry.Versions)
		if read.Err != nil || err != nil {
			r.goOffline(ctx, it)
		}
		if it.offline || !intact || !current {
			rest = append(rest, i)
			continue
		}
		valid = append(valid, s)
		versions.wantResultTags(s.entry.ResultTags)
	}
	if !versions.resultTags {
		return valid, rest
	}

	r.cache.sender.Get(ctx, r.reads[sent:], false)
	valid = slices.DeleteFunc(valid, func(s sighting) bool {
		current, err := versions.matchResultTags(s.entry.ResultTags)
		if err != nil {
			r.goOffline(ctx, &r.items[s.item])
		}
		if !current {
			rest = append(rest, s.item)
		}
		return !current
	})
	return valid, rest
}

// want adds a read, which fails at once if Redis may still hold what this process has evicted there.
func (r *Request) want(key string) {
	read := sender.Read{Key: key}
	if r.cache.evictor.Pending(key) {
		read.Err = sender.ErrDown
	}
	r.reads = append(r.reads, read)
}

// keepLocally puts an item's answer in the local tier, for no longer than its entry is fresh.
func (r *Request) keepLocally(i int, e *entry.Entry) {
	lifetime := r.method.Local
	if e.FreshUntil != 0 {
		lifetime = min(lifetime, time.UnixMilli(e.FreshUntil).Sub(r.cache.now()))
	}
	it := &r.items[i]
	tags := slices.Clip(it.tags)
	for _, tag := range e.ResultTags {
		tags = append(tags, tag.Key)
	}
	r.tier.Put(it.key, tags, r.source.Snapshot(i), decodedSize*len(e.Payload), r.began, addCapped(r.started, lifetime))
}

// decodedSize estimates the memory of a decoded value as a multiple of its payload.
const decodedSize = 3
