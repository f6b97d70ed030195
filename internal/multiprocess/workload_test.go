package multiprocess

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	fleetSize         = 3
	callersPerProcess = 3
	// Writes go to this many rows at a time.
	activeRows = 6
)

// workload makes random calls in several processes, and records them.
type workload struct {
	*history
	t     *testing.T
	db    *Database
	to    route
	build build
	seed  uint64

	fleet []*process
	// firstActive is the first row that is being written. Those before it are only read, so that a lost eviction is
	// not hidden by the next write.
	firstActive atomic.Int64
	// trap holds the next write of a process just after its commit.
	trap    atomic.Pointer[trap]
	leaving sync.Map // the processes that get no more calls
	callers sync.WaitGroup
	spawned uint64
}

type trap struct {
	process          int
	sprung, released chan struct{}
}

func newWorkload(t *testing.T, to route, seed uint64) *workload {
	w := &workload{history: newHistory(), t: t, db: newDatabase(t), to: to, build: firstBuild, seed: seed}
	w.firstActive.Store(1)
	w.db.around(w.query)
	t.Cleanup(w.callers.Wait) // runs after the processes have been killed
	for range fleetSize {
		w.fleet = append(w.fleet, w.spawn())
	}
	return w
}

// query takes a random time on both sides of the commit or the snapshot.
func (w *workload) query(call Call, query func() Row) {
	time.Sleep(rand.N(2 * time.Millisecond))
	row := query()
	if call.Method == "write" {
		w.record(func() { w.writes[row.Version] = &write{row: row, process: call.Process} })
		if trap := w.trap.Load(); trap != nil && trap.process == call.Process && w.trap.CompareAndSwap(trap, nil) {
			close(trap.sprung)
			<-trap.released
		}
	}
	time.Sleep(rand.N(4 * time.Millisecond))
}

func (w *workload) spawn() *process {
	p := start(w.t, w.build, w.db, w.to)
	w.t.Cleanup(func() { w.leaving.Store(p, true) })
	for range callersPerProcess {
		w.spawned++
		random := rand.New(rand.NewPCG(w.seed, w.spawned))
		w.callers.Go(func() {
			for !w.isLeaving(p) {
				w.step(p, random)
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	return p
}

func (w *workload) isLeaving(p *process) bool {
	_, leaving := w.leaving.Load(p)
	return leaving
}

func (w *workload) step(p *process, random *rand.Rand) {
	first := w.firstActive.Load()
	id := first + random.Int64N(activeRows)
	switch choice := random.IntN(100); {
	case choice < 3:
		w.write(p, "Save", id)
	case choice < 4:
		w.write(p, "SaveByName", id)
	case choice < 60:
		w.read(p, allReads[random.IntN(len(allReads))], id)
	default:
		w.read(p, allReads[random.IntN(len(allReads))], 1+random.Int64N(first))
	}
}

func (w *workload) write(p *process, method string, id int64) {
	if reply, ok := w.call(p, method, id); ok {
		w.record(func() {
			write := w.writes[reply.Row.Version]
			write.returned, write.backlog = time.Now(), reply.Backlog
		})
	}
}

func (w *workload) read(p *process, method string, id int64) {
	began := time.Now()
	if reply, ok := w.call(p, method, id); ok {
		w.record(func() { w.reads = append(w.reads, read{method, id, p.pid(), began, reply}) })
	}
}

// call fails the test for any error but the end of the process, since Redis may never fail a read or a write.
func (w *workload) call(p *process, method string, id int64) (Reply, bool) {
	reply, err := p.try(method, id)
	if err != nil && !w.isLeaving(p) {
		w.t.Errorf("%s(%d): %v", method, id, err)
	}
	return reply, err == nil
}

// moveOn leaves the active rows as they are for good.
func (w *workload) moveOn() { w.firstActive.Add(activeRows) }

// runAWhile returns after enough calls to have written and cached the active rows.
func (w *workload) runAWhile() {
	count := func() (n int) {
		w.record(func() { n = len(w.reads) })
		return n
	}
	enough := count() + 400
	eventually(w.t, "the workload", func() bool { return count() >= enough })
}

// inWrite calls act while a write of the process has committed and not returned.
func (w *workload) inWrite(p *process, act func()) {
	trap := &trap{p.pid(), make(chan struct{}), make(chan struct{})}
	defer close(trap.released)
	w.trap.Store(trap)
	await(w.t, trap.sprung)
	act()
}

// end stops a process in one of two ways: (*process).kill or (*process).exit.
func (w *workload) end(p *process, how func(*process)) {
	w.leaving.Store(p, true)
	w.fleet = slices.DeleteFunc(w.fleet, func(other *process) bool { return other == p })
	how(p)
	w.record(func() { w.died[p.pid()] = time.Now() })
}

// allow records a window, which lasts from then until the bound has passed from now.
func (w *workload) allow(from time.Time, bound time.Duration, methods []string) {
	w.record(func() { w.windows = append(w.windows, window{from, time.Now().Add(bound), methods}) })
}

// finish lets the bound pass and caching resume, reads every row in every way, and judges the history.
func (w *workload) finish(bound time.Duration) {
	time.Sleep(bound + *slack)
	for _, p := range w.fleet {
		p.warm(1, "Plain", "Tagged", "Retagged", "GainsBloom")
		for id := int64(1); id < w.firstActive.Load(); id++ {
			for _, method := range allReads {
				w.read(p, method, id)
			}
		}
	}
	for _, p := range w.fleet {
		w.leaving.Store(p, true)
	}
	w.callers.Wait()
	w.report(w.t)
}
