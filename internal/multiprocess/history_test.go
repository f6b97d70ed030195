package multiprocess

import (
	"slices"
	"sync"
	"testing"
	"time"
)

// history is all that the processes were seen to do, on the test's clock.
type history struct {
	mu      sync.Mutex
	writes  map[int64]*write // by version
	reads   []read
	died    map[int]time.Time // by process
	windows []window
}

type write struct {
	row     Row
	process int
	// returned is zero if the process died first.
	returned time.Time
	backlog  bool
}

type read struct {
	method  string
	id      int64
	process int
	began   time.Time
	Reply
}

// window is a time in which the guarantees allow these reads to be stale.
type window struct {
	from, to time.Time
	methods  []string
}

func newHistory() *history {
	return &history{writes: make(map[int64]*write), died: make(map[int]time.Time)}
}

func (h *history) record(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

// verdict is what the checker found.
type verdict struct {
	reads, hits, writes int
	// inside and outside are the stale reads that the guarantees allow, and forbid.
	inside  int
	outside []read
	// longest is the greatest age, among those inside, of a write that the read missed.
	longest time.Duration
}

// judge compares each read with the writes of newer versions that had ended before it began.
func (h *history) judge(slack time.Duration) verdict {
	byID := make(map[int64][]*write)
	for _, w := range h.writes {
		byID[w.row.ID] = append(byID[w.row.ID], w)
	}
	v := verdict{reads: len(h.reads), writes: len(h.writes)}
	for _, r := range h.reads {
		if !r.Loaded {
			v.hits++
		}
		var staleFor time.Duration
		forbidden := false
		for _, w := range byID[r.id] {
			ended, grace := h.end(w, slack)
			if w.row.Version > r.Row.Version && !ended.IsZero() && r.began.After(ended) {
				staleFor = max(staleFor, r.began.Sub(ended))
				forbidden = forbidden || r.began.Sub(ended) > grace
			}
		}
		switch {
		case forbidden && !h.excused(r, slack):
			v.outside = append(v.outside, r)
		case staleFor > 0:
			v.inside++
			v.longest = max(v.longest, staleFor)
		}
	}
	return v
}

// end returns when a write returned or its process died, and how long after that it may still be missed.
func (h *history) end(w *write, slack time.Duration) (ended time.Time, grace time.Duration) {
	switch {
	case w.returned.IsZero():
		return h.died[w.process], deadWriterBound + slack
	case w.backlog:
		return w.returned, backlogBound + slack
	}
	return w.returned, 0
}

func (h *history) excused(r read, slack time.Duration) bool {
	return slices.ContainsFunc(h.windows, func(w window) bool {
		return r.began.After(w.from) && r.began.Before(w.to.Add(slack)) && slices.Contains(w.methods, r.method)
	})
}

// report fails the test for a stale read outside the bounds, and for a history that could not have shown one.
func (h *history) report(t *testing.T) {
	v := h.judge(*slack)
	t.Logf("%d reads (%d hits), %d writes; stale outside the bounds: %d; inside: %d, for %v at most",
		v.reads, v.hits, v.writes, len(v.outside), v.inside, v.longest.Round(time.Millisecond))
	if v.hits == 0 || v.writes == 0 {
		t.Error("the history has no hit or no write, so it says nothing")
	}
	slices.SortFunc(v.outside, func(a, b read) int { return a.began.Compare(b.began) })
	for _, r := range v.outside[:min(5, len(v.outside))] {
		t.Errorf("at %s, %s(%d) in process %d returned the old version %d",
			r.began.Format("15:04:05.000"), r.method, r.id, r.process, r.Row.Version)
	}
}

func TestJudgeKnowsTheBounds(t *testing.T) {
	at := func(seconds float64) time.Time { return time.Unix(0, 0).Add(time.Duration(seconds * 1e9)) }
	returned, unreturned := write{returned: at(1)}, write{process: 7}
	deploy := window{at(1), at(3), changedReads}
	for name, c := range map[string]struct {
		write           write
		method          string
		began           float64
		inside, outside int
	}{
		"before the write returned": {returned, "Plain", 0.9, 0, 0},
		"after it":                  {returned, "Plain", 1.1, 0, 1},
		"in a window":               {returned, "Added", 2.9, 1, 0},
		"after the window":          {returned, "Added", 3.1, 0, 1},
		"soon after a death":        {unreturned, "Plain", 5.9, 1, 0},
		"long after a death":        {unreturned, "Plain", 6.1, 0, 1},
	} {
		c.write.row = Row{ID: 1, Version: 1}
		h := history{
			writes:  map[int64]*write{1: &c.write},
			reads:   []read{{method: c.method, id: 1, began: at(c.began)}},
			died:    map[int]time.Time{7: at(1)},
			windows: []window{deploy},
		}
		if v := h.judge(0); v.inside != c.inside || len(v.outside) != c.outside {
			t.Errorf("%s: %d inside and %d outside", name, v.inside, len(v.outside))
		}
	}
}
