package main

import (
	"cmp"
	"context"
	"math/rand/v2"
	"os"
	goruntime "runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// contender is one side of a comparison. The first is always cachegen.
type contender struct {
	name string
	call func(caller) error
}

// caller is one goroutine's own context, which can be cancelled as a request's can, and its random numbers.
type caller struct {
	ctx context.Context
	*rand.Rand
}

type figure struct {
	name  string
	value float64
}

// comparison is cachegen's figure and then the others'.
type comparison struct {
	figures       []figure
	unit          string
	lowerIsBetter bool
	note          string
}

// best is the best of the other contenders' figures.
func (c comparison) best() figure {
	return slices.MaxFunc(c.figures[min(1, len(c.figures)-1):], func(a, b figure) int { return cmp.Compare(c.ratioTo(b), c.ratioTo(a)) })
}

// without leaves out the contenders whose names end in suffix.
func (c comparison) without(suffix string) comparison {
	c.figures = slices.DeleteFunc(slices.Clone(c.figures), func(f figure) bool { return strings.HasSuffix(f.name, suffix) })
	return c
}

// ratioTo is above 1 where cachegen is better.
func (c comparison) ratioTo(other figure) float64 {
	if c.lowerIsBetter {
		return other.value / c.figures[0].value
	}
	return c.figures[0].value / other.value
}

// race measures calls per second. Between turns it calls reset, if there is one.
func (r *rig) race(callers int, reset func(), contenders ...contender) comparison {
	if *profile != "" {
		contenders = contenders[:1]
		file, err := os.Create(*profile)
		r.check(err)
		r.check(pprof.StartCPUProfile(file))
		defer func() { pprof.StopCPUProfile(); r.check(file.Close()) }()
	}
	for _, c := range contenders {
		r.throughput(callers, *window, c) // opens connections
	}
	return comparison{unit: "/s", figures: interleave(*rounds, namesOf(contenders), func(i int) float64 {
		if reset != nil {
			reset()
		}
		goruntime.GC()
		return r.throughput(callers, *window, contenders[i])
	})}
}

func fewRounds() int { return *rounds/5 | 1 }

func namesOf(contenders []contender) (names []string) {
	for _, c := range contenders {
		names = append(names, c.name)
	}
	return names
}

// interleave takes each contender's median. Every round starts with another contender, so that drift in the machine favours none.
func interleave(rounds int, names []string, measure func(contender int) float64) []figure {
	samples := make([][]float64, len(names))
	for round := range rounds {
		for turn := range names {
			i := (round + turn) % len(names)
			samples[i] = append(samples[i], measure(i))
		}
	}
	figures := make([]figure, len(names))
	for i, name := range names {
		figures[i] = figure{name, quantile(samples[i], 0.5)}
	}
	return figures
}

func (r *rig) throughput(callers int, d time.Duration, c contender) float64 {
	var calls atomic.Int64
	var stop atomic.Bool
	var running sync.WaitGroup
	began := time.Now()
	time.AfterFunc(d, func() { stop.Store(true) })
	for range callers {
		running.Go(func() {
			ctx, cancel := context.WithCancel(r.ctx)
			defer cancel()
			by, n := caller{ctx, rand.New(rand.NewPCG(rand.Uint64(), 0))}, int64(0)
			for ; !stop.Load(); n++ {
				if err := c.call(by); err != nil {
					r.Fatal(c.name, ": ", err)
				}
			}
			calls.Add(n)
		})
	}
	running.Wait()
	return float64(calls.Load()) / time.Since(began).Seconds()
}

func quantile(samples []float64, q float64) float64 {
	slices.Sort(samples)
	return samples[int(q*float64(len(samples)-1)+0.5)]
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
