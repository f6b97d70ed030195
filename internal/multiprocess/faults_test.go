package multiprocess

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
)

var (
	historyRounds = flag.Int("history.rounds", 0, "run every scenario this often, and not just the short list once")
	historySeed   = flag.Uint64("history.seed", 1, "seed of the history checker's choices")
)

// topology is a running Redis.
type topology struct {
	route
	// primary is the server to fail, and replica, if there is one, its heir.
	primary, replica *redistest.Server
	// handOver begins a planned failover.
	handOver func()
}

func oneServer(t *testing.T, _ uint64) topology {
	server := redistest.Start(t)
	return topology{route: toServer(server.Addr), primary: server}
}

func sentinel(t *testing.T, _ uint64) topology {
	f := redistest.StartFailover(t)
	return topology{toSentinel(f), f.Primary, f.Replica, func() { f.Sentinel.Do("sentinel", "failover", "main") }}
}

// cluster lets the seed choose the primary, so that the one with the fleet's own keys has its turn.
func cluster(t *testing.T, seed uint64) topology {
	c := redistest.StartCluster(t)
	primary := c.Primaries[seed%3]
	replica := c.AddReplica(primary)
	return topology{toCluster(c), primary, replica, func() { replica.Do("cluster", "failover") }}
}

// fault disturbs a workload, and returns how long its effects may last.
type fault func(*workload, topology) (bound time.Duration)

func killWriters(w *workload, _ topology) time.Duration {
	for range fleetSize {
		// The replacement comes first, since a process that starts evicts for the dead too.
		w.fleet = append(w.fleet, w.spawn())
		w.runAWhile()
		victim := w.fleet[0]
		w.inWrite(victim, func() {
			w.moveOn()
			w.end(victim, (*process).kill)
		})
	}
	return deadWriterBound
}

// pauseProcesses stops one for less than a lease and one for more, each in a write and with local copies.
func pauseProcesses(w *workload, _ topology) time.Duration {
	for i, length := range []time.Duration{300 * time.Millisecond, deadWriterBound} {
		w.inWrite(w.fleet[i], w.fleet[i].pause)
		time.Sleep(length)
		w.moveOn()
		w.fleet[i].resume()
		w.runAWhile()
	}
	return 0
}

// redeploy replaces the processes one by one with the second build, and then rolls that back.
func redeploy(w *workload, _ topology) time.Duration {
	for _, w.build = range []build{secondBuild, firstBuild} {
		old, began := slices.Clone(w.fleet), time.Now()
		w.fleet = append(w.fleet, w.spawn())
		w.allow(began, deployBound, changedReads)
		w.runAWhile()
		w.moveOn()
		time.Sleep(deployBound + *slack)
		for i, p := range old {
			w.runAWhile()
			w.moveOn()
			w.end(p, (*process).exit)
			if i > 0 {
				w.fleet = append(w.fleet, w.spawn())
			}
		}
		w.fleet[0].warm(1, "Retagged")
	}
	return 0
}

func restartFromSnapshot(w *workload, redis topology) time.Duration {
	redis.primary.Do("save")
	w.runAWhile()
	return changeServer(w, redis.primary, func() {
		redis.primary.Kill()
		redis.primary.Restart()
	})
}

func crash(w *workload, redis topology) time.Duration {
	return changeServer(w, redis.replica, redis.primary.Kill)
}

func crashAndLoseWrites(w *workload, redis topology) time.Duration {
	redis.replica.StopReplicating()
	w.runAWhile()
	return crash(w, redis)
}

func handOver(w *workload, redis topology) time.Duration {
	return changeServer(w, redis.replica, redis.handOver)
}

func handOverAndLoseWrites(w *workload, redis topology) time.Duration {
	redis.replica.StopReplicating()
	w.runAWhile()
	return handOver(w, redis)
}

// changeServer allows stale reads from the change until a second after every client has reached the heir.
func changeServer(w *workload, heir *redistest.Server, change func()) time.Duration {
	began := time.Now()
	w.moveOn()
	change()
	heir.AwaitPromotion()
	for _, p := range w.fleet {
		p.awaitServer(heir)
	}
	w.moveOn()
	w.allow(began, newServerBound, allReads)
	return newServerBound
}

var scenarios = []struct {
	name     string
	topology func(*testing.T, uint64) topology
	fault    fault
	short    bool
}{
	{"server/killed writers", oneServer, killWriters, true},
	{"server/paused processes", oneServer, pauseProcesses, true},
	{"server/deploy and rollback", oneServer, redeploy, true},
	{"server/restart from a snapshot", oneServer, restartFromSnapshot, true},
	{"sentinel/killed writers", sentinel, killWriters, false},
	{"sentinel/crash", sentinel, crash, false},
	{"sentinel/crash with lost writes", sentinel, crashAndLoseWrites, false},
	{"sentinel/planned failover", sentinel, handOver, true},
	{"sentinel/planned failover with lost writes", sentinel, handOverAndLoseWrites, false},
	{"cluster/killed writers", cluster, killWriters, false},
	{"cluster/paused processes", cluster, pauseProcesses, false},
	{"cluster/deploy and rollback", cluster, redeploy, false},
	{"cluster/crash", cluster, crash, false},
	{"cluster/crash with lost writes", cluster, crashAndLoseWrites, true},
	{"cluster/planned failover", cluster, handOver, false},
}

// TestHistory runs processes with default settings through a fault, and fails on any stale read outside the bounds.
func TestHistory(t *testing.T) {
	t.Parallel()
	for _, scenario := range scenarios {
		rounds := *historyRounds
		if rounds == 0 && scenario.short {
			rounds = 1
		}
		for round := range rounds {
			seed := *historySeed + uint64(round)
			t.Run(fmt.Sprint(scenario.name, "/seed ", seed), func(t *testing.T) {
				t.Parallel()
				must(secondBuild())
				redis := scenario.topology(t, seed)
				w := newWorkload(t, redis.route, seed)
				w.runAWhile()
				w.finish(scenario.fault(w, redis))
			})
		}
	}
}
