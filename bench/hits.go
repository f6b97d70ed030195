package main

import (
	"bytes"
	"context"
	"time"

	"github.com/cachegen/cachegen/bench/users"
	"github.com/cachegen/cachegen/runtime"
)

// workload is a read of one key out of many, all equally likely.
type workload[V any] struct {
	keys int64
	read func(store users.Store, ctx context.Context, id int64) (*V, error)
}

var (
	oneRow      = workload[users.User]{users.Rows, users.Store.Get}
	hundredRows = workload[[]users.User]{1000,
		func(s users.Store, ctx context.Context, id int64) (*[]users.User, error) {
			list, err := s.List(ctx, id)
			return &list, err
		}}

	oneLocalRow      = workload[users.User]{users.Rows, users.Store.GetLocal}
	hundredLocalRows = workload[[]users.User]{200,
		func(s users.Store, ctx context.Context, id int64) (*[]users.User, error) {
			list, err := s.ListLocal(ctx, id)
			return &list, err
		}}
)

// document is prose of the given size.
func document(size int) workload[users.Document] {
	return workload[users.Document]{min(1000, int64(20e6/size)),
		func(s users.Store, ctx context.Context, id int64) (*users.Document, error) {
			return s.Document(ctx, id, size)
		}}
}

// getter reads one id through one contender.
type getter struct {
	name string
	get  func(ctx context.Context, id int64) error
}

func (w workload[V]) through(name string, store users.Store) getter {
	return getter{name, func(ctx context.Context, id int64) error {
		_, err := w.read(store, ctx, id)
		return err
	}}
}

// getters returns cachegen's and then the peers'.
func (w workload[V]) getters(r *rig, s site, origin *users.Origin, peers []peer[V]) []getter {
	ours := w.through("cachegen", r.wrap(s, r.namespace(), origin))
	return append([]getter{ours}, w.peerGetters(r, s, origin, peers)...)
}

func (w workload[V]) peerGetters(r *rig, s site, origin *users.Origin, peers []peer[V]) (getters []getter) {
	for _, p := range peers {
		getters = append(getters, w.throughPeer(p.name, p.open(r, s), r.namespace(), origin))
	}
	return getters
}

func (w workload[V]) throughPeer(name string, cache peerCache[V], namespace string, origin *users.Origin) getter {
	return getter{name, func(ctx context.Context, id int64) error {
		load := func() (*V, error) { return w.read(origin, ctx, id) }
		_, err := cache.get(ctx, peerKey(namespace, id), load)
		return err
	}}
}

// race caches every key, and then reads them at random. It fails if a call was not a hit, since the
// origin is faster than any cache.
func (w workload[V]) race(r *rig, callers int, origin *users.Origin, getters []getter) comparison {
	var contenders []contender
	for _, g := range getters {
		r.warm(w.keys, g.get)
		call := func(by *caller) error { return g.get(by.ctx, 1+by.Int64N(w.keys)) }
		contenders = append(contenders, contender{g.name, call})
	}
	loads := origin.Loads()
	c, _ := r.race(callers, contenders)
	if extra := origin.Loads() - loads; extra > 0 {
		r.Fatalf("%d calls that should have been hits reached the origin; is the machine busy?", extra)
	}
	return c
}

func hits[V any](w workload[V], callers int, start func(*rig) site) func(*rig) comparison {
	return func(r *rig) comparison {
		origin := &users.Origin{}
		return w.race(r, callers, origin, w.getters(r, start(r), origin, redisPeers[V]()))
	}
}

func localHits[V any](w workload[V]) func(*rig) comparison {
	return func(r *rig) comparison {
		origin := &users.Origin{}
		return w.race(r, 64, origin, w.getters(r, single(r), origin, localPeers[V]()))
	}
}

func encrypted[V any](w workload[V]) func(*rig) comparison {
	return func(r *rig) comparison {
		s, origin := single(r), &users.Origin{}
		encryption := runtime.WithEncryption(bytes.Repeat([]byte{1}, 32))
		return w.race(r, 64, origin, []getter{
			w.through("cachegen", r.wrap(s, r.namespace(), origin, encryption)),
			w.through("not encrypted", r.wrap(s, r.namespace(), origin)),
		})
	}
}

// memory is how much Redis grows for each row that is cached.
func memory(r *rig) comparison {
	const entries = 20_000
	s := single(r)
	used := func() float64 {
		time.Sleep(200 * time.Millisecond) // Redis finishes resizing its tables in the background.
		return r.serverFigure("Memory", "used_memory")
	}
	c := comparison{unit: " B", lowerIsBetter: true}
	for _, g := range oneRow.getters(r, s, &users.Origin{}, redisPeers[users.User]()) {
		r.warm(entries, g.get)
		full := used()
		r.check(r.server.FlushAll(r.ctx).Err())
		c.figures = append(c.figures, figure{name: g.name, samples: []float64{(full - used()) / entries}})
	}
	return c
}
