package audit

import (
	"slices"

	"github.com/cachegen/cachegen/runtime/internal/entry"
)

// staleEntry is an entry that has outlived a change of its answer.
type staleEntry struct {
	held
	now *Entry
	// culprit is the likeliest of the span's writes.
	culprit *write
	writes  []*write
	// inOtherScope is set if the entry's context is not the write's.
	inOtherScope bool
}

// checkWrite loads again the entries that a span has spared. It loads evicted ones too, until it has
// seen that each eviction was needed.
func (a *Auditor) checkWrite(s *span, evicted evicted) {
	if len(s.writes) == 0 {
		return // a transaction whose writes all went around the wrappers
	}
	changed := false
	for _, h := range s.before.held {
		if h.entry.Failed || h.dropped || h.read.skipped {
			continue
		}
		culprit := s.culprit(h.read.owner)
		subject := pair{culprit.name, h.read.owner.name}
		spared := evicted.spares(h.entry)
		if spared && a.suite.hasReported(subject) || !spared && a.suite.hasChanged(subject) {
			h.promising = h.aimed && !h.hasRow()
			continue
		}
		now, timedOut := a.run(h.call, false)
		if timedOut {
			// The write has kept something that reads need, as one that returns a cursor does.
			culprit.skipped = true
			return
		}
		a.learn(h.call, now)
		if now == nil || sameAnswer(h.entry, now) || now.Failed && h.entry.Kind != entry.Value {
			continue
		}
		changed = true
		if len(s.writes) == 1 {
			a.suite.noteChange(culprit.method, h.read.owner)
		}
		if spared && a.isSteady(h.call, now) && !s.overlapped.Load() {
			inOtherScope := h.read.policy.Scope != nil &&
				a.contexts.signature(h.context) != a.contexts.signature(s.before.context)
			a.found(staleEntry{h, now, culprit, s.writes, inOtherScope})
		}
	}
	a.noteCoverage(s, evicted, changed)
}

func (a *Auditor) noteCoverage(s *span, evicted evicted, changed bool) {
	for _, w := range s.writes {
		a.suite.note(w.name, checked)
		w.idle++
		if changed {
			w.idle = 0
		}
	}
	for _, r := range a.reads() {
		if r.owner == r && evicted.reaches(r) {
			a.suite.notePair(pair{s.culprit(r).name, r.name})
		}
	}
}

// culprit prefers a write of the read's own tables, and then the last one that has a directive.
func (s *span) culprit(r *read) *write {
	for _, w := range slices.Backward(s.writes) {
		if w.sharedTable(r) != "" {
			return w
		}
	}
	for _, w := range slices.Backward(s.writes) {
		if w.hasDirective() {
			return w
		}
	}
	return s.writes[len(s.writes)-1]
}

func (a *Auditor) found(stale staleEntry) {
	if stale.culprit.hasDirective() {
		a.reportStale(stale)
	} else {
		a.deferred = append(a.deferred, stale)
	}
}

// reportDeferred reports the entries that no Evict method has dropped since.
func (a *Auditor) reportDeferred() {
	if a.deferred == nil {
		return
	}
	evicted := a.evictions.take()
	for _, stale := range a.deferred {
		if evicted.spares(stale.entry) {
			a.reportStale(stale)
		}
	}
	a.deferred = nil
}

func (a *Auditor) reportStale(stale staleEntry) {
	if a.suite.claim(pair{stale.culprit.name, stale.read.owner.name}) {
		a.suite.noteWrongEntries(stale.read.policy.Name)
		a.fail(describeStale(stale))
	}
}
