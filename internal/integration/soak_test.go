package integration

import (
	"flag"
	goruntime "runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

var (
	soakKeys    = flag.Int64("soak.keys", 20_000, "distinct keys in the soak test")
	soakCallers = flag.Int("soak.callers", 200, "goroutines in the soak test")
)

func TestSoak(t *testing.T) {
	const samples = 10
	db := newDatabase()
	n := fleetAt(t, redistest.Start(t).Addr, 1, db, runtime.WithLocalBytes(1<<20), defaultTimeout).nodes[0]
	reads := []reader{get, readers["Tagged"], readers["ByEmail"], readers["Stale"], readers["Many"], localReaders["Local"]}

	var heaps []uint64
	var goroutines []int
	var next atomic.Int64
	for sample := range int64(samples) {
		var callers sync.WaitGroup
		for range *soakCallers {
			callers.Go(func() {
				for id := next.Add(1); id <= *soakKeys*(sample+1)/samples; id = next.Add(1) {
					db.commit(&Row{ID: id})
					for range 2 {
						must(reads[id%int64(len(reads))](ctx, n, id))
					}
					if id%20 == 0 {
						_ = n.Locked(ctx, id, nothing) // fails closed if the load on the machine opens the breaker
					}
					db.mu.Lock()
					delete(db.rows, id) // the origin must not be what grows
					db.mu.Unlock()
				}
			})
		}
		callers.Wait()
		time.Sleep(50 * time.Millisecond)
		goruntime.GC()
		goruntime.GC() // pools are emptied by the second
		var memory goruntime.MemStats
		goruntime.ReadMemStats(&memory)
		heaps, goroutines = append(heaps, memory.HeapAlloc>>10), append(goroutines, goruntime.NumGoroutine())
	}

	t.Logf("after each tenth: heap in KiB %v, goroutines %v", heaps, goroutines)
	if early := slices.Max(heaps[:samples/2]); heaps[samples-1] > early+early/10+1024 || goroutines[samples-1] > slices.Max(goroutines[:samples/2])+10 {
		t.Error("still growing in the second half")
	}
}
