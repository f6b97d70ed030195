package main

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/bench/users"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/observe"
)

// workload is a read of one key out of many.
type workload[V any] struct {
	keys int64
	read func(ctx context.Context, store users.Store, id int64) (*V, error)
	// key is what a peer's user would write by hand; the default is the id.
	key func(id int64) string
}

func rowsOf(read func(users.Store, context.Context, int64) (*users.User, error)) workload[users.User] {
	return workload[users.User]{keys: 5000, read: func(ctx context.Context, s users.Store, id int64) (*users.User, error) { return read(s, ctx, id) }}
}

var (
	oneRow      = rowsOf(users.Store.Get)
	argumentTag = rowsOf(users.Store.Tagged)
	resultTag   = rowsOf(users.Store.ResultTagged)
	hundredRows = workload[[]users.User]{keys: 1000, read: func(ctx context.Context, s users.Store, id int64) (*[]users.User, error) {
		list, err := s.List(ctx, id)
		return &list, err
	}}
	structKey = workload[users.User]{
		keys: 5000,
		read: func(ctx context.Context, s users.Store, id int64) (*users.User, error) {
			return s.Find(ctx, filterOf(id))
		},
		key: func(id int64) string {
			f := filterOf(id)
			return fmt.Sprintf("%d:%s:%q:%d", f.ID, f.Status, f.Roles, f.Since.UnixNano())
		},
	}
	roles = []string{"editor", "admin"}
)

func filterOf(id int64) users.Filter {
	return users.Filter{ID: id, Status: "active", Roles: roles, Since: time.Unix(1.7e9, 0).UTC()}
}

func document(size int, compressible bool) workload[users.Document] {
	return workload[users.Document]{keys: min(2000, int64(20e6/size)), read: func(ctx context.Context, s users.Store, id int64) (*users.Document, error) {
		return s.Document(ctx, id, size, compressible)
	}}
}

// getter reads one id through one contender.
type getter struct {
	name string
	get  func(ctx context.Context, id int64) error
}

func (w workload[V]) through(name string, store users.Store) getter {
	return getter{name, func(ctx context.Context, id int64) error {
		_, err := w.read(ctx, store, id)
		return err
	}}
}

func (w workload[V]) keyOf(p peer[V], id int64) string {
	if w.key != nil {
		return p.prefix + w.key(id)
	}
	return p.prefix + strconv.FormatInt(id, 10)
}

// getters returns cachegen's and then the peers'.
func (w workload[V]) getters(store users.Store, origin *users.Origin, peers []peer[V]) []getter {
	getters := []getter{w.through("cachegen", store)}
	for _, p := range peers {
		getters = append(getters, getter{p.name, func(ctx context.Context, id int64) error {
			_, err := p.get(ctx, w.keyOf(p, id), func() (*V, error) { return w.read(ctx, origin, id) })
			return err
		}})
	}
	return getters
}

// warm caches every key, and returns contenders that read them at random.
func (r *rig) warm(keys int64, getters ...getter) (contenders []contender) {
	for _, g := range getters {
		var next atomic.Int64
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				for id := next.Add(1); id <= keys; id = next.Add(1) {
					r.check(g.get(r.ctx, id))
				}
			})
		}
		callers.Wait()
		contenders = append(contenders, contender{g.name, func(by caller) error { return g.get(by.ctx, 1+by.Int64N(keys)) }})
	}
	return contenders
}

// raceHits fails if a call was not a hit, since the origin is faster than any cache.
func (r *rig) raceHits(callers int, origin *users.Origin, contenders []contender) comparison {
	loads := origin.Loads.Load()
	c := r.race(callers, nil, contenders...)
	if extra := origin.Loads.Load() - loads; extra > 0 {
		r.Fatalf("%d calls reached the origin", extra)
	}
	return c
}

func hits[V any](w workload[V], callers int, start func(*rig) site) func(*rig) comparison {
	return func(r *rig) comparison {
		s, origin := start(r), &users.Origin{}
		return r.raceHits(callers, origin, r.warm(w.keys, w.getters(r.wrap(s, origin), origin, redisPeers[V](r, s))...))
	}
}

func localHits(r *rig) comparison {
	s, origin, w := single(r), &users.Origin{}, rowsOf(users.Store.Local)
	return r.raceHits(64, origin, r.warm(w.keys, w.getters(r.wrap(s, origin), origin, localPeers[users.User](r, s))...))
}

func againstUntagged(w workload[users.User], callers int) func(*rig) comparison {
	return func(r *rig) comparison {
		origin := &users.Origin{}
		store := r.wrap(single(r), origin)
		return r.raceHits(callers, origin, r.warm(w.keys, w.through("cachegen", store), oneRow.through("untagged", store)))
	}
}

type idleObserver struct{}

func (idleObserver) Event(context.Context, observe.Event) {}
func (idleObserver) Load(ctx context.Context, _ string) (context.Context, func(bool)) {
	return ctx, func(bool) {}
}

func observed(r *rig) comparison {
	s, origin := single(r), &users.Origin{}
	return r.raceHits(64, origin, r.warm(oneRow.keys,
		oneRow.through("cachegen", r.wrap(s, origin, runtime.WithObserver(idleObserver{}))), oneRow.through("no observer", r.wrap(s, origin))))
}

// againstBareGet compares with fetching as many bytes through go-redis, and decoding nothing.
func againstBareGet(callers int) func(*rig) comparison {
	return func(r *rig) comparison {
		s, origin := single(r), &users.Origin{}
		contenders := r.warm(oneRow.keys, oneRow.through("cachegen", r.wrap(s, origin)))
		client := r.connect(s, peerPool)
		pipelined, err := r.connect(s, 0).AutoPipeline()
		r.check(err)
		keys, err := client.Keys(r.ctx, "*").Result()
		r.check(err)
		return r.raceHits(callers, origin, append(contenders,
			contender{"bare GET", func(by caller) error { return client.Get(by.ctx, keys[by.IntN(len(keys))]).Err() }},
			contender{"bare GET" + autoPipelined, func(by caller) error { return pipelined.Get(by.ctx, keys[by.IntN(len(keys))]).Err() }}))
	}
}

// besideLargeEntries counts only the small reads. Each contender's large ones go through the same client and method, at the same pace.
func besideLargeEntries(r *rig) comparison {
	s, origin, large := single(r), &users.Origin{}, document(1_000_000, false)
	// One value type lets a peer serve both sizes.
	small := document(100, true)
	small.key = func(id int64) string { return fmt.Sprint("small:", id) }
	store, peers := r.wrap(s, origin), redisPeers[users.Document](r, s)
	smalls := r.warm(small.keys, small.getters(store, origin, peers)...)
	larges := r.warm(large.keys, large.getters(store, origin, peers)...)
	return comparison{unit: "/s", figures: interleave(*rounds, namesOf(smalls), func(i int) float64 {
		var beside sync.WaitGroup
		defer beside.Wait()
		pace := time.NewTicker(10 * time.Millisecond)
		beside.Go(func() {
			r.throughput(1, *window, contender{larges[i].name, func(by caller) error { <-pace.C; return larges[i].call(by) }})
			pace.Stop()
		})
		return r.throughput(8, *window, smalls[i])
	})}
}
