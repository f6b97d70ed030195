package multiprocess

import (
	"strings"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
)

// loseEvictions fills the cache, and then updates and inserts rows after lose has been called.
func loseEvictions(reader, writer *process, lose func()) (ids []int64) {
	reader.t.Helper()
	reader.awaitFilter("Screened")
	for id := int64(1); id <= 8; id++ { // enough for every shard to have some
		if id%2 == 0 {
			writer.call("Save", id)
		}
		ids = append(ids, id)
	}
	for _, id := range ids {
		reader.warm(id, unchangedReads...)
	}
	lose()
	for _, id := range ids {
		writer.call("Save", id)
	}
	return ids
}

// wantRecovery fails unless the reads are fresh now, and still are once they are cached again.
func (p *process) wantRecovery(ids []int64) {
	p.t.Helper()
	for _, id := range ids {
		p.wantFresh(id, unchangedReads...)
	}
	p.awaitFilter("Screened")
	for _, id := range ids {
		p.warm(id, unchangedReads...)
		p.wantFresh(id, unchangedReads...)
	}
}

func TestRestartFromASnapshot(t *testing.T) {
	t.Parallel()
	t.Run("under running processes", func(t *testing.T) {
		reader, writer, server := pair(t)
		ids := loseEvictions(reader, writer, func() { server.Do("save") })
		writer.exit() // so that nobody is left who could repeat the evictions
		server.Kill()
		server.Restart()
		// go-redis tries to reconnect before it tells of the break, and a quick restart can come first.
		eventually(t, "the break to be seen", func() bool { return strings.Contains(reader.log(), "WARN") })
		reader.wantRecovery(ids)
	})
	t.Run("between short-lived processes", func(t *testing.T) {
		reader, writer, server := pair(t)
		ids := loseEvictions(reader, writer, func() { server.Do("save") })
		reader.exit()
		writer.exit()
		server.Kill()
		server.Restart()
		start(t, firstBuild, reader.db, toServer(server.Addr).patient()).wantRecovery(ids)
	})
}

// loseReplication is loseEvictions for a replica. The writer exits, so that it cannot repeat them.
func loseReplication(t *testing.T, to route, primary, replica *redistest.Server) (reader *process, ids []int64) {
	db := newDatabase(t)
	reader, writer := start(t, firstBuild, db, to), start(t, firstBuild, db, to.patient())
	ids = loseEvictions(reader, writer, func() {
		replica.CatchUp(primary)
		replica.StopReplicating()
	})
	writer.exit()
	return reader, ids
}

func TestSentinelPromotesAReplicaThatMissedEvictions(t *testing.T) {
	t.Parallel()
	for name, failOver := range map[string]func(*redistest.Failover){
		"crash":   func(f *redistest.Failover) { f.Primary.Kill() },
		"planned": func(f *redistest.Failover) { f.Sentinel.Do("sentinel", "failover", "main") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			must(firstBuild()) // Sentinel does not promote a replica that has been cut off for long
			f := redistest.StartFailover(t)
			reader, ids := loseReplication(t, toSentinel(f), f.Primary, f.Replica)
			failOver(f)
			reader.awaitServer(f.Replica)
			time.Sleep(newServerBound)
			reader.wantRecovery(ids)
		})
	}
}

func TestClusterPromotesAReplicaThatMissedEvictions(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	primary := cluster.Primaries[0]
	replica := cluster.AddReplica(primary)
	reader, ids := loseReplication(t, toCluster(cluster), primary, replica)
	primary.Kill()
	replica.AwaitPromotion()
	reader.awaitServer(replica)
	reader.wantRecovery(ids)
}

// After a planned failover, the old primary goes on taking writes from the processes that have not heard of it.
func TestEvictionsThatWentToTheOldPrimaryAreMadeAgain(t *testing.T) {
	t.Parallel()
	old, db := redistest.Start(t), newDatabase(t, 1)
	promoted := old.StartReplica()
	readersWay, writersWay := redistest.NewProxy(t, old.Addr), redistest.NewProxy(t, old.Addr)
	reader := start(t, firstBuild, db, toServer(readersWay.Addr).patient())
	writer := start(t, firstBuild, db, toServer(writersWay.Addr).patient())
	writer.warm(1, unchangedReads...)

	promoted.CatchUp(old)
	promoted.Do("replicaof", "no", "one")
	readersWay.Redirect(promoted.Addr)
	reader.wantRecovery([]int64{1})
	writer.call("Save", 1)

	writersWay.Redirect(promoted.Addr)
	reader.wantFreshWithin(newServerBound, time.Now(), 1, unchangedReads...)
}
