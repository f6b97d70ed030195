package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// Manifest says how a build caches: for each of its wrappers, the digest of each read that the
// wrapper serves or evicts.
//
// Redis keeps the manifest of every build that has run. A read on which any two disagree is
// disputed, and goes to the origin. Once a build has gone, one process sweeps the reads that it
// disputed, and only then strikes it off. So the same rule covers builds that run side by side and
// builds that follow each other.
type Manifest map[string]map[keys.Method]uint64

var linked = struct {
	sync.Mutex
	manifest Manifest
	kept     []keys.Family
}{manifest: Manifest{}}

// Link adds a wrapper to this program's manifest.
func Link(wrapper string, digests map[keys.Method]uint64) {
	linked.Lock()
	defer linked.Unlock()
	linked.manifest[wrapper] = digests
}

// builds is this process's build.
type builds struct {
	id, text string
	// announced is set while Redis is known to have the text.
	announced bool
	// settled are the live builds for which nothing is left to retire.
	settled []string
}

func newBuilds() builds {
	linked.Lock()
	defer linked.Unlock()
	text := linked.manifest.text()
	sum := sha256.Sum256([]byte(text))
	return builds{id: hex.EncodeToString(sum[:6]), text: text}
}

func (m Manifest) text() string {
	text, _ := json.Marshal(m) // maps of strings and numbers cannot fail
	return string(text)
}

// ParseManifests reads the manifests in the shared state. One that is garbage has no wrappers.
func ParseManifests(texts map[string]string) map[string]Manifest {
	manifests := make(map[string]Manifest, len(texts))
	for build, text := range texts {
		var manifest Manifest
		_ = json.Unmarshal([]byte(text), &manifest)
		manifests[build] = manifest
	}
	return manifests
}

func (b *builds) describe(beat *store.Beat) {
	beat.Build = b.id
	if !b.announced {
		beat.Manifest = b.text
	}
}

// learnBuilds puts the builds on record, and the reads that they dispute, into the next view.
func (f *Fleet) learnBuilds(view *View, texts map[string]string) {
	b := &f.builds
	b.announced = texts[b.id] == b.text
	if !b.announced {
		f.beatSoon()
	}
	texts[b.id] = b.text
	view.builds, b.settled = ParseManifests(texts), nil

	disputed := Disputes(view.builds)
	switch {
	case maps.Equal(disputed, view.Disputed):
	case len(disputed) == 0:
		f.config.Logger.Info("cachegen: the builds agree again; caching resumes")
	default:
		f.config.Logger.Warn(
			"cachegen: another build caches differently; until it has gone, these reads go to the origin",
			"methods", familiesOf(disputed))
	}
	view.Disputed = disputed
}

// HasRead reports whether a build on record serves or evicts a read of this name.
func (v *View) HasRead(name string) bool {
	return slices.ContainsFunc(ReadsOf(v.builds), func(read keys.Method) bool { return string(read.Family()) == name })
}

// ReadsOf returns the reads in the builds' manifests, sorted and each once.
func ReadsOf(builds map[string]Manifest) (reads []keys.Method) {
	for _, manifest := range builds {
		for _, digests := range manifest {
			reads = slices.AppendSeq(reads, maps.Keys(digests))
		}
	}
	slices.Sort(reads)
	return slices.Compact(reads)
}

// Disputes returns the reads that have two digests, or that one wrapper has in some builds only.
func Disputes(builds map[string]Manifest) map[keys.Method]bool {
	disputed := make(map[keys.Method]bool)
	digests := make(map[keys.Method]uint64)
	firstSeen := make(Manifest)
	for _, manifest := range builds {
		for wrapper, reads := range manifest {
			for read, digest := range reads {
				if other, seen := digests[read]; seen && other != digest {
					disputed[read] = true
				}
				digests[read] = digest
			}
			if others, seen := firstSeen[wrapper]; seen {
				markMissing(disputed, reads, others)
				markMissing(disputed, others, reads)
			} else {
				firstSeen[wrapper] = reads
			}
		}
	}
	return disputed
}

func markMissing(missing map[keys.Method]bool, reads, from map[keys.Method]uint64) {
	for read := range reads {
		if _, has := from[read]; !has {
			missing[read] = true
		}
	}
}

// retireBuilds strikes off the builds that have gone, after sweeping what they disputed.
func (f *Fleet) retireBuilds(live []string) {
	b, onRecord, disputed := &f.builds, f.View().builds, f.View().Disputed
	slices.Sort(live)
	if onRecord == nil || slices.Equal(live, b.settled) {
		return
	}
	remainders := remaindersOf(onRecord, live, disputed)
	if len(remainders) == 0 {
		b.settled = live
		return
	}
	after := maps.Clone(onRecord)
	maps.Copy(after, remainders)
	resolved := maps.Clone(disputed)
	for read := range Disputes(after) {
		delete(resolved, read)
	}

	seen := clock.Now()
	f.startJob("retire", func(ctx context.Context) (retired bool) {
		f.store.Exclusively(f.config.Space.Fleet("retiring"), func() {
			if len(resolved) > 0 && f.Sweep(ctx, store.Sweep{Families: familiesOf(resolved)}) != nil {
				return
			}
			for build, remainder := range remainders {
				text := ""
				if len(remainder) > 0 {
					text = remainder.text()
				}
				retired = f.store.Retire(build, text, clock.Now()-seen) || retired
			}
		})
		return retired
	})
}

// remaindersOf returns what is to stay on record of each build that has gone, if that is not all of
// it. A wrapper stays until a live build has it too: it may belong to a job that runs now and then,
// and the job's next build must be compared with it.
func remaindersOf(builds map[string]Manifest, live []string, disputed map[keys.Method]bool) map[string]Manifest {
	isLive := func(wrapper string) bool {
		return slices.ContainsFunc(live, func(build string) bool {
			_, has := builds[build][wrapper]
			return has
		})
	}
	remainders := make(map[string]Manifest)
	for build, manifest := range builds {
		if slices.Contains(live, build) {
			continue
		}
		remainder := maps.Clone(manifest)
		for wrapper, reads := range manifest {
			isDisputed := func(read keys.Method) bool { return disputed[read] }
			if isLive(wrapper) || slices.ContainsFunc(slices.Collect(maps.Keys(reads)), isDisputed) {
				delete(remainder, wrapper)
			}
		}
		if len(remainder) < len(manifest) || len(manifest) == 0 {
			remainders[build] = remainder
		}
	}
	return remainders
}

func familiesOf(reads map[keys.Method]bool) (families []keys.Family) {
	for read := range reads {
		families = append(families, read.Family())
	}
	slices.Sort(families)
	return slices.Compact(families)
}
