package integration

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

func clusterFleet(t *testing.T, cluster *redistest.Cluster, size int, db *database, options ...runtime.Option) fleet {
	f := fleet{db: db}
	for range size {
		f.nodes = append(f.nodes, newNode(t, cluster.Connect(), db, options...))
	}
	return f
}

func TestClusterHasEveryFeature(t *testing.T) {
	cluster := redistest.StartCluster(t)
	f := clusterFleet(t, cluster, 3, newDatabase(1))
	load := f.db.pauseNextRead(t)
	wait := f.crowd(t, 300)
	load.open()
	wait()
	f.wantLoads(t, 1)
	for _, id := range span(1, 10) {
		exercise(t, f.nodes[0], f.nodes[1], id)
		check(t, f.nodes[2].Transfer(ctx, id, id+1, nothing))
	}
	awaitFilter(t, f.nodes[0])

	keepLocally(t, f.nodes[1], "Local", 1)
	changed := &Row{ID: 1}
	f.db.commit(changed)
	check(t, f.nodes[0].cache.Flush(ctx))
	for _, read := range readers {
		read.want(t, f.nodes[1], 1, changed.Version)
	}
	localReaders["Local"].want(t, f.nodes[1], 1, changed.Version)
}

// hitsOf reads the ids twice and counts the hits of the second pass.
func hitsOf(n node, ids []int64) uint64 {
	var before uint64
	for range 2 {
		before = n.stats("Get").Hits
		for _, id := range ids {
			must(n.Get(ctx, id))
		}
	}
	return n.stats("Get").Hits - before
}

func TestOneLostPrimaryDoesNotStopTheOthers(t *testing.T) {
	for name, lose := range map[string]func(*redistest.Server){"killed": (*redistest.Server).Kill, "frozen": (*redistest.Server).Freeze} {
		t.Run(name, func(t *testing.T) {
			cluster, ids := redistest.StartCluster(t), span(1, 90)
			n := clusterFleet(t, cluster, 1, newDatabase(ids...), defaultTimeout).nodes[0]
			eventually(t, "caching", func() bool { return hitsOf(n, ids) == 90 })
			lose(cluster.Primaries[0])
			check(t, n.Touch(ctx, ids))

			began := time.Now()
			hits := hitsOf(n, ids)
			if took := time.Since(began); hits < 45 || hits > 75 || took > recovery {
				t.Errorf("%d of 90 reads were hits, in %v", hits, took)
			}
			if stats := n.cache.Stats(); stats.OpenBreakers != 1 || stats.Backlog != 90-int(hits) || len(must(n.Many(ctx, ids))) != 90 {
				t.Errorf("with %d hits: %+v", hits, stats)
			}
		})
	}
}

func TestReplacedPrimary(t *testing.T) {
	cluster, ids := redistest.StartCluster(t), span(1, 90)
	cluster.AddReplica(cluster.Primaries[0])
	f := clusterFleet(t, cluster, 2, newDatabase(ids...), defaultTimeout)
	eventually(t, "caching", func() bool { return hitsOf(f.nodes[1], ids) == 90 })
	cluster.Primaries[0].Kill()
	survivesFailover(t, f, ids)
}

func TestSentinelFailover(t *testing.T) {
	failover, ids := redistest.StartFailover(t), span(1, 30)
	f := fleet{db: newDatabase(ids...)}
	for range 2 {
		f.nodes = append(f.nodes, newNode(t, failover.Connect(false), f.db, defaultTimeout))
	}
	eventually(t, "caching", func() bool { return hitsOf(f.nodes[1], ids) == 30 })
	failover.Primary.Kill()
	survivesFailover(t, f, ids)
}

// survivesFailover writes while the replica, which has the old entries, takes over.
func survivesFailover(t *testing.T, f fleet, ids []int64) {
	for _, id := range ids {
		f.db.commit(&Row{ID: id})
	}
	check(t, f.nodes[0].Touch(ctx, ids))
	wantFresh := func(n node) {
		for _, id := range ids {
			get.want(t, n, id, id+int64(len(ids)))
		}
	}
	redistest.Eventually(t, 3*patience, "the failover", func() bool {
		wantFresh(f.nodes[0])
		return f.nodes[0].caughtUp()
	})
	eventually(t, "caching to resume", func() bool { return hitsOf(f.nodes[1], ids) == uint64(len(ids)) })
	wantFresh(f.nodes[1])
}

// wrapped hides a client's type, as instrumentation does.
type wrapped struct{ redis.UniversalClient }

func TestClientThatPrefersReplicasStillReadsThePrimary(t *testing.T) {
	cluster, ids := redistest.StartCluster(t), span(1, 30)
	replica := cluster.AddReplica(cluster.Primaries[0])
	readOnly := func(o *redis.ClusterOptions) { o.ReadOnly = true }
	for _, client := range []redis.UniversalClient{cluster.Connect(readOnly), wrapped{cluster.Connect(readOnly)}} {
		n := newNode(t, client, newDatabase(ids...))
		if hits := hitsOf(n, ids); hits != 30 {
			t.Errorf("%d hits", hits)
		}
		check(t, n.cache.Flush(ctx))
	}
	for _, server := range cluster.Primaries {
		if keys := server.Do("keys", "*integration.Rows*").([]any); len(keys) > 0 {
			t.Errorf("%q are left after a flush", keys)
		}
	}
	if stats := replica.Do("info", "commandstats").(string); strings.Contains(stats, "cmdstat_get:") {
		t.Errorf("the replica was read:\n%s", stats)
	}
}

func TestClientOfAReplicaIsNotTrusted(t *testing.T) {
	failover, db := redistest.StartFailover(t), newDatabase(1)
	get.want(t, newNode(t, failover.Connect(false), db), 1, 1)
	eventually(t, "replication", func() bool { return len(failover.Replica.Do("keys", "*integration.Rows*").([]any)) == 1 })
	db.commit(&Row{ID: 1}) // a write whose eviction has not reached the replica
	n := newNode(t, failover.Connect(true), db)
	get.want(t, n, 1, 2)
	if !strings.Contains(n.log.String(), "READONLY") {
		t.Errorf("the log does not say why: %s", n.log)
	}
}

func TestOtherClientsKeepPromiseOne(t *testing.T) {
	for name, connect := range map[string]func(*testing.T, *redis.Options) redis.UniversalClient{
		"client-side caching": func(_ *testing.T, o *redis.Options) redis.UniversalClient {
			o.ClientSideCacheConfig = &redis.ClientSideCacheConfig{}
			return redis.NewClient(o)
		},
		"RESP2": func(_ *testing.T, o *redis.Options) redis.UniversalClient {
			o.Protocol = 2
			return redis.NewClient(o)
		},
		"wrapped": func(_ *testing.T, o *redis.Options) redis.UniversalClient { return wrapped{redis.NewClient(o)} },
		"auto-pipelining": func(t *testing.T, o *redis.Options) redis.UniversalClient {
			return must(redistest.Connect(t, o.Addr).AutoPipeline())
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := fleetAt(t, redistest.Start(t).Addr, 1, newDatabase(1))
			client := connect(t, &redis.Options{Addr: f.redis.Options().Addr})
			t.Cleanup(func() { _ = client.Close() })
			n := newNode(t, client, f.db)
			for range 100 {
				version := save(t, f.nodes[0], 1)
				for range 3 {
					get.want(t, n, 1, version)
				}
			}
			f.wantLoads(t, 100)
			keepLocally(t, n, "Local", 1)
			check(t, n.cache.Flush(ctx))
		})
	}
}

func TestRingIsRefused(t *testing.T) {
	ring := redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": redistest.Addr(t)}})
	defer func() { _ = ring.Close() }()
	if _, err := runtime.New(ring, namespace); err == nil || !strings.Contains(err.Error(), "brings evicted entries back") {
		t.Errorf("got the error %v", err)
	}
}
