package engine

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/store"
	"github.com/cachegen/cachegen/runtime/observe"
)

// Report is what a process tells operators about itself, through Redis.
type Report struct {
	observe.Stats
	// Mode is that of WithMode.
	Mode  fleet.Mode
	Reads Reads
}

// Reads are get and batch methods by their names, whether or not they have been called.
type Reads map[string]Declaration

// Declaration is what operators must know of a read.
type Declaration struct {
	// Fingerprints has several if packages of one name declare the method.
	Fingerprints []uint64 `json:",omitempty"`
	Grouped      bool     `json:",omitempty"`
	Tags         []string `json:",omitempty"`
	ResultTags   []string `json:",omitempty"`
	// Getter is the method of a batch's of=, whose entries it uses.
	Getter string `json:",omitempty"`
}

var declared = struct {
	sync.Mutex
	reads Reads
}{reads: Reads{}}

// DeclareRead adds a method to this program's reads.
func DeclareRead(m *Method) {
	read := Declaration{Fingerprints: []uint64{m.Fingerprint}, Grouped: m.Grouped, Tags: m.TagNames}
	for _, tag := range m.ResultTags {
		read.ResultTags = append(read.ResultTags, tag.Name)
	}
	Declare(m.Name, read)
}

// Declare adds a read to this program's.
func Declare(name string, read Declaration) {
	declared.Lock()
	defer declared.Unlock()
	declared.reads.add(name, read)
}

// Declared returns this program's reads.
func Declared() Reads {
	declared.Lock()
	defer declared.Unlock()
	return maps.Clone(declared.reads)
}

func (reads Reads) add(name string, read Declaration) {
	other := reads[name]
	read.Fingerprints = union(read.Fingerprints, other.Fingerprints)
	read.Tags = union(read.Tags, other.Tags)
	read.ResultTags = union(read.ResultTags, other.ResultTags)
	read.Grouped = read.Grouped || other.Grouped
	reads[name] = read
}

func union[T string | uint64](a, b []T) []T {
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}

func (c *Cache) report() []byte {
	text, _ := json.Marshal(Report{c.Stats(), c.Config.Mode, Declared()}) // names and numbers cannot fail
	return text
}

// ParseReport returns what it can read of a process's report.
func ParseReport(process store.Process) (report Report) {
	_ = json.Unmarshal([]byte(process.Report), &report)
	return report
}

// ReadsOf returns the reads of a namespace. Of those that no live process has, only the names are known.
func ReadsOf(census store.Census) Reads {
	reads := Reads{}
	for _, manifest := range fleet.ParseManifests(census.State.Manifests) {
		for _, digests := range manifest {
			for method := range digests {
				reads[string(method.Family())] = Declaration{}
			}
		}
	}
	for _, process := range census.Processes {
		for name, read := range ParseReport(process).Reads {
			reads.add(name, read)
		}
	}
	return reads
}
