package engine

import (
	"context"
	"maps"
	"math/rand/v2"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/store"
	"github.com/cachegen/cachegen/runtime/observe"
)

// store ends a load that succeeded, by replacing each lock with its entry.
func (r *Request) store(ctx context.Context, l *load, res *result) {
	r.readResultVersions(l, res)
	var fills []store.Fill
	var items []*Item
	var entries []*entry.Entry
	refused := 0
	for i, c := range l.claims {
		if c.lock == nil {
			continue
		}
		fill := store.Fill{Key: c.key, Lock: c.lock}
		var e *entry.Entry
		if answer := res.answers[i]; r.WorthStoring(answer) {
			e = r.entryOf(c.item, answer, l.versions)
			if e == nil {
				refused++
			}
		}
		switch {
		case e != nil:
			e.Lacked = res.lacked
			fill.TTL = r.setLifetime(e, res.answers[i].Until)
			fill.Entry = r.Cache.Config.Keyring.Marshal(e, c.key, r.method.Fingerprint)
			fill.Fence = c.fence
			if c.fence == "" {
				fill.Fence = c.lock.Token()
			}
		case c.item.state == stale:
			fill.Fence = c.fence // the old entry goes: it must not mask a row that is gone
		}
		fills, items, entries = append(fills, fill), append(items, c.item), append(entries, e)
	}

	l.end.Do(func() { l.finish(fills, res) })

	for i, fill := range fills {
		if fill.Refused {
			refused++
		}
		if fill.Stored && entries[i] != nil {
			r.countStore(ctx, len(fill.Entry))
			r.noteResultTags(items[i], entries[i].ResultTags)
			r.keepLocally(items[i], entries[i])
		}
	}
	r.Count(ctx, observe.RefusedStore, refused)
}

// WorthStoring reports whether the options let an answer be stored. A missing row is stored like
// any other answer, as a null entry.
func (r *Request) WorthStoring(answer *Answer) bool {
	switch {
	case answer == nil || answer.Unless:
		return false
	case answer.Kind != entry.Value && r.method.NullTTL == 0:
		return false
	}
	return answer.Until.IsZero() || answer.Until.UnixMilli() > r.Cache.now().UnixMilli()
}

// readResultVersions adds the versions of the result tags that were not foreseen before the load.
func (r *Request) readResultVersions(l *load, res *result) {
	var unforeseen []string
	for i, c := range l.claims {
		if c.lock == nil || !r.WorthStoring(res.answers[i]) {
			continue
		}
		for _, tag := range res.answers[i].ResultTags {
			if l.versions[tag] == "" {
				unforeseen = append(unforeseen, tag)
			}
		}
	}
	if unforeseen != nil && l.versions != nil {
		maps.Copy(l.versions, r.Cache.Store.ResultVersions(unforeseen, l.versions, r.method.versionTTL()))
	}
}

// entryOf joins an answer and its tags' versions. It returns nil if one of those is unknown, as when
// the tag was evicted during the load.
func (r *Request) entryOf(item *Item, answer *Answer, versions store.Versions) *entry.Entry {
	e := &entry.Entry{Kind: answer.Kind, Payload: answer.Payload}
	known := make([]byte, 0, len(item.Tags)*entry.VersionSize)
	for _, tag := range item.Tags {
		if versions[tag] == "" {
			return nil
		}
		known = append(known, versions[tag]...)
	}
	e.Versions = string(known)

	tags := answer.ResultTags
	if answer.Kind != entry.Value || answer.Empty {
		// There is no row to take tags from, so any eviction of those names drops the entry.
		tags = append(r.Epochs(false), tags...)
	}
	for _, tag := range tags {
		if versions[tag] == "" {
			return nil
		}
		e.ResultTags = append(e.ResultTags, entry.Tag{Key: tag, Version: versions[tag]})
	}
	return e
}

// setLifetime writes the entry's times, with jitter, and returns its TTL in Redis, or 0 for none.
func (r *Request) setLifetime(e *entry.Entry, until time.Time) time.Duration {
	fresh, kept := r.method.lifetimes(e.Kind, rand.Float64())
	e.Lingers = kept > fresh
	if fresh != Forever && (e.Lingers || r.method.Local != nil) {
		e.FreshUntil = r.Cache.now().Add(fresh).UnixMilli()
	}
	if !until.IsZero() {
		e.Expires = until.UnixMilli()
		kept = min(kept, max(until.Sub(r.Cache.now()), time.Millisecond))
	}
	if kept == Forever {
		return 0
	}
	return kept
}
