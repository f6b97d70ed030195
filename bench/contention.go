package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bsm/redislock"

	"github.com/cachegen/cachegen/bench/users"
)

// stampede compares with rueidisaside, the peer that also loads once for all processes.
func stampede(r *rig) comparison {
	const caches, callers = 8, 256
	s, origin := single(r), &users.Origin{}
	origin.SetDelay(10 * time.Millisecond)
	names := []string{"cachegen", "rueidisaside"}
	ours, theirs := r.namespace(), r.namespace()
	var fleet [caches][]getter
	for i := range fleet {
		fleet[i] = []getter{
			oneRow.through(names[0], r.wrap(s, ours, origin)),
			oneRow.throughPeer(names[1], rueidisAside[users.User](r, s), theirs, origin),
		}
	}

	var id int64
	var loads, stampedes [2]float64
	rush := func(contender int) float64 {
		id++
		before := origin.Loads()
		var took latencies
		var began time.Time
		var running sync.WaitGroup
		start := make(chan struct{})
		for caller := range callers {
			running.Go(func() {
				<-start
				r.check(fleet[caller%caches][contender].get(r.ctx, id))
				took.since(began)
			})
		}
		began = time.Now()
		close(start)
		running.Wait()
		loads[contender] += float64(origin.Loads() - before)
		stampedes[contender]++
		return quantile(took.samples, 0.99)
	}
	interleave(1, names, rush) // The first round opens connections.
	figures := interleave(3**rounds, names, rush)
	note := fmt.Sprintf("Loads of 10 ms for each: %.3g and %.3g",
		loads[0]/stampedes[0], loads[1]/stampedes[1])
	return comparison{figures: figures, unit: " ms", lowerIsBetter: true, note: note}
}

// locker runs sale under the lock on the stock, from one of the processes.
type locker func(process int, sale func(context.Context) error) error

// sales has 64 buyers in 4 processes' worth of clients. A sale reads the stock from Redis and writes
// it back.
func sales(r *rig) comparison {
	const processes, buyers = 4, 64
	s := single(r)
	stock := r.connect(s, 0)
	r.check(stock.Set(r.ctx, "stock", 1<<40, 0).Err())
	namespace := r.namespace()
	var stores [processes]users.Store
	var clients [processes]*redislock.Client
	for i := range processes {
		stores[i] = r.wrap(s, namespace, &users.Origin{})
		clients[i] = redislock.New(r.connect(s, peerPool))
	}

	names := []string{"cachegen"}
	lockers := []locker{func(process int, sale func(context.Context) error) error {
		return stores[process].Sell(r.ctx, 1, sale)
	}}
	for _, retry := range []time.Duration{5 * time.Millisecond, 20 * time.Millisecond} {
		options := &redislock.Options{RetryStrategy: redislock.LinearBackoff(retry)}
		names = append(names, fmt.Sprint("redislock retrying every ", retry))
		lockers = append(lockers, func(process int, sale func(context.Context) error) error {
			lock, err := clients[process].Obtain(r.ctx, "stock:lock", time.Minute, options)
			if err != nil {
				return err
			}
			return errors.Join(sale(r.ctx), lock.Release(r.ctx))
		})
	}

	waits := make([]latencies, len(lockers))
	turn := func(i int) float64 {
		buy := func(by *caller) error {
			began := time.Now()
			return lockers[i](by.index%processes, func(ctx context.Context) error {
				waits[i].since(began)
				left, err := stock.Get(ctx, "stock").Int64()
				return errors.Join(err, stock.Set(ctx, "stock", left-1, 0).Err())
			})
		}
		// The turn is long, so that its last retries are a small part of it.
		calls, took := r.callFor(20**window, buyers, contender{names[i], buy})
		return float64(calls) / took.Seconds()
	}
	c := comparison{figures: interleave(slowRounds(), names, turn), unit: "/s"}
	best, _ := c.best()
	c.note = fmt.Sprintf("p99 wait: %.0f and %.0f ms", quantile(waits[0].samples, 0.99),
		quantile(waits[slices.Index(names, best.name)].samples, 0.99))
	return c
}
