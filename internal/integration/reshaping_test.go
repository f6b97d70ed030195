package integration

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

// fleetKeys matches the keys that hold the leases of all processes.
const fleetKeys = namespace + ":*~fleet*"

// newServerBound is how long what the old server granted may outlast a change of servers.
const newServerBound = time.Second

// bystander returns a primary that has neither the local entry of row 1 nor the fleet's keys.
func bystander(cluster *redistest.Cluster) *redistest.Server {
	entries, _ := cluster.Holder(namespace + ":integration.Rows.Local~*:1")
	leases, _ := cluster.Holder(fleetKeys)
	return cluster.Primaries[slices.IndexFunc(cluster.Primaries, func(s *redistest.Server) bool {
		return s != entries && s != leases
	})]
}

// wantCopiesFollowEvictions changes row 1 a few times, each time with a copy in every keeper.
func wantCopiesFollowEvictions(t *testing.T, db *database, writer node, keepers ...node) {
	t.Helper()
	for range 6 {
		for _, keeper := range keepers {
			keepLocally(t, keeper, "Local", 1)
		}
		changed := &Row{ID: 1}
		db.commit(changed)
		check(t, writer.EvictLocal(ctx, 1))
		for _, keeper := range keepers {
			localReaders["Local"].want(t, keeper, 1, changed.Version)
		}
	}
}

// go-redis sends a PUBLISH, and may send a subscription, to any node.
func TestNoticesDoNotNeedTheOtherPrimaries(t *testing.T) {
	for name, lose := range map[string]func(*redistest.Server){
		"killed": (*redistest.Server).Kill,
		"frozen": (*redistest.Server).Freeze,
	} {
		t.Run(name, func(t *testing.T) {
			cluster := redistest.StartCluster(t)
			f := clusterFleet(t, cluster, 5, newDatabase(1), runtime.WithTimeout(time.Second))
			for _, n := range f.nodes {
				keepLocally(t, n, "Local", 1)
			}
			lost := bystander(cluster)
			lose(lost)
			t.Cleanup(lost.Kill) // or closing each cache waits for it
			for _, node := range cluster.Primaries {
				if node != lost {
					node.Do("client", "kill", "type", "pubsub") // so that everybody subscribes again
				}
			}
			wantCopiesFollowEvictions(t, f.db, f.nodes[0], f.nodes[1:]...)
		})
	}
}

// The old primary stays up, and goes on answering its subscribers' pings.
func TestCopiesFollowEvictionsAfterAPlannedFailover(t *testing.T) {
	failover, db := redistest.StartFailover(t), newDatabase(1)
	writerClient, keeperClient := failover.Connect(false), failover.Connect(false)
	writer, keeper := newNode(t, writerClient, db), newNode(t, keeperClient, db)
	keepLocally(t, keeper, "Local", 1)

	failover.Sentinel.Do("sentinel", "failover", "main")
	promoted := failover.Replica.Info("run_id")
	eventually(t, "the clients to follow", func() bool {
		return writerClient.InfoMap(ctx, "server").Item("Server", "run_id") == promoted &&
			keeperClient.InfoMap(ctx, "server").Item("Server", "run_id") == promoted
	})
	time.Sleep(newServerBound)
	wantCopiesFollowEvictions(t, db, writer, keeper)
}

// So does a node that has left its cluster.
func TestCopiesFollowEvictionsAfterANodeIsRemoved(t *testing.T) {
	cluster := redistest.StartCluster(t)
	f := clusterFleet(t, cluster, 4, newDatabase(1))
	for _, n := range f.nodes {
		keepLocally(t, n, "Local", 1)
	}
	gone, _ := cluster.Holder(fleetKeys)
	heir := cluster.Primaries[(slices.Index(cluster.Primaries, gone)+1)%3]
	cluster.Remove(gone, heir)
	time.Sleep(newServerBound)
	wantCopiesFollowEvictions(t, f.db, newNode(t, cluster.Connect(), f.db), f.nodes...)
}

// beginMove starts to migrate the slot of a key that exists, and returns the function that finishes.
func beginMove(cluster *redistest.Cluster, pattern string) (finish func()) {
	from, key := cluster.Holder(pattern)
	to := cluster.Primaries[(slices.Index(cluster.Primaries, from)+1)%3]
	slot := int(from.Do("cluster", "keyslot", key).(int64))
	cluster.BeginMove(slot, from, to)
	return func() { cluster.MoveSlot(slot, from, to) }
}

// While a slot migrates, a script with several keys gets TRYAGAIN unless all of them are on one side.
func TestLockWaitsOutTheMigrationOfItsSlot(t *testing.T) {
	cluster := redistest.StartCluster(t)
	n := clusterFleet(t, cluster, 1, newDatabase(1)).nodes[0]
	var finish func()
	check(t, n.Locked(ctx, 1, func(context.Context) error {
		finish = beginMove(cluster, namespace+":stock~lock*")
		return nil
	}))

	locked := asyncErr(func() error { return n.Locked(ctx, 1, nothing) })
	refusals := func() (count int) {
		for _, node := range cluster.Primaries {
			count += len(node.Info("errorstat_TRYAGAIN"))
		}
		return count
	}
	eventually(t, "an attempt", func() bool { return len(locked) > 0 || refusals() > 0 })
	time.Sleep(500 * time.Millisecond) // longer than go-redis's own retries
	finish()
	check(t, await(t, locked))
}

func TestNewRowIsAdmittedWhileItsFilterMigrates(t *testing.T) {
	cluster := redistest.StartCluster(t)
	f := clusterFleet(t, cluster, 2, newDatabase(1))
	awaitFilter(t, f.nodes[0])
	finish := beginMove(cluster, namespace+":integration.Rows.Screened~*~bloom")
	version := save(t, f.nodes[0], 77)
	screened.want(t, f.nodes[1], 77, version)
	finish()
	screened.want(t, f.nodes[1], 77, version)
}
