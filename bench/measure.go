package main

import (
	"context"
	"math/rand/v2"
	"os"
	goruntime "runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"
)

// contender is one side of a race, in which cachegen comes first.
type contender struct {
	name string
	call func(*caller) error
}

// caller is one goroutine of a race.
type caller struct {
	// ctx can be cancelled, as a request's can.
	ctx   context.Context
	index int
	*rand.Rand
}

// race measures calls per second. It also returns how many calls each contender made in all.
func (r *rig) race(callers int, contenders []contender) (comparison, []int64) {
	if *cpuProfile != "" || *memProfile != "" {
		contenders = contenders[:1]
		defer r.startProfiles()()
	}
	names := make([]string, len(contenders))
	calls := make([]int64, len(contenders))
	var serverBusy []float64
	turn := func(i int) float64 {
		// No contender pays for collecting another's garbage.
		goruntime.GC()
		cpuBefore := r.serverCPU()
		made, took := r.callFor(*window, callers, contenders[i])
		if i == 0 {
			serverBusy = append(serverBusy, (r.serverCPU()-cpuBefore)/took.Seconds())
		}
		calls[i] += made
		return float64(made) / took.Seconds()
	}
	for i, c := range contenders {
		names[i] = c.name
		turn(i) // The first turn opens connections, and is not timed.
	}
	figures := interleave(*rounds, names, turn)
	return comparison{figures: figures, unit: "/s", serverBusy: quantile(serverBusy, 0.5)}, calls
}

// slowRounds is the number of rounds for rows whose turns are long.
func slowRounds() int { return *rounds/3 | 1 }

// interleave starts every round with another contender, so that drift in the machine favours none.
func interleave(rounds int, names []string, measure func(contender int) float64) []figure {
	figures := make([]figure, len(names))
	for round := range rounds {
		for turn := range names {
			i := (round + turn) % len(names)
			figures[i].name = names[i]
			figures[i].samples = append(figures[i].samples, measure(i))
		}
	}
	return figures
}

// callFor has every caller repeat its call until d has passed.
func (r *rig) callFor(d time.Duration, callers int, c contender) (calls int64, took time.Duration) {
	var total atomic.Int64
	var stop atomic.Bool
	var running sync.WaitGroup
	began := time.Now()
	time.AfterFunc(d, func() { stop.Store(true) })
	for index := range callers {
		running.Go(func() {
			ctx, cancel := context.WithCancel(r.ctx)
			defer cancel()
			by := &caller{ctx, index, rand.New(rand.NewPCG(rand.Uint64(), 0))}
			made := int64(0)
			for made == 0 || !stop.Load() {
				if err := c.call(by); err != nil {
					r.Fatal(c.name, ": ", err)
				}
				made++
			}
			total.Add(made)
		})
	}
	running.Wait()
	return total.Load(), time.Since(began)
}

// warm reads the ids from 1 to keys. It does so twice, because some caches keep a value in process
// memory only once they have found it in Redis.
func (r *rig) warm(keys int64, read func(ctx context.Context, id int64) error) {
	const callers = 64
	for range 2 {
		var running sync.WaitGroup
		for first := range int64(callers) {
			running.Go(func() {
				for id := 1 + first; id <= keys; id += callers {
					r.check(read(r.ctx, id))
				}
			})
		}
		running.Wait()
	}
}

// startProfiles starts what -cpuprofile and -memprofile ask for.
func (r *rig) startProfiles() (stop func()) {
	create := func(name string) *os.File {
		file, err := os.Create(name)
		r.check(err)
		r.Cleanup(func() { _ = file.Close() })
		return file
	}
	if *cpuProfile != "" {
		r.check(pprof.StartCPUProfile(create(*cpuProfile)))
	}
	return func() {
		pprof.StopCPUProfile()
		if *memProfile != "" {
			goruntime.GC()
			r.check(pprof.Lookup("allocs").WriteTo(create(*memProfile), 0))
		}
	}
}

// latencies collects durations, in milliseconds, from many goroutines.
type latencies struct {
	mu      sync.Mutex
	samples []float64
}

func (l *latencies) since(began time.Time) {
	took := time.Since(began).Seconds() * 1000
	l.mu.Lock()
	defer l.mu.Unlock()
	l.samples = append(l.samples, took)
}
