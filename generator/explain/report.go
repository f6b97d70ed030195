// Package explain describes what wrappers cache and what evicts it.
package explain

import (
	"encoding/json"
	"go/types"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/tables"
	"github.com/cachegen/cachegen/internal/methodkey"
)

// A Report covers the wrappers of some packages. Its JSON form is public.
type Report struct {
	Wrappers []*Wrapper `json:"wrappers"`
}

// A Wrapper is the report on one interface.
type Wrapper struct {
	Package   string   `json:"package"`
	Interface string   `json:"interface"` // with the package's name
	Scope     string   `json:"scope,omitempty"`
	Reads     []*Read  `json:"reads,omitempty"`
	Writes    []*Write `json:"writes,omitempty"`
	Passes    []string `json:"passes,omitempty"`
	// NotCached says why, for those of Passes that are queries of sqlc's.
	NotCached map[string]string `json:"notCached,omitempty"`

	unnamed bool
}

// A Read is a get or batch method. Durations are written as in directives.
type Read struct {
	Method       string    `json:"method"`
	Batch        bool      `json:"batch,omitempty"`
	Of           string    `json:"of,omitempty"` // the getter whose entries it shares, and which the rest describes
	Name         string    `json:"name"`
	Stem         string    `json:"stem"` // what follows the namespace and a colon in every key
	Key          []KeyPart `json:"key,omitempty"`
	Secret       bool      `json:"secret,omitempty"`
	If           string    `json:"if,omitempty"`
	TTL          string    `json:"ttl"`
	Jitter       string    `json:"jitter"`
	Stale        string    `json:"stale,omitempty"`
	StaleIfError string    `json:"staleIfError,omitempty"`
	Local        string    `json:"local,omitempty"`
	NullTTL      string    `json:"nullTTL,omitempty"`
	Nulls        []string  `json:"nulls,omitempty"` // the answers that are cached as null entries
	Bloom        string    `json:"bloom,omitempty"`
	Tags         []string  `json:"tags,omitempty"`
	Tables       []string  `json:"tables,omitempty"`
	EvictedBy    []string  `json:"evictedBy,omitempty"`
	// EvictedIfShownBy is those of EvictedBy that reach only the entries that show their row.
	EvictedIfShownBy []string  `json:"evictedIfShownBy,omitempty"`
	Warnings         []Warning `json:"warnings,omitempty"`

	owner     *Wrapper
	entry     *model.Read
	tables    []string
	rareNulls bool
}

// fullName is the method's name after those of its package and interface: users.Users.GetByID.
func (r *Read) fullName() string { return r.owner.Interface + "." + r.Method }

// A KeyPart is one expression in a key.
type KeyPart struct {
	Expr string `json:"expr"`
	Type string `json:"type"`
}

// A Write is a method that changes tables, or has evict, put, lock or tx.
type Write struct {
	Method  string    `json:"method"`
	Tx      bool      `json:"tx,omitempty"`
	Locks   []string  `json:"locks,omitempty"`
	Targets []*Target `json:"targets,omitempty"`

	Changes  []string  `json:"changes,omitempty"`
	Cascades []string  `json:"cascades,omitempty"` // the tables that change as a result
	Effects  []*Effect `json:"effects,omitempty"`
	// FallsBack is set if a value can be missing, in which case reads are evicted whole.
	FallsBack bool `json:"fallsBack,omitempty"`
	// DropsFilters names the reads whose Bloom filter is dropped, because the write does not give the new key.
	DropsFilters []string `json:"dropsFilters,omitempty"`

	tables []string
}

// A Target is one thing that a write evicts, and the reads that it reaches.
type Target struct {
	Kind  string   `json:"kind"` // "tag", "entry" or "all"
	Expr  string   `json:"expr"`
	Put   bool     `json:"put,omitempty"`
	Reads []string `json:"reads,omitempty"`

	reads []*Read
}

// New relates the writes of the packages to their reads. A tag reaches across
// packages, as it does within one namespace.
func New(packages []*model.Package) *Report {
	b := builder{
		byOwner:  map[*model.Method][]*Read{},
		byTag:    map[string][]*Read{},
		byPaired: map[*tables.Read][]*Read{},
	}
	report := &Report{Wrappers: []*Wrapper{}}
	var sources []*model.Wrapper
	for _, pkg := range packages {
		for _, file := range pkg.Files {
			for _, source := range file.Wrappers {
				report.Wrappers = append(report.Wrappers, b.reads(pkg, source))
				sources = append(sources, source)
			}
		}
	}
	for i, w := range report.Wrappers {
		b.writes(w, sources[i])
	}
	for _, w := range report.Wrappers {
		for _, read := range w.Reads {
			read.warnIfNeverEvicted()
			read.warnOfUnshownRows()
		}
	}
	report.Wrappers = slices.DeleteFunc(report.Wrappers, func(w *Wrapper) bool { return w.unnamed })
	return report
}

// JSON returns the report as an indented document.
func (r *Report) JSON() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(r) // it cannot fail: the values are plain, and go to memory
	return text.String()
}

type builder struct {
	byOwner  map[*model.Method][]*Read // the reads that use a method's entries
	byTag    map[string][]*Read
	byPaired map[*tables.Read][]*Read
}

func (b builder) reads(pkg *model.Package, source *model.Wrapper) *Wrapper {
	w := &Wrapper{Package: pkg.Types.Path(), Interface: source.Label, unnamed: pkg.Unnamed}
	w.NotCached = map[string]string{}
	if source.Scope != nil {
		w.Scope = source.Scope.Source
	}
	for _, m := range source.Methods {
		owner := m
		if m.Batch != nil {
			owner = m.Batch.Owner
		}
		if owner.Read == nil {
			if m.Write == nil {
				w.Passes = append(w.Passes, m.Name)
			}
			if m.NotCached != "" {
				w.NotCached[m.Name] = m.NotCached
			}
			continue
		}
		read := describeRead(pkg.Types, m, owner)
		read.owner = w
		w.Reads = append(w.Reads, read)
		b.byOwner[owner] = append(b.byOwner[owner], read)
		if owner.Tables != nil {
			b.byPaired[owner.Tables.Read] = append(b.byPaired[owner.Tables.Read], read)
		}
		for _, tag := range owner.Read.Tags {
			b.byTag[tag.Name] = appendUnlessLast(b.byTag[tag.Name], read)
		}
	}
	return w
}

// appendUnlessLast is a cheaper appendMissing, for a list in which repeats can only be adjacent.
func appendUnlessLast[T comparable](list []T, item T) []T {
	if len(list) > 0 && list[len(list)-1] == item {
		return list
	}
	return append(list, item)
}

func optional(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return model.FormatDuration(d)
}

func describeRead(pkg *types.Package, m, owner *model.Method) *Read {
	entry := owner.Read
	read := &Read{
		Method: m.Name, Batch: m.Batch != nil, Name: entry.Name,
		Stem: methodkey.New(entry.Name, entry.Package), Secret: entry.Secret, If: entry.Condition,
		TTL: optional(entry.TTL), Jitter: strconv.FormatFloat(entry.Jitter*100, 'g', 6, 64) + "%",
		Stale: optional(entry.Stale), StaleIfError: optional(entry.StaleIfError), Local: optional(entry.Local),
		rareNulls: entry.RareNulls && m.Batch == nil,
	}
	for _, part := range entry.Key {
		read.Key = append(read.Key, KeyPart{part.Source, gotypes.String(pkg, part.Type)})
	}
	if entry.NullTTL > 0 {
		read.Nulls = nulls(m)
		if read.Nulls != nil {
			read.NullTTL = optional(entry.NullTTL)
		}
	}
	if entry.Bloom != nil {
		read.Bloom = entry.Bloom.List.Name
	}
	for _, tag := range entry.Tags {
		read.Tags = append(read.Tags, tag.Source)
	}
	read.entry = entry
	read.describeTables(owner.Tables)
	if owner != m {
		read.Of = owner.Name
	} else {
		read.warnOfSecrets(entry)
	}
	return read
}

func nulls(m *model.Method) []string {
	if m.Batch != nil {
		return []string{"ids that are left out"}
	}
	var answers []string
	if m.Read.NilIsNull {
		answers = append(answers, "nil")
	}
	for _, sentinel := range m.Read.NotFound {
		answers = append(answers, sentinel.Source)
	}
	if m.Read.IsNotFound != nil {
		answers = append(answers, m.Read.IsNotFound.Source+"(err)")
	}
	return answers
}

func (b builder) writes(w *Wrapper, source *model.Wrapper) {
	for _, m := range source.Methods {
		if m.Write == nil {
			continue
		}
		write := &Write{Method: m.Name, Tx: m.Write.Tx != nil}
		for _, lock := range m.Write.Locks {
			write.Locks = append(write.Locks, lock.Source)
		}
		b.describeChanges(w, write, m.Tables)
		for _, t := range m.Write.Targets {
			target := &Target{Kind: "entry", Expr: t.Source, Put: t.Put, reads: b.byOwner[t.Getter]}
			if t.Getter == nil {
				target.Kind, target.reads = "tag", b.byTag[t.Name]
			} else if t.All {
				target.Kind = "all"
			}
			for _, read := range target.reads {
				target.Reads = append(target.Reads, read.fullName())
				name := w.Interface + "." + m.Name
				if !slices.Contains(read.EvictedBy, name) && reachesOnlyShownRows(m, read) {
					read.EvictedIfShownBy = append(read.EvictedIfShownBy, name)
				}
				read.EvictedBy = appendUnlessLast(read.EvictedBy, name)
			}
			write.Targets = append(write.Targets, target)
		}
		w.Writes = append(w.Writes, write)
	}
}
