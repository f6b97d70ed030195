package admin

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/pipeline"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// State says whether an entry would be served.
type State string

// The states of an entry.
const (
	Valid      State = "valid"
	Missing    State = "missing"    // never loaded, expired, or evicted by its key
	Loading    State = "loading"    // a caller holds its lock
	Evicted    State = "evicted"    // by one of its tags
	Stale      State = "stale"      // past its ttl, and kept for stale= or staleiferror=
	Expired    State = "expired"    // past its until=
	Unreadable State = "unreadable" // another build's, or garbage
	Encrypted  State = "encrypted"  // only the service can tell
)

// Entry is what Redis holds at one key, without its arguments or its value.
type Entry struct {
	Method string `json:"method"`
	State  State  `json:"state"`
	// NotFound is set if the entry says that there is no row.
	NotFound bool `json:"not_found"`
	// Bytes are those of the value, and TTL is how long Redis will keep it, or zero for ever.
	Bytes int           `json:"bytes"`
	TTL   time.Duration `json:"ttl_ns"`
	// EvictedTags are the names of the tags that have been evicted, or have expired, since it was loaded.
	EvictedTags []string `json:"evicted_tags,omitempty"`
}

// Entry judges the entry at key as a read would.
func (n *Namespace) Entry(ctx context.Context, key string) (Entry, error) {
	if err := n.checkKey(ctx, key); err != nil {
		return Entry{}, err
	}
	get, ttl := pipeline.Command(key, "get", key), pipeline.Command(key, "pttl", key)
	if err := n.run(ctx, get, ttl); err != nil {
		return Entry{}, err
	}
	stored := get.Text()
	status := Entry{Method: string(n.space.FamilyOf(key)), Bytes: len(stored)}
	status.TTL = time.Duration(max(ttl.Int(), 0)) * time.Millisecond

	e, intact := entry.Inspect(stored)
	if fingerprints := n.reads[status.Method].fingerprints; fingerprints != nil {
		intact = slices.ContainsFunc(fingerprints, func(fingerprint uint64) bool {
			return entry.Keyring{}.Unmarshal(&e, key, fingerprint, stored)
		})
	}
	switch {
	case stored == "":
		status.State = Missing
	case store.IsLock(stored):
		status.State = Loading
	case entry.Encrypted(stored):
		status.State = Encrypted
	case !intact:
		status.State = Unreadable
	default:
		var err error
		if status.EvictedTags, err = n.evictedTags(ctx, key, e); err != nil {
			return Entry{}, err
		}
		status.State, status.NotFound = stateOf(e, status.EvictedTags), e.Kind != entry.Value
	}
	return status, nil
}

func stateOf(e entry.Entry, evictedTags []string) State {
	switch now := time.Now().UnixMilli(); {
	case evictedTags != nil:
		return Evicted
	case e.Expires != 0 && now >= e.Expires:
		return Expired
	case e.Lingers && now > e.FreshUntil:
		return Stale
	}
	return Valid
}

// evictedTags returns the names of the entry's tags whose versions have changed.
func (n *Namespace) evictedTags(ctx context.Context, key string, e entry.Entry) ([]string, error) {
	evicted, err := n.evictedArgumentTags(ctx, key, e.Versions)
	if err != nil {
		return nil, err
	}
	var tags []string
	for _, tag := range e.ResultTags {
		tags = append(tags, tag.Key)
	}
	versions, err := n.askEach(ctx, "get", tags)
	if err != nil {
		return nil, err
	}
	for i, tag := range e.ResultTags {
		if versions[i].Text() != tag.Version {
			name, _ := n.space.FamilyOf(tag.Key).Tag()
			evicted = append(evicted, name)
		}
	}
	slices.Sort(evicted)
	return slices.Compact(evicted), nil
}

// evictedArgumentTags looks for the keys that hold the versions, since an entry does not store the
// keys of the tags that come from arguments. Most tags take the method's own arguments, and are
// found at once. The others take a scan.
func (n *Namespace) evictedArgumentTags(ctx context.Context, key, versions string) (evicted []string, err error) {
	lost := make(map[string]int) // each version's position
	for i := range len(versions) / entry.VersionSize {
		lost[versions[i*entry.VersionSize:][:entry.VersionSize]] = i
	}
	strikeOff := func(keys []string) error {
		held, err := n.askEach(ctx, "get", keys)
		for _, version := range held {
			delete(lost, version.Text())
		}
		return err
	}

	method, scope, args, _ := parseEntry(n.space, key)
	likely := []string{n.space.Group(method, scope)}
	for _, name := range n.reads[string(method.Family())].tags {
		likely = append(likely, n.space.Tag(name, scope, []byte(args)))
	}
	if err = strikeOff(likely); err == nil && len(lost) > 0 {
		err = n.scan(ctx, versionKeys(n.space), func(page []string) error {
			if len(lost) == 0 {
				return errEnough
			}
			return strikeOff(page)
		})
	}
	for _, position := range lost {
		evicted = append(evicted, n.tagAt(method, position, len(versions)/entry.VersionSize))
	}
	return evicted, err
}

// tagAt names the tag behind one of an entry's versions. Those are in the order of their keys,
// after the version that a write deletes to evict the whole method.
func (n *Namespace) tagAt(method keys.Method, position, count int) string {
	read := n.reads[string(method.Family())]
	names := slices.SortedFunc(slices.Values(read.tags), func(a, b string) int { return strings.Compare(a+"~", b+"~") })
	if read.grouped {
		position, count = position-1, count-1
	}
	switch {
	case position < 0:
		return "(the whole method)"
	case len(names) == 0:
		return "(one that no live process names)"
	case len(names) == count:
		return names[position]
	}
	return strings.Join(names, " or ") // a tag with each() has any number of versions
}
