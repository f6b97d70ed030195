package fleet

import (
	"context"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

const (
	// A commit may arrive after its writer has died or given up. So such a write's targets are
	// evicted again after firstRepeat, and after pauses that double up to lastRepeat.
	firstRepeat = time.Second
	lastRepeat  = 32 * time.Second

	// The pause between two whole evictions of one name doubles between these. Otherwise a slow database
	// would empty the cache, which slows the database.
	shortestPause = time.Second
	longestPause  = time.Minute

	targetsPerRecord = 1000
	recordsPerBeat   = 256
)

// record is evictions that are owed. It lies in the journal in Redis with a time, which its owner
// keeps moving on. Whichever process finds it there after that time carries it out.
type record struct {
	ID      uint64
	Targets []store.Target `json:",omitempty"`
	// Unknown is all that the write could have changed, if it cannot say what it did change.
	Unknown []Whole `json:",omitempty"`
	// Next is how long after it is carried out the record is due again, if at all.
	Next time.Duration `json:",omitempty"`
	// Sweep is set in a record that the throttle has let through.
	Sweep keys.Family `json:",omitempty"`
}

// due encodes the record, in as many parts as its targets need.
func (r record) due(in time.Duration) (parts []store.Record) {
	for rest := r.Targets; len(rest)+len(r.Unknown) > 0 || r.Sweep != ""; r.Unknown, r.Sweep = nil, "" {
		r.ID, r.Targets = rand.Uint64(), rest[:min(len(rest), targetsPerRecord)]
		rest = rest[len(r.Targets):]
		text, _ := json.Marshal(r) // strings and numbers cannot fail
		parts = append(parts, store.Record{Text: string(text), Due: in})
	}
	return parts
}

// journal is this process's side of the journal.
type journal struct {
	mu sync.Mutex
	// owned are the records that this process keeps from falling due, and since when.
	owned map[string]time.Duration
	// These did not reach Redis, and go with the next heartbeat.
	unsent      []store.Record
	unremoved   []string
	unsentBytes int

	// renewing belongs to the heartbeat: the owned records that it is sending.
	renewing []string
}

func (j *journal) own(records ...string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.owned == nil {
		j.owned = make(map[string]time.Duration)
	}
	for _, text := range records {
		j.owned[text] = clock.Now()
	}
}

func (j *journal) disown(records ...string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, text := range records {
		delete(j.owned, text)
	}
}

// sendLater keeps changes for the next heartbeat. Past its limit it drops the oldest repeats, whose
// time has long come, and the newest removals, whose records were never written.
func (j *journal) sendLater(add []store.Record, remove []string) {
	const maxBytes, maxRemovals = 16 << 20, 1000
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unremoved = append(j.unremoved, remove[:min(len(remove), maxRemovals-len(j.unremoved))]...)
	for _, r := range add {
		j.unsent = append(j.unsent, r)
		j.unsentBytes += len(r.Text)
	}
	for j.unsentBytes > maxBytes {
		j.unsentBytes -= len(j.unsent[0].Text)
		j.unsent = j.unsent[1:]
	}
}

// describeJournal adds to a heartbeat the renewals of the owned records, and what is unsent.
func (f *Fleet) describeJournal(b *store.Beat) {
	f.journalBacklog()
	j := &f.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	b.Add, b.Remove = j.unsent, j.unremoved
	j.unsent, j.unremoved, j.unsentBytes, j.renewing = nil, nil, 0, nil
	for text, since := range j.owned {
		if clock.Now()-since > beatInterval {
			j.renewing = append(j.renewing, text)
			b.Add = append(b.Add, store.Record{Text: text, Due: lease})
		}
	}
}

// sent follows a heartbeat. A renewal may have brought back a record that its write had just removed.
func (j *journal) sent(b store.Beat, err error) {
	if err != nil {
		j.sendLater(b.Add[:len(b.Add)-len(j.renewing)], b.Remove)
	}
	j.mu.Lock()
	finished := slices.DeleteFunc(j.renewing, func(text string) bool { return j.owned[text] != 0 })
	j.mu.Unlock()
	j.sendLater(nil, finished)
}

// takeOver carries out the records that have fallen due. A process that is starting also evicts
// the targets of all others, since it cannot tell whether their writers are alive.
func (f *Fleet) takeOver(pulse store.Pulse) {
	var eviction store.Eviction
	var unknown []Whole
	sweeps := make(map[string]keys.Family)
	for _, text := range pulse.Pending {
		eviction.Targets = append(eviction.Targets, f.parse(text).Targets...)
	}
	for _, text := range pulse.Taken {
		r := f.parse(text)
		if r.Sweep != "" {
			sweeps[text] = r.Sweep
			continue
		}
		eviction.Targets = append(eviction.Targets, r.Targets...)
		eviction.Remove = append(eviction.Remove, text)
		unknown = append(unknown, r.Unknown...)
		if pause := r.Next; pause > 0 {
			r.Next = repeatAfter(pause)
			eviction.Add = append(eviction.Add, r.due(pause)...)
		}
	}

	f.evictWhole(unknown)
	if len(eviction.Targets)+len(eviction.Remove) > 0 {
		_ = f.evict(eviction, false) // what fails is in the backlog
	}
	if len(sweeps) > 0 {
		f.runSweeps(sweeps)
	}
	if len(pulse.Taken) == recordsPerBeat {
		f.beatSoon()
	}
}

func repeatAfter(pause time.Duration) time.Duration {
	if pause >= lastRepeat {
		return 0
	}
	return 2 * pause
}

// parse reads a record. Garbage gives an empty one, and no record can delete another's keys.
func (f *Fleet) parse(text string) (r record) {
	_ = json.Unmarshal([]byte(text), &r)
	r.Targets = slices.DeleteFunc(r.Targets, func(t store.Target) bool { return !f.config.Space.Evictable(t.Key) })
	return r
}

// Whole is a broad eviction: a family to sweep, or the key of a version that many entries have.
type Whole string

// evictWhole schedules each eviction for as soon as its throttle allows.
func (f *Fleet) evictWhole(evictions []Whole) {
	for _, whole := range slices.Compact(slices.Sorted(slices.Values(evictions))) {
		r := record{Sweep: keys.Family(whole)}
		if key := string(whole); f.config.Space.Evictable(key) {
			r = record{Targets: []store.Target{{Key: key}}}
		}
		due, err := f.store.Throttle(string(whole), r.due(0)[0].Text, shortestPause, longestPause)
		if err != nil {
			f.journal.sendLater(record{Unknown: []Whole{whole}}.due(0), nil)
		} else if due {
			f.beatSoon()
		}
	}
}

// runSweeps carries out records in one set of scans. If that fails, or another sweep is running,
// they fall due again.
func (f *Fleet) runSweeps(sweeps map[string]keys.Family) {
	records, families := slices.Collect(maps.Keys(sweeps)), slices.Collect(maps.Values(sweeps))
	f.startJob("sweep", func(ctx context.Context) bool {
		f.journal.own(records...)
		err := f.Sweep(ctx, store.Sweep{Families: families})
		f.journal.disown(records...)
		if err == nil {
			f.journal.sendLater(nil, records)
		}
		return err == nil
	})
}
