package main

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/bench/users"
	"github.com/cachegen/cachegen/runtime"
)

// mix is a load of hits, misses and writes in random order. Keys are skewed over users.Rows rows.
type mix struct {
	callers int
	// misses is the share of keys that nobody has read before. Writes cause further misses.
	misses float64
	// writes is the share of calls that write.
	writes float64
	// batch is the number of rows that a read asks for, if it is more than one.
	batch int
	// transaction is the number of rows that a write changes, if it is more than one.
	transaction int
	// caches is the number of service processes that the callers are spread over, if more than one.
	caches int
	// start starts Redis. The default is one server on loopback.
	start func(*rig) site
}

// skewedIDs follows Zipf's law: the most popular 1% of the rows come up in about a third of draws.
var skewedIDs = func() []int32 {
	popularity := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 10, users.Rows-1)
	ids := make([]int32, 1<<17)
	for i := range ids {
		ids[i] = 1 + int32(popularity.Uint64())
	}
	return ids
}()

func (by *caller) skewedID() int64 { return int64(skewedIDs[by.IntN(len(skewedIDs))]) }

// redisOnly compares cachegen with the peers that keep nothing in process memory.
func (m mix) redisOnly(ours entrant) func(*rig) comparison {
	return func(r *rig) comparison { return m.run(r, m.redisEntrants(ours), nil) }
}

// besideLocal is redisOnly, and shows the caches that use process memory too, outside the ratio.
func (m mix) besideLocal(through, local methods) func(*rig) comparison {
	return func(r *rig) comparison {
		return m.run(r, m.redisEntrants(wrapped("cachegen", through)), localEntrants(local))
	}
}

// inProcess compares local= with the peers that keep values in process memory.
func (m mix) inProcess(local methods) func(*rig) comparison {
	return func(r *rig) comparison { return m.run(r, localEntrants(local), nil) }
}

// inShadow compares shadow mode with no cache. Both ask the origin, so it takes a query's time.
func (m mix) inShadow(r *rig) comparison {
	entrants := []entrant{wrapped("cachegen", byKey, runtime.WithMode(runtime.Shadow)), uncached}
	for i := range entrants {
		entrants[i].delay = time.Millisecond
	}
	return m.run(r, entrants, nil)
}

func (m mix) redisEntrants(ours entrant) []entrant {
	if m.batch > 1 {
		// None of the peers reads batches.
		return []entrant{ours, {name: "MGET by hand", open: openMGET}}
	}
	return append([]entrant{ours}, peerEntrants(redisPeers[users.User]())...)
}

func localEntrants(local methods) []entrant {
	ours := wrapped("cachegen with `local=`", local)
	return append([]entrant{ours}, peerEntrants(localPeers[users.User]())...)
}

func (m mix) run(r *rig, compared, aside []entrant) comparison {
	if m.start == nil {
		m.start = single
	}
	s := m.start(r)
	var services []*service
	var contenders []contender
	for _, e := range slices.Concat(compared, aside) {
		svc := m.newService(r, s, e)
		services = append(services, svc)
		contenders = append(contenders, contender{e.name, svc.call})
	}
	c, calls := r.race(m.callers, contenders)
	for i := range c.figures {
		c.figures[i].aside = i >= len(compared)
		if m.writes > 0 {
			c.figures[i].reads = calls[i] - services[i].written.Load()
			c.figures[i].stale = services[i].stale.Load()
		}
	}
	return c
}

// service puts a mix on one contender, which has an origin of its own, and counts its stale reads.
type service struct {
	mix
	processes []repository
	// returned holds, for each row, the highest version whose write has returned. A read is stale
	// if it gives a lower version than this was when the read began.
	returned [users.Rows + 1]atomic.Int64

	unread, written, stale atomic.Int64
}

func (m mix) newService(r *rig, s site, e entrant) *service {
	svc := &service{mix: m}
	origin := &users.Origin{}
	namespace := r.namespace()
	for range cmp.Or(m.caches, 1) {
		repo := e.open(r, s, namespace, origin)
		svc.processes = append(svc.processes, repo)
		r.warm(users.Rows, func(ctx context.Context, id int64) error {
			_, err := repo.get(ctx, id)
			return err
		})
	}
	origin.SetDelay(e.delay)
	return svc
}

func (s *service) call(by *caller) error {
	repo := &s.processes[by.index%len(s.processes)]
	switch {
	case by.Float64() < s.writes:
		return s.write(by, repo)
	case s.batch > 1:
		return s.readBatch(by, repo)
	}
	id, atLeast := s.pick(by)
	user, err := repo.get(by.ctx, id)
	if err == nil && user.Version < atLeast {
		s.stale.Add(1)
	}
	return err
}

// pick returns an id to read, and the lowest version of its row that is not stale.
func (s *service) pick(by *caller) (id, atLeast int64) {
	if by.Float64() < s.misses {
		return users.Rows + s.unread.Add(1), 0
	}
	id = by.skewedID()
	return id, s.returned[id].Load()
}

func (s *service) readBatch(by *caller, repo *repository) error {
	ids := make([]int64, 0, s.batch)
	atLeast := make([]int64, 0, s.batch)
	for len(ids) < s.batch {
		id, version := s.pick(by)
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
			atLeast = append(atLeast, version)
		}
	}
	found, err := repo.getMany(by.ctx, ids)
	if err != nil {
		return err
	}
	for i, version := range atLeast {
		if found[i].Version < version {
			s.stale.Add(1)
			break
		}
	}
	return nil
}

func (s *service) write(by *caller, repo *repository) error {
	ids := make([]int64, cmp.Or(s.transaction, 1))
	for i := range ids {
		ids[i] = by.skewedID()
	}
	versions, err := repo.update(by.ctx, ids)
	if err != nil {
		return err
	}
	for i, id := range ids {
		raise(&s.returned[id], versions[i])
	}
	s.written.Add(1)
	return nil
}

func raise(highest *atomic.Int64, value int64) {
	for {
		old := highest.Load()
		if old >= value || highest.CompareAndSwap(old, value) {
			return
		}
	}
}
