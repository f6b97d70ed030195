package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bsm/redislock"

	"github.com/cachegen/cachegen/bench/users"
)

// sales has 64 buyers in 4 processes' worth of clients. A sale reads the stock from Redis, takes the extra time, and writes it back.
func sales(extra time.Duration) func(*rig) comparison {
	return func(r *rig) comparison {
		const processes, buyers = 4, 64
		s := single(r)
		stock := r.connect(s, 0)
		r.check(stock.Set(r.ctx, "stock", 1<<40, 0).Err())
		var stores [processes]users.Store
		var lockers [processes]*redislock.Client
		for i := range processes {
			stores[i], lockers[i] = r.wrap(s, &users.Origin{}), redislock.New(r.connect(s, peerPool))
		}

		var contenders []contender
		var waits []*latencies
		add := func(name string, underLock func(process int, sale func(context.Context) error) error) {
			waited := &latencies{}
			waits = append(waits, waited)
			contenders = append(contenders, contender{name, func(by caller) error {
				began := time.Now()
				return underLock(by.IntN(processes), func(ctx context.Context) error {
					waited.since(began)
					left, err := stock.Get(ctx, "stock").Int64()
					time.Sleep(extra)
					return errors.Join(err, stock.Set(ctx, "stock", left-1, 0).Err())
				})
			}})
		}
		add("cachegen", func(process int, sale func(context.Context) error) error { return stores[process].Sell(r.ctx, 1, sale) })
		for _, retry := range []time.Duration{time.Millisecond, 5 * time.Millisecond, 20 * time.Millisecond, 50 * time.Millisecond} {
			add(fmt.Sprint("redislock retrying every ", retry), func(process int, sale func(context.Context) error) error {
				lock, err := lockers[process].Obtain(r.ctx, "stock:lock", time.Minute, &redislock.Options{RetryStrategy: redislock.LinearBackoff(retry)})
				if err != nil {
					return err
				}
				return errors.Join(sale(r.ctx), lock.Release(r.ctx))
			})
		}

		// Longer turns, so that the last retries of a turn are a small part of it.
		c := comparison{unit: "/s", figures: interleave(fewRounds(), namesOf(contenders), func(i int) float64 { return r.throughput(buyers, time.Second, contenders[i]) })}
		best := slices.Index(c.figures, c.best())
		c.note = fmt.Sprintf("p99 wait %.0f and %.0f ms; longest %.0f and %.0f ms",
			quantile(waits[0].samples, 0.99), quantile(waits[best].samples, 0.99), quantile(waits[0].samples, 1), quantile(waits[best].samples, 1))
		return c
	}
}
