package integration

import (
	"context"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

// fillPools leaves idle connections in both of a client's pools: that of single commands, and that of pipelines.
func fillPools(client *redis.Client, each int) {
	var users sync.WaitGroup
	for range each {
		users.Go(func() { client.Do(ctx, "blpop", "none", "0.1") })
		users.Go(func() {
			pipeline := client.Pipeline()
			pipeline.Do(ctx, "blpop", "none", "0.1")
			pipeline.Ping(ctx)
			_, _ = pipeline.Exec(ctx) // the BLPOP finds nothing
		})
	}
	users.Wait()
}

// go-redis notices that a plain idle connection was closed, but not a TLS one.
func TestIdleTLSConnectionsThatTheServerClosed(t *testing.T) {
	server, options := redistest.StartTLS(t)
	client, db := connectWith(t, options), newDatabase(1)
	n, reader := newNode(t, client, db), newNode(t, redistest.Connect(t, server.Addr), db)
	closeIdle := func() {
		fillPools(client, 8)
		server.Do("client", "kill", "laddr", options.Addr, "type", "normal")
	}

	closeIdle()
	check(t, n.Locked(ctx, 1, nothing))

	get.want(t, reader, 1, 1)
	closeIdle()
	get.want(t, reader, 1, save(t, n, 1))
}

// forgottenConn swallows what is written once its generation has passed, as when a NAT has dropped it.
type forgottenConn struct {
	net.Conn
	born       int64
	generation *atomic.Int64
}

func (c forgottenConn) Write(b []byte) (int, error) {
	if c.generation.Load() != c.born {
		return len(b), nil
	}
	return c.Conn.Write(b)
}

func TestSilentlyDeadConnectionsAreOneOutage(t *testing.T) {
	var generation atomic.Int64
	client := connectWith(t, &redis.Options{
		Addr:     redistest.Start(t).Addr,
		PoolSize: 40,
		Dialer: func(_ context.Context, network, addr string) (net.Conn, error) {
			conn, err := net.Dial(network, addr)
			return forgottenConn{conn, generation.Load(), &generation}, err
		},
	})
	n := newNode(t, client, newDatabase(1), defaultTimeout)
	fillPools(client, 40)
	awaitCaching(t, n, patience, 1)

	generation.Add(1)
	streak := 0
	redistest.Eventually(t, 3*patience, "200 hits in a row", func() bool {
		before := n.stats("Get").Hits
		get.want(t, n, 1, 1)
		if streak++; n.stats("Get").Hits == before {
			streak = 0
		}
		return streak == 200
	})
	if outages := strings.Count(n.log.String(), "is unavailable"); outages > 2 { // a busy machine may add one
		t.Errorf("the breaker opened %d times:\n%s", outages, n.log)
	}
}

// deafSubscriber is a connection that, if it has subscribed, drops what it receives once deaf is set.
type deafSubscriber struct {
	net.Conn
	subscribed atomic.Bool
	deaf       *atomic.Bool
}

func (c *deafSubscriber) Write(b []byte) (int, error) {
	if strings.Contains(string(b), "\r\nsubscribe\r\n") {
		c.subscribed.Store(true)
	}
	return c.Conn.Write(b)
}

func (c *deafSubscriber) Read(b []byte) (int, error) {
	for {
		n, err := c.Conn.Read(b)
		if err != nil || !c.subscribed.Load() || !c.deaf.Load() {
			return n, err
		}
	}
}

// The heartbeats still get through, and must not renew the right to serve copies.
func TestKeeperWhoseSubscriptionAloneIsDead(t *testing.T) {
	var deaf atomic.Bool
	f := fleetAt(t, redistest.Start(t).Addr, 1, newDatabase(1))
	keeper := newNode(t, connectWith(t, &redis.Options{
		Addr: f.redis.Options().Addr,
		Dialer: func(_ context.Context, network, addr string) (net.Conn, error) {
			conn, err := net.Dial(network, addr)
			return &deafSubscriber{Conn: conn, deaf: &deaf}, err
		},
	}), f.db)
	keepLocally(t, keeper, "Local", 1)
	deaf.Store(true)
	localReaders["Local"].want(t, keeper, 1, save(t, f.nodes[0], 1))
}

func TestCredentialsProviderSlowerThanTheTimeout(t *testing.T) {
	const timeout = 100 * time.Millisecond
	server := redistest.Start(t)
	addUser(server)
	client := connectWith(t, &redis.Options{
		Addr: server.Addr,
		CredentialsProviderContext: func(ctx context.Context) (user, password string, err error) {
			select {
			case <-time.After(3 * timeout):
				return "shop", "password", nil
			case <-ctx.Done():
				return "", "", ctx.Err()
			}
		},
	})
	n := newNode(t, client, newDatabase(1), runtime.WithTimeout(timeout))
	awaitCaching(t, n, patience, 1)
	eventually(t, "an eviction", func() bool { return n.EvictGet(ctx, 1) == nil })
}

func TestClientsOptionsAreLeftAlone(t *testing.T) {
	client := connectWith(t, &redis.Options{Addr: redistest.Start(t).Addr, ReadTimeout: -2, WriteTimeout: -2})
	before := *client.Options()
	n := newNode(t, client, newDatabase(1), runtime.WithTimeout(50*time.Millisecond))
	awaitCaching(t, n, patience, 1)
	after := client.Options()
	if after.ReadTimeout != before.ReadTimeout || after.WriteTimeout != before.WriteTimeout ||
		after.MaxRetries != before.MaxRetries || after.ContextTimeoutEnabled != before.ContextTimeoutEnabled {
		t.Errorf("the options went from %+v to %+v", before, after)
	}
	// This client sets no deadlines, so one that the cache left on a connection would end the wait early.
	wantError(t, client.Do(ctx, "blpop", "none", "0.2").Err(), redis.Nil)
}

// Managed services in cluster mode often have one shard, and are often given a plain client.
func TestPlainClientOnAClusterOfOneShard(t *testing.T) {
	ids := span(1, 50)
	f := fleetAt(t, redistest.StartClusterOf(t, 1).Primaries[0].Addr, 2, newDatabase(ids...))
	useEveryFeature(t, f)

	n := f.nodes[0]
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { hitsOf(n, ids) })
	}
	callers.Wait()
	check(t, n.Touch(ctx, ids))
	if hits, stats := hitsOf(n, ids), n.stats("Get"); hits != 50 || stats.Fallbacks > 0 {
		t.Errorf("%d of 50 reads were hits: %+v\n%s", hits, stats, n.log)
	}
}

// scanAll answers a plain SCAN with the keys of every primary.
type scanAll struct{ cluster *redistest.Cluster }

func (scanAll) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (scanAll) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (s scanAll) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		err := next(ctx, cmds)
		for _, cmd := range cmds {
			if cmd.Name() == "scan" {
				var keys []any
				for _, node := range s.cluster.Primaries {
					keys = append(keys, node.Do("keys", cmd.Args()[3]).([]any)...)
				}
				cmd.(*redis.Cmd).SetVal([]any{"0", keys})
			}
		}
		return err
	}
}

// The stand-in for a service such as ElastiCache Serverless lists one node for all slots, and routes each
// command by its key. A plain SCAN sees all its shards, and one inside a script sees one.
func TestFlushOfShardsBehindOneAddress(t *testing.T) {
	cluster, ids := redistest.StartCluster(t), span(1, 90)
	client := cluster.Connect(func(o *redis.ClusterOptions) {
		o.ClusterSlots = func(context.Context) ([]redis.ClusterSlot, error) {
			return []redis.ClusterSlot{{End: 16383, Nodes: []redis.ClusterNode{{Addr: cluster.Primaries[0].Addr}}}}, nil
		}
	})
	client.AddHook(scanAll{cluster})
	db := newDatabase(ids...)
	n := newNode(t, client, db)
	eventually(t, "caching", func() bool { return hitsOf(n, ids) == 90 })
	for _, id := range ids {
		db.commit(&Row{ID: id})
	}
	check(t, n.cache.Flush(ctx))
	for _, id := range ids {
		get.want(t, n, id, id+90)
	}
}
