package audit

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// Suite is what one or more auditors have reported and covered.
type Suite struct {
	skip []string

	mu       sync.Mutex
	methods  map[string]*coverage
	reported map[pair]bool
	// wrong has the cached methods that a finding has named.
	wrong map[string]bool
	// declared has the pairs in which the write evicts the read, and changed those in which it has
	// been seen to change the answer.
	declared, changed map[pair]bool
}

// pair is a write and a read, by name. A finding about a key has no write.
type pair struct{ write, read string }

type coverage struct {
	label           string
	isRead, isWrite bool
	// idleCascades are the tables that the write's cascades reach, and no read has shown to change.
	idleCascades []string
	facts        fact
}

type fact int

const (
	ran fact = 1 << iota
	checked
	gaveRow
	unsteady
	tooSlow
)

// NewSuite returns a suite that leaves out the methods with these names: "Player", "League.Player"
// or "league.League.Player".
func NewSuite(skip []string) *Suite {
	return &Suite{
		skip: slices.Clone(skip), methods: map[string]*coverage{}, reported: map[pair]bool{},
		wrong: map[string]bool{}, declared: map[pair]bool{}, changed: map[pair]bool{},
	}
}

func isNameOf(short, full string) bool { return strings.HasSuffix("."+full, "."+short) }

func (s *Suite) skips(name string) bool {
	return slices.ContainsFunc(s.skip, func(skip string) bool { return isNameOf(skip, name) })
}

// WantsHit reports whether a wrong hit of this method is news.
func (s *Suite) WantsHit(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.skips(name) && !s.wrong[name]
}

func (s *Suite) declare(m *method) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.methods[m.name] == nil {
		s.methods[m.name] = &coverage{
			label: m.label, isRead: m.Read != nil, isWrite: m.hasDirective() && m.Verb != "tx",
			idleCascades: slices.Clone(m.cascades),
		}
	}
}

func (s *Suite) note(name string, f fact) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.methods[name].facts |= f
}

func (s *Suite) notePair(p pair) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.declared[p] = true
}

func (s *Suite) noteChange(w *method, r *read) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changed[pair{w.name, r.name}] = true
	// A read of several changed tables does not say which of them it has shown.
	reached := slices.DeleteFunc(slices.Concat(w.tables, w.cascades), func(table string) bool {
		return !slices.Contains(r.tables, table)
	})
	if c := s.methods[w.name]; len(reached) == 1 {
		c.idleCascades = slices.DeleteFunc(c.idleCascades, func(table string) bool { return table == reached[0] })
	}
}

func (s *Suite) noteWrongEntries(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wrong[name] = true
}

func (s *Suite) hasChanged(p pair) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed[p]
}

func (s *Suite) hasReported(p pair) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reported[p]
}

// claim reports whether the caller is the first to report the pair.
func (s *Suite) claim(p pair) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := !s.reported[p]
	s.reported[p] = true
	return first
}

// Unchecked lists what the audit could not check, or returns "" if there is nothing.
func (s *Suite) Unchecked() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.methods) == 0 {
		return "cachegen: the audit checked nothing, since no wrapper was made with its cache outside a transaction"
	}
	var text strings.Builder
	list := func(heading string, describe func(name string, c *coverage) (item string, listed bool)) {
		var items []string
		for _, name := range slices.Sorted(maps.Keys(s.methods)) {
			if item, listed := describe(name, s.methods[name]); listed && !s.skips(name) {
				items = append(items, s.methods[name].label+item)
			}
		}
		if items != nil {
			text.WriteString("\n  " + heading + ": " + strings.Join(items, ", "))
		}
	}
	list("writes that never ran", func(_ string, c *coverage) (string, bool) {
		return "", c.isWrite && c.facts&ran == 0
	})
	list("writes that always overlapped another, or had no known end", func(_ string, c *coverage) (string, bool) {
		return "", c.isWrite && c.facts&(ran|checked) == ran
	})
	list("reads that never gave a row", func(_ string, c *coverage) (string, bool) {
		return "", c.isRead && c.facts&gaveRow == 0
	})
	list("reads whose answer varied without a write", func(_ string, c *coverage) (string, bool) {
		return "", c.facts&unsteady != 0
	})
	list("reads that took too long", func(_ string, c *coverage) (string, bool) { return "", c.facts&tooSlow != 0 })
	list("evictions whose answer never changed", func(name string, _ *coverage) (string, bool) {
		reads := s.idlePairs(name)
		return " (" + strings.Join(reads, ", ") + ")", reads != nil
	})
	list("cascades whose answer never changed", func(_ string, c *coverage) (string, bool) {
		return " (" + strings.Join(c.idleCascades, ", ") + ")", c.facts&checked != 0 && len(c.idleCascades) > 0
	})
	if len(s.skip) > 0 {
		text.WriteString("\n  skipped by name: " + strings.Join(s.describeSkipped(), ", "))
	}
	if text.Len() == 0 {
		return ""
	}
	return "cachegen: the audit could not check" + text.String()
}

func (s *Suite) idlePairs(write string) (reads []string) {
	for p := range s.declared {
		if p.write == write && !s.changed[p] {
			reads = append(reads, s.methods[p.read].label)
		}
	}
	slices.Sort(reads)
	return reads
}

func (s *Suite) describeSkipped() (items []string) {
	all := slices.Collect(maps.Keys(s.methods))
	for _, skip := range s.skip {
		if !slices.ContainsFunc(all, func(name string) bool { return isNameOf(skip, name) }) {
			skip += " (there is no such method)"
		}
		items = append(items, skip)
	}
	return items
}
