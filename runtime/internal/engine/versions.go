package engine

import (
	"context"
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/sender"
)

const versionMarker = 2

// readVersions returns the keys' versions, made on demand and kept long enough to outlive an entry that is loaded now. A key that got no
// answer is left out. The other calls travel in the same round trip.
func (r *Request) readVersions(ctx context.Context, keys []string, calls ...*sender.Call) map[string]string {
	if len(keys) == 0 {
		r.cache.sender.Run(ctx, calls...)
		return nil
	}
	_, value := r.method.lifetimes(entry.Value, 1)
	_, null := r.method.lifetimes(entry.Null, 1)
	ttl := sender.Millis(addCapped(max(value, null), max(time.Minute, 2*time.Duration(r.method.slowest.Load()))))

	reads := make(map[string]*sender.Call, len(keys))
	for _, key := range keys {
		if reads[key] == nil {
			fresh := string(binary.BigEndian.AppendUint64([]byte{versionMarker}, rand.Uint64()))
			reads[key] = versionScript.Call([]string{key}, fresh, ttl).AtMostOnce()
			calls = append(calls, reads[key])
		}
	}
	r.cache.sender.Run(ctx, calls...)
	versions := make(map[string]string, len(reads))
	for key, read := range reads {
		if read.OK() {
			versions[key] = read.Text()
		}
	}
	return versions
}

// seal gives the claims their entries. It returns those that it cannot vouch for without a second load.
//
// A result's tags are unknown until the load ends, and a version read then may be newer than the row. But a writer deletes the tag
// name's epoch and then the tag, while this reads the tags and then the epoch: if the epoch is still the one from before the load, no
// tag of that name was evicted in between.
func (r *Request) seal(ctx context.Context, f *fill, claims []*claim) (again []*claim) {
	var unknown []string
	for _, c := range claims {
		if c.lease == nil || c.answer == nil {
			continue
		}
		before := len(unknown)
		for _, tag := range c.answer.ResultTags {
			if f.versions[tag] == "" {
				unknown = append(unknown, tag)
			}
		}
		if len(unknown) > before {
			again = append(again, c)
		} else {
			c.entry = r.entryOf(f, c)
		}
	}
	if len(again) == 0 {
		return nil
	}

	tags := r.readVersions(ctx, unknown)
	if slices.ContainsFunc(unknown, func(tag string) bool { return tags[tag] == "" }) {
		return nil
	}
	epochs := r.readVersions(ctx, f.epochs)
	if len(epochs) < len(f.epochs) {
		return nil
	}
	moved := slices.ContainsFunc(f.epochs, func(epoch string) bool { return epochs[epoch] != f.versions[epoch] })
	maps.Copy(f.versions, tags)
	maps.Copy(f.versions, epochs)
	if moved {
		return again
	}
	for _, c := range again {
		c.entry = r.entryOf(f, c)
	}
	return nil
}

// entryOf joins a claim's answer and its versions, or returns nil if one of those is unknown.
func (r *Request) entryOf(f *fill, c *claim) *entry.Entry {
	e := &entry.Entry{Kind: c.answer.Kind, Payload: c.answer.Payload}
	tags := r.items[c.item].tags
	versions := make([]byte, 0, len(tags)*entry.VersionSize)
	for _, tag := range tags {
		if f.versions[tag] == "" {
			return nil
		}
		versions = append(versions, f.versions[tag]...)
	}
	e.Versions = string(versions)

	resultTags := c.answer.ResultTags
	if e.Kind != entry.Value {
		resultTags = f.epochs // there is no result to take tags from, so any eviction of those names drops the entry
	}
	for _, tag := range resultTags {
		if f.versions[tag] == "" {
			return nil
		}
		e.ResultTags = append(e.ResultTags, entry.Tag{Key: tag, Version: f.versions[tag]})
	}
	return e
}
