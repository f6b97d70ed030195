package redistest

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const slotCount = 16384

// Cluster is a real Redis Cluster.
type Cluster struct {
	Primaries []*Server

	t       T
	busPort map[*Server]string
}

// StartCluster starts three primaries, which keep serving their own slots when another is lost.
func StartCluster(t T) *Cluster { return StartClusterOf(t, 3) }

// StartClusterOf starts that many primaries.
func StartClusterOf(t T, primaries int) *Cluster {
	t.Helper()
	c := &Cluster{t: t, busPort: make(map[*Server]string)}
	for i := range primaries {
		node := c.startNode()
		c.Primaries = append(c.Primaries, node)
		node.Do("cluster", "set-config-epoch", i+1)
		node.Do("cluster", "addslotsrange", i*slotCount/primaries, (i+1)*slotCount/primaries-1)
	}
	for _, node := range c.Primaries {
		c.meetPrimaries(node)
	}
	for _, node := range c.Primaries {
		node.await("cluster_state:ok", "cluster", "info")
		node.await(fmt.Sprint("cluster_slots_ok:", slotCount), "cluster", "info")
	}
	return c
}

func (c *Cluster) startNode() *Server {
	bus := freePort(c.t)
	node := Start(c.t, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-node-timeout", "1000",
		"--cluster-require-full-coverage", "no", "--repl-diskless-sync-delay", "0",
		"--cluster-replica-validity-factor", "0")
	c.busPort[node] = bus
	return node
}

func (c *Cluster) meetPrimaries(node *Server) {
	for _, primary := range c.Primaries {
		if primary != node {
			host, port, _ := net.SplitHostPort(primary.Addr)
			node.Do("cluster", "meet", host, port, c.busPort[primary])
		}
	}
}

// AddReplica starts a replica that can take over from the primary.
func (c *Cluster) AddReplica(primary *Server) *Server {
	c.t.Helper()
	replica := c.startNode()
	c.meetPrimaries(replica)
	replica.await(primary.clusterID(), "cluster", "nodes")
	replica.Do("cluster", "replicate", primary.clusterID())
	replica.await("master_link_status:up", "info", "replication")
	for _, node := range c.Primaries {
		node.await("slave "+primary.clusterID(), "cluster", "nodes")
	}
	return replica
}

// BeginMove leaves a slot in the middle of its migration. MoveSlot finishes it.
func (c *Cluster) BeginMove(slot int, from, to *Server) {
	to.Do("cluster", "setslot", slot, "importing", from.clusterID())
	from.Do("cluster", "setslot", slot, "migrating", to.clusterID())
}

// Remove gives a primary's slots to an heir and takes it out of the cluster, as redis-cli's del-node does. It keeps
// running, and its keys are lost.
func (c *Cluster) Remove(gone, heir *Server) {
	c.t.Helper()
	ctx := context.Background()
	index, goneID := slices.Index(c.Primaries, gone), gone.clusterID()
	first, end := index*slotCount/len(c.Primaries), (index+1)*slotCount/len(c.Primaries)
	c.Primaries = slices.Delete(c.Primaries, index, index+1)
	for _, node := range c.Primaries {
		node.Do("cluster", "forget", goneID)
	}
	heir.Do("cluster", "addslotsrange", first, end-1)
	heir.Do("cluster", "bumpepoch")
	// A reset is refused while a primary has keys, and its clients may still be writing.
	client := Connect(c.t, gone.Addr)
	Eventually(c.t, 20*time.Second, "the node to be reset", func() bool {
		client.FlushAll(ctx) // refused if the node has heard of its heir, and has become its replica
		return client.ClusterResetSoft(ctx).Err() == nil
	})
	for _, node := range c.Primaries {
		node.await(fmt.Sprint("cluster_slots_ok:", slotCount), "cluster", "info")
	}
}

// Holder returns the primary that has a key which matches the pattern, and that key.
func (c *Cluster) Holder(pattern string) (*Server, string) {
	c.t.Helper()
	for _, node := range c.Primaries {
		if keys := node.Do("keys", pattern).([]any); len(keys) > 0 {
			return node, keys[0].(string)
		}
	}
	c.t.Fatalf("no key matches %s", pattern)
	return nil, ""
}

// MoveSlot migrates a slot and its keys between primaries, as resharding does.
func (c *Cluster) MoveSlot(slot int, from, to *Server) {
	c.t.Helper()
	host, port, _ := net.SplitHostPort(to.Addr)
	c.BeginMove(slot, from, to)
	for {
		keys := from.Do("cluster", "getkeysinslot", slot, 100).([]any)
		if len(keys) == 0 {
			break
		}
		from.Do(append([]any{"migrate", host, port, "", 0, 5000, "keys"}, keys...)...)
	}
	to.Do("cluster", "setslot", slot, "node", to.clusterID())
	from.Do("cluster", "setslot", slot, "node", to.clusterID())
}

// Connect returns a client with go-redis's default settings, after any changes, closed with the test.
func (c *Cluster) Connect(changes ...func(*redis.ClusterOptions)) *redis.ClusterClient {
	options := &redis.ClusterOptions{}
	for _, node := range c.Primaries {
		options.Addrs = append(options.Addrs, node.Addr)
	}
	for _, change := range changes {
		change(options)
	}
	client := redis.NewClusterClient(options)
	c.t.Cleanup(func() { _ = client.Close() })
	return client
}

func (s *Server) clusterID() string { return s.Do("cluster", "myid").(string) }

// Do runs one command on a connection of its own, and fails the test if the command does.
func (s *Server) Do(args ...any) any {
	s.t.Helper()
	client := redis.NewClient(&redis.Options{Addr: s.Addr})
	defer func() { _ = client.Close() }()
	reply, err := client.Do(context.Background(), args...).Result()
	if err != nil {
		s.t.Fatalf("%v: %v", args, err)
	}
	return reply
}

// await repeats a command until its reply has the text.
func (s *Server) await(text string, args ...any) {
	s.t.Helper()
	Eventually(s.t, 20*time.Second, text, func() bool {
		time.Sleep(10 * time.Millisecond)
		return strings.Contains(fmt.Sprint(s.Do(args...)), text)
	})
}

// Failover is a primary and a replica that a Sentinel watches.
type Failover struct{ Primary, Replica, Sentinel *Server }

// StartFailover returns once the Sentinel could promote the replica.
func StartFailover(t T) *Failover {
	t.Helper()
	f := &Failover{Primary: Start(t)}
	f.Replica = f.Primary.StartReplica()
	host, port, _ := net.SplitHostPort(f.Primary.Addr)
	f.Sentinel = start(t, "sentinel monitor main "+host+" "+port+" 1\nsentinel down-after-milliseconds main 500\n",
		[]string{"--sentinel"})
	f.Sentinel.await("master-link-status:ok", "sentinel", "replicas", "main")
	return f
}

// Connect returns a client that follows the primary, or with replicaOnly the replica, closed with the test.
func (f *Failover) Connect(replicaOnly bool) *redis.Client {
	client := redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName: "main", SentinelAddrs: []string{f.Sentinel.Addr}, ReplicaOnly: replicaOnly,
	})
	f.Primary.t.Cleanup(func() { _ = client.Close() })
	return client
}
