package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// A tag is a key that holds a random version, which is deleted to evict. An entry has the versions
// that were read before its load, and is valid while they all match.

// versionedReads is the reads of one lookup: first each item's entry, and then versions, each once.
type versionedReads struct {
	all     []store.Read
	entries int
	sent    int
	// index finds a version's read, once there are too many to search.
	index map[string]int
}

const maxSearched = 8

func (v *versionedReads) reset() {
	clear(v.all)
	clear(v.index)
	v.all, v.entries, v.sent = v.all[:0], 0, 0
}

func (v *versionedReads) addEntry(r *Request, item *Item) {
	v.all = r.want(v.all, item.Key)
	if item.state == unavailable {
		v.all[v.entries].Err = store.ErrDown // so that a call waits out one timeout at most
	}
	v.entries++
}

func (v *versionedReads) addVersions(r *Request, keys []string) {
	for _, key := range keys {
		if v.find(key) != nil {
			continue
		}
		if len(v.all)-v.entries >= maxSearched {
			if v.index == nil {
				v.index = make(map[string]int)
			}
			v.index[key] = len(v.all)
		}
		v.all = r.want(v.all, key)
	}
}

func (v *versionedReads) find(key string) *store.Read {
	for i := v.entries; i < min(len(v.all), v.entries+maxSearched); i++ {
		if v.all[i].Key == key {
			return &v.all[i]
		}
	}
	if i, found := v.index[key]; found {
		return &v.all[i]
	}
	return nil
}

// send gets the reads that were added since it was last called.
func (v *versionedReads) send(ctx context.Context, r *Request) {
	if v.sent < len(v.all) {
		r.get(ctx, v.all[v.sent:])
		v.sent = len(v.all)
	}
}

// checkTags returns the item's state once its entry's versions have been compared with its tags'.
func (v *versionedReads) checkTags(item *Item) state {
	if len(item.entry.Versions) != len(item.Tags)*entry.VersionSize {
		return unusable
	}
	verdict := item.state
	check := func(key, version string) {
		if read := v.find(key); read.Err != nil {
			verdict = unavailable
		} else if read.Value != version && verdict != unavailable {
			verdict = evicted
		}
	}
	for i, key := range item.Tags {
		check(key, item.entry.Versions[i*entry.VersionSize:][:entry.VersionSize])
	}
	for _, tag := range item.entry.ResultTags {
		check(tag.Key, tag.Version)
	}
	return verdict
}

// noteResultTags remembers an entry's result tags, for its next lookup and its next load.
func (r *Request) noteResultTags(item *Item, tags []entry.Tag) {
	if slices.EqualFunc(item.likelyTags, tags, func(key string, tag entry.Tag) bool { return key == tag.Key }) {
		return
	}
	item.likelyTags = make([]string, len(tags))
	for i, tag := range tags {
		item.likelyTags[i] = strings.Clone(tag.Key) // or a hint would keep its whole entry alive
	}
	r.Cache.hints.put(item.Key, item.likelyTags)
}

// hints has the result tags that each entry had when this process last saw it, so that their
// versions can be read along with it. A wrong hint costs only the round trip that a right one saves.
type hints struct {
	tags sync.Map // key → []string
	size atomic.Int64
}

// maxHints bounds the keys and tags in the hints, to about 20 MB. Past it they are all forgotten.
const maxHints = 200_000

func (h *hints) get(key string) []string {
	found, _ := h.tags.Load(key)
	tags, _ := found.([]string)
	return tags
}

func (h *hints) put(key string, tags []string) {
	growth := 1 + len(tags)
	if old, replaced := h.tags.Swap(key, tags); replaced {
		growth -= 1 + len(old.([]string))
	}
	if h.size.Add(int64(growth)) > maxHints {
		h.size.Store(0)
		h.tags.Clear()
	}
}
