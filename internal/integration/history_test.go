package integration

import (
	"context"
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

var (
	historyOps  = flag.Int64("history.ops", 10_000, "operations in each run of the history checker")
	historySeed = flag.Uint64("history.seed", 1, "seed of the history checker's choices")
)

const (
	historyRows    = 12
	historyWorkers = 24
)

// history runs random calls through several nodes, and fails on a read that is older than a write which had returned
// before it began.
type history struct {
	t *testing.T
	fleet
	names   []string
	readers map[string]reader

	mu sync.Mutex
	// returned has, for each id, the latest version whose write binds every node.
	returned map[int64]int64
	// own has the latest version that each node wrote. It binds that node even where its eviction has not reached
	// Redis.
	own map[[2]int64]int64

	inside  [historyRows + 1]atomic.Int32 // callers under each lock
	done    atomic.Int64
	checked atomic.Int64
	// faulty forgives a lock that cannot be taken or kept.
	faulty bool
}

func newHistory(t *testing.T, f fleet) *history {
	h := &history{t: t, fleet: f, readers: allReaders(), returned: make(map[int64]int64), own: make(map[[2]int64]int64)}
	h.names = slices.Sorted(maps.Keys(h.readers))
	delay := func() {
		if n := rand.N(8); n < 4 {
			time.Sleep(rand.N(time.Millisecond << n))
		}
	}
	f.db.onWrite(func(context.Context, []int64) error { delay(); return nil })
	f.db.onRead(func(context.Context, []int64) error {
		if delay(); rand.N(100) == 0 {
			return errRollback
		}
		return nil
	})
	return h
}

// run calls disturb over and over beside the workers.
func (h *history) run(disturb func(*rand.Rand)) {
	var workers sync.WaitGroup
	var rounds atomic.Int64
	operations := *historyOps
	if h.faulty {
		operations /= 4 // each outage makes the writers wait out the leases on local copies
	}
	running := func() bool { return (h.done.Load() < operations || rounds.Load() < 2) && !h.t.Failed() }
	for worker := range historyWorkers {
		workers.Go(func() {
			random := rand.New(rand.NewPCG(*historySeed, uint64(worker)))
			for running() {
				h.step(random, worker%len(h.nodes))
				h.done.Add(1)
			}
		})
	}
	defer workers.Wait()
	for random := rand.New(rand.NewPCG(*historySeed, historyWorkers)); running(); rounds.Add(1) {
		// Every other fault strikes a cache that works. On a busy machine it might otherwise never recover.
		if h.faulty && rounds.Load()%2 == 0 {
			before := h.hits()
			eventually(h.t, "a hit", func() bool { return h.hits() > before || !running() })
		}
		disturb(random)
	}

	h.t.Logf("%d operations, %d reads checked, %d hits, %d disturbances", h.done.Load(), h.checked.Load(), h.hits(), rounds.Load())
	if h.hits() == 0 {
		h.t.Error("no read was a hit, so the history says nothing")
	}
}

func (h *history) hits() (hits uint64) {
	for _, n := range h.nodes {
		for _, stats := range n.cache.Stats().Methods {
			hits += stats.Hits + stats.LocalHits
		}
	}
	return hits
}

func (h *history) step(random *rand.Rand, at int) {
	n, id := h.nodes[at], 1+random.Int64N(historyRows)
	row := &Row{ID: id}
	var err error
	switch choice := random.IntN(100); {
	case choice < 85:
		h.read(random, at, id)
		return
	case choice < 91:
		err = n.Save(ctx, row)
	case choice < 93:
		err = n.Put(ctx, row)
	case choice < 94:
		err = n.Delete(context.WithValue(ctx, deletedAtKey{}, &row.Version), id)
	case choice < 96:
		err = n.Locked(ctx, id, func(ctx context.Context) error {
			if h.inside[id].Add(1) > 1 && !h.faulty {
				h.t.Errorf("two callers hold the lock of %d", id)
			}
			defer h.inside[id].Add(-1)
			return n.Save(ctx, row)
		})
		if h.faulty {
			err = nil
		}
	default:
		rollBack := random.IntN(3) == 0
		err = n.InTx(ctx, func(tx Rows) error {
			if err := tx.Save(ctx, row); err != nil {
				return err
			}
			if r, err := h.readers[h.names[random.IntN(len(h.names))]](ctx, tx, id); err == nil && r.Version != uncommitted {
				h.t.Errorf("a transaction did not read its own write: %+v", r)
			}
			if rollBack {
				return errRollback
			}
			return nil
		})
		if rollBack {
			return
		}
	}
	if err != nil {
		h.t.Errorf("a write failed: %v", err)
	}
	h.wrote(at, id, row.Version)
}

func (h *history) wrote(at int, id, version int64) {
	reachedRedis := h.nodes[at].caughtUp()
	h.mu.Lock()
	defer h.mu.Unlock()
	key := [2]int64{int64(at), id}
	h.own[key] = max(h.own[key], version)
	if reachedRedis {
		h.returned[id] = max(h.returned[id], version)
	}
}

// floor is the oldest version that a node may return.
func (h *history) floor(at int, id int64) int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return max(h.own[[2]int64{int64(at), id}], h.returned[id])
}

func (h *history) read(random *rand.Rand, at int, id int64) {
	name := h.names[random.IntN(len(h.names))]
	readCtx := ctx
	if random.IntN(20) == 0 {
		var cancel context.CancelFunc
		readCtx, cancel = context.WithTimeout(ctx, time.Duration(random.IntN(3000))*time.Microsecond)
		defer cancel()
	}

	floor := h.floor(at, id)
	r, err := h.readers[name](readCtx, h.nodes[at], id)
	var version int64
	switch {
	case err == nil && r.ID == id:
		version = r.Version
	case errors.Is(err, ErrMissing):
		h.db.mu.Lock()
		version = h.db.deletedAt[id]
		h.db.mu.Unlock()
	case errors.Is(err, errRollback), readCtx.Err() != nil && errors.Is(err, readCtx.Err()):
		return
	default:
		h.t.Errorf("%s(%d) returned %+v, %v", name, id, r, err)
	}
	if h.checked.Add(1); version < floor {
		h.t.Errorf("stale read: %s(%d) on node %d returned version %d (%v) after the write of %d had returned", name, id, at, version, err, floor)
	}
}

// loseKeys deletes keys as Redis's own eviction might. It spares the locks of lock methods, whose loss
// is no miss, and the register of keepers, whose loss would keep the writers waiting all the time.
func loseKeys(t *testing.T, servers ...*redistest.Server) func(*rand.Rand) {
	var clients []*redis.Client
	for _, server := range servers {
		clients = append(clients, redistest.Connect(t, server.Addr))
	}
	return func(random *rand.Rand) {
		client := clients[random.IntN(len(clients))]
		if key := client.RandomKey(ctx).Val(); key != "" && !strings.Contains(key, "~lock") &&
			!strings.HasSuffix(key, "~keepers") {
			client.Del(ctx, key)
		}
		time.Sleep(time.Millisecond)
	}
}

func TestHistory(t *testing.T) {
	t.Run("single", func(t *testing.T) {
		server := redistest.Start(t)
		newHistory(t, fleetAt(t, server.Addr, 4, newDatabase())).run(loseKeys(t, server))
	})
	t.Run("cluster", func(t *testing.T) {
		cluster := redistest.StartCluster(t)
		newHistory(t, clusterFleet(t, cluster, 4, newDatabase())).run(loseKeys(t, cluster.Primaries...))
	})
}

func TestHistoryUnderFaults(t *testing.T) {
	nap := func(random *rand.Rand) { time.Sleep(time.Duration(100+random.IntN(300)) * time.Millisecond) }
	options := []runtime.Option{runtime.WithTimeout(50 * time.Millisecond), runtime.WithLockTTL(300 * time.Millisecond)}
	faults := map[string]func(*redistest.Server, *redistest.Proxy) (repair func()){
		"frozen":  outages["frozen"],
		"cut off": outages["cut off"],
		"killed": func(s *redistest.Server, _ *redistest.Proxy) func() {
			s.Kill()
			return s.Restart
		},
		"late and lost replies": func(_ *redistest.Server, p *redistest.Proxy) func() {
			p.SetHook(func([]byte) redistest.Fate {
				if rand.N(20) == 0 {
					time.Sleep(rand.N(150 * time.Millisecond))
				}
				return []redistest.Fate{redistest.LoseReply, redistest.Deliver}[min(rand.N(20), 1)]
			})
			return func() { p.SetHook(nil) }
		},
		"out of memory": func(s *redistest.Server, _ *redistest.Proxy) func() {
			s.Do("config", "set", "maxmemory-policy", []string{"noeviction", "allkeys-random", "volatile-ttl"}[rand.N(3)], "maxmemory", "1")
			return func() { s.Do("config", "set", "maxmemory", "0") }
		},
		"flushed and spoilt": func(s *redistest.Server, _ *redistest.Proxy) func() {
			s.Do("eval", `for i, k in ipairs(redis.call("keys", "*")) do redis.call("del", k); redis.call(i % 2 == 0 and "sadd" or "set", k, "x") end return 1`, 0)
			s.Do("script", "flush")
			return func() { s.Do("flushall") }
		},
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			server := redistest.Start(t)
			proxy := redistest.NewProxy(t, server.Addr)
			f := fleetAt(t, server.Addr, 2, newDatabase(), options...)
			f.nodes = append(f.nodes, fleetAt(t, proxy.Addr, 2, f.db, options...).nodes...)
			h := newHistory(t, f)
			h.faulty = true
			h.run(func(random *rand.Rand) {
				nap(random)
				defer fault(server, proxy)()
				nap(random)
			})
		})
	}

	t.Run("resharding", func(t *testing.T) {
		cluster := redistest.StartCluster(t)
		h := newHistory(t, clusterFleet(t, cluster, 4, newDatabase(), defaultTimeout))
		h.faulty = true
		h.run(func(random *rand.Rand) {
			from := random.IntN(3)
			source := cluster.Primaries[from]
			if key, err := redistest.Connect(t, source.Addr).RandomKey(ctx).Result(); err == nil {
				cluster.MoveSlot(int(source.Do("cluster", "keyslot", key).(int64)), source, cluster.Primaries[(from+1)%3])
			}
			time.Sleep(50 * time.Millisecond)
		})
	})
}
