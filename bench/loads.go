package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/bench/users"
	"github.com/cachegen/cachegen/internal/redistest"
)

func misses(callers int) func(*rig) comparison {
	return func(r *rig) comparison {
		s, origin := single(r), &users.Origin{}
		var next atomic.Int64
		var contenders []contender
		for _, g := range oneRow.getters(r.wrap(s, origin), origin, redisPeers[users.User](r, s)) {
			contenders = append(contenders, contender{g.name, func(by caller) error { return g.get(by.ctx, next.Add(1)) }})
		}
		admin := r.connect(s, 0)
		return r.race(callers, func() { r.check(admin.FlushAll(r.ctx).Err()) }, contenders...)
	}
}

// zipf leaves rueidisaside's client-side cache on, as it needs for contended misses. So that peer has a local tier here, and cachegen none.
func zipf(r *rig) comparison {
	const keys = 50_000
	s, origin := single(r), &users.Origin{}
	store, peers := r.wrap(s, origin), redisPeers[users.User](r, s)
	peers[2] = rueidisAside[users.User](r, s, true)
	peers[2].name += " with its local tier"
	ids := make([]int64, 1<<20)
	popularity := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 10, keys-1)
	for i := range ids {
		ids[i] = 1 + int64(popularity.Uint64())
	}

	getters := oneRow.getters(store, origin, peers)
	contenders := r.warm(keys, getters...)
	for i := range contenders {
		contenders[i].call = func(by caller) error {
			switch id := ids[by.IntN(len(ids))]; {
			case by.IntN(100) >= 5:
				return getters[i].get(by.ctx, id)
			case i == 0:
				return store.Update(by.ctx, id)
			default:
				return peers[i-1].del(by.ctx, oneRow.keyOf(peers[i-1], id))
			}
		}
	}
	return r.race(64, nil, contenders...)
}

// stampede compares with rueidisaside, the peer that also loads once for the whole fleet.
func stampede(r *rig) comparison {
	const caches, callers, stampedes = 8, 256, 10
	s, origin := single(r), &users.Origin{Delay: 10 * time.Millisecond}
	var fleet [caches][]getter
	for i := range fleet {
		fleet[i] = oneRow.getters(r.wrap(s, origin), origin, []peer[users.User]{rueidisAside[users.User](r, s, true)})
	}
	var id int64
	var loads [2]int64
	rush := func(contender int) float64 {
		var took latencies
		before := origin.Loads.Load()
		for range stampedes {
			id++
			var done sync.WaitGroup
			start := make(chan struct{})
			var began time.Time
			for caller := range callers {
				done.Go(func() {
					<-start
					r.check(fleet[caller%caches][contender].get(r.ctx, id))
					took.since(began)
				})
			}
			began = time.Now()
			close(start)
			done.Wait()
		}
		loads[contender] += origin.Loads.Load() - before
		return quantile(took.samples, 0.99)
	}
	rush(0)
	rush(1)
	figures := interleave(fewRounds(), []string{"cachegen", "rueidisaside"}, rush)
	total := float64(stampedes * (fewRounds() + 1))
	return comparison{figures, " ms", true, fmt.Sprintf("%.3g and %.3g loads each, of 10 ms", float64(loads[0])/total, float64(loads[1])/total)}
}

// hotKey compares the slowest read after the first with the origin's own time.
func hotKey(r *rig) comparison {
	const caches, seconds = 8, 6
	s, origin := single(r), &users.Origin{Delay: 100 * time.Millisecond}
	var stores []users.Store
	for range caches {
		stores = append(stores, r.wrap(s, origin))
		_, err := stores[len(stores)-1].Hot(r.ctx, 1)
		r.check(err)
	}
	var took latencies
	r.throughput(2*caches, seconds*time.Second, contender{"cachegen", func(by caller) error {
		time.Sleep(time.Millisecond)
		defer took.since(time.Now())
		_, err := stores[by.IntN(caches)].Hot(r.ctx, 1)
		return err
	}})
	// An entry lives for a second from its store, and the next is stored one load later.
	expiries := int(seconds * time.Second / (time.Second + origin.Delay))
	return comparison{
		[]figure{{"cachegen", quantile(took.samples, 1)}, {"the origin", origin.Delay.Seconds() * 1000}}, " ms", true,
		fmt.Sprintf("%d reads in 8 caches; %d refreshes for %d expiries", len(took.samples), origin.Loads.Load()-1, expiries),
	}
}

func memory(r *rig) comparison {
	const entries = 50_000
	s, origin := single(r), &users.Origin{}
	admin := redistest.Connect(r, s[0])
	used := func() float64 {
		time.Sleep(300 * time.Millisecond) // Redis finishes resizing its tables in the background
		bytes, err := strconv.ParseFloat(admin.InfoMap(r.ctx, "memory").Item("Memory", "used_memory"), 64)
		r.check(err)
		return bytes
	}
	c := comparison{unit: " B", lowerIsBetter: true}
	for _, g := range oneRow.getters(r.wrap(s, origin), origin, redisPeers[users.User](r, s)) {
		r.warm(entries, g)
		full := used()
		r.check(admin.FlushAll(r.ctx).Err())
		c.figures = append(c.figures, figure{g.name, (full - used()) / entries})
	}
	c = c.without(autoPipelined)
	c.note = fmt.Sprintf("%.2f of its size; %.2f of the JSON peers'", 1/c.ratioTo(c.best()), 1/c.ratioTo(c.figures[len(c.figures)-1]))
	return c
}
