package engine

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/observe"
)

// Report is what a process tells operators about itself, through Redis.
type Report struct {
	observe.Stats
	// Mode is that of WithMode.
	Mode  fleet.Mode
	Reads []Declaration
}

// Declaration is what operators must know of a get or batch method, whether or not it has been called.
type Declaration struct {
	Name        string
	Fingerprint uint64      `json:",omitempty"`
	Grouped     bool        `json:",omitempty"`
	Tags        []string    `json:",omitempty"`
	ResultTags  []ResultTag `json:",omitempty"`
	// Getter is the method of a batch's of=, whose entries it uses.
	Getter string `json:",omitempty"`
}

var declared struct {
	sync.Mutex
	reads []Declaration
}

// Declare adds a read to this program's.
func Declare(read Declaration) {
	declared.Lock()
	defer declared.Unlock()
	declared.reads = append(declared.reads, read)
}

func declaredReads() []Declaration {
	declared.Lock()
	defer declared.Unlock()
	return declared.reads
}

// HasRead reports whether this program has a read of that name, or another in the namespace has entries for one.
func (c *Cache) HasRead(name string) bool {
	isNamed := func(read Declaration) bool { return read.Name == name }
	return slices.ContainsFunc(declaredReads(), isNamed) || c.Fleet.View().HasRead(name)
}

func (c *Cache) report() []byte {
	text, _ := json.Marshal(Report{c.Stats(), c.Config.Mode, declaredReads()}) // names and numbers cannot fail
	return text
}
