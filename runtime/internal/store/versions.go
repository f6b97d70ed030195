package store

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/pipeline"
)

var (
	versionsScript   = script("version", "versions")
	openEpochScript  = script("version", "epoch_open")
	checkEpochScript = script("epoch_check")
)

// versionMarker is the first byte of a version.
const versionMarker = 2

func newVersion() []byte { return binary.BigEndian.AppendUint64([]byte{versionMarker}, rand.Uint64()) }

// Versions has the version at each tag's or epoch's key. One that could not be read is left out.
type Versions map[string]string

// Wanted is the versions that a load's entries will depend on.
type Wanted struct {
	Tags, Epochs []string
	// TTL is the least time for which each version is kept.
	TTL time.Duration
	// LoadTime is how long writers must record the tags that they evict under the Epochs.
	LoadTime time.Duration
}

// versionRead is one call, and the keys whose versions it returns.
type versionRead struct {
	keys []string
	call *pipeline.Call
}

type versionReads []versionRead

type callScript = func(s *pipeline.Script, keys []string, args ...any) *pipeline.Call

// versionReads prepares the calls that read versions, and make those that are missing. None is
// sent twice, since a late duplicate would bring back a version that an eviction has deleted.
func (r *Redis) versionReads(wanted Wanted, call callScript) (reads versionReads) {
	if len(wanted.Tags)+len(wanted.Epochs) == 0 {
		return nil
	}
	ttl := pipeline.Millis(wanted.TTL)
	slices.Sort(wanted.Tags)
	for keys := range slices.Chunk(slices.Compact(wanted.Tags), r.Pipeline.KeysPerCommand()) {
		reads = append(reads, versionRead{keys, call(versionsScript, keys, newVersion(), ttl).AtMostOnce()})
	}
	for _, epoch := range wanted.Epochs {
		keys := []string{epoch, r.Space.Evicted(epoch)}
		open := call(openEpochScript, keys, newVersion(), ttl, pipeline.Millis(wanted.LoadTime))
		reads = append(reads, versionRead{keys[:1], open.AtMostOnce()})
	}
	return reads
}

func (reads versionReads) appendCalls(calls []*pipeline.Call) []*pipeline.Call {
	for _, read := range reads {
		calls = append(calls, read.call)
	}
	return calls
}

func (reads versionReads) versions() Versions {
	if reads == nil {
		return nil
	}
	versions := make(Versions)
	for _, read := range reads {
		for i, version := range read.call.Texts() {
			versions[read.keys[i]] = version
		}
	}
	return versions
}

// ResultVersions returns the versions of tags that were only known once a load had ended. It
// leaves out those that were evicted since the load read the epochs in before.
//
// A version that is read after the load may be newer than the row. But a writer records a tag and
// then deletes it, while this reads the tag and then the record. So if this sees a version from
// after the deletion, it also finds the tag in the record.
func (r *Redis) ResultVersions(tags []string, before Versions, ttl time.Duration) Versions {
	reads := r.versionReads(Wanted{Tags: slices.Clone(tags), TTL: ttl}, (*pipeline.Script).CallInOrder)
	groups := r.byEpoch(tags)
	checks := make([]*pipeline.Call, len(groups))
	for i, group := range groups {
		checks[i] = checkEpochScript.Call(group.keys, group.args(before[group.keys[0]])...)
	}
	r.inOrder(func(calls ...*pipeline.Call) { r.Pipeline.Run(context.Background(), calls...) },
		reads.appendCalls(nil), checks)

	versions := reads.versions()
	for i, group := range groups {
		evicted := checks[i].Texts()
		for _, tag := range group.tags {
			if !checks[i].OK() || slices.Contains(evicted, hashOf(tag)) {
				delete(versions, tag)
			}
		}
	}
	return versions
}

// inOrder runs steps one after another. One server keeps that order within a round trip; a cluster
// needs a round trip for each.
func (r *Redis) inOrder(run func(...*pipeline.Call), steps ...[]*pipeline.Call) {
	if r.Pipeline.Ordered() {
		run(slices.Concat(steps...)...)
		return
	}
	for _, step := range steps {
		run(step...)
	}
}

// tagGroup is some tags of one name and scope, with the keys of their epoch and its record.
type tagGroup struct{ keys, tags []string }

// byEpoch groups those of the keys that are tags.
func (r *Redis) byEpoch(keys []string) (groups []tagGroup) {
	open := make(map[string]int)
	for _, key := range keys {
		epoch := r.Space.EpochOf(key)
		if epoch == "" {
			continue
		}
		at, found := open[epoch]
		if !found || len(groups[at].tags) == pipeline.ChunkSize {
			at = len(groups)
			open[epoch] = at
			groups = append(groups, tagGroup{keys: []string{epoch, r.Space.Evicted(epoch)}})
		}
		groups[at].tags = append(groups[at].tags, key)
	}
	return groups
}

func (g tagGroup) args(first string) []any {
	args := []any{first}
	for _, tag := range g.tags {
		args = append(args, hashOf(tag))
	}
	return args
}

// hashOf is the part of a tag's key that stands for it in a record.
func hashOf(tag string) string { return tag[strings.LastIndexByte(tag, '#')+1:] }
