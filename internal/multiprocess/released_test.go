package multiprocess

import (
	"strings"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
)

// bothWays runs a test with the released build in each role.
func bothWays(t *testing.T, test func(t *testing.T, one, other *process)) {
	for name, builds := range map[string][2]build{
		"released, then this": {releasedBuild, firstBuild},
		"this, then released": {firstBuild, releasedBuild},
	} {
		t.Run(name, func(t *testing.T) {
			db, to := newDatabase(t, 1), toServer(redistest.Start(t).Addr).patient()
			test(t, start(t, builds[0], db, to), start(t, builds[1], db, to))
		})
	}
}

func TestReleasedEntriesAreStillHits(t *testing.T) {
	t.Parallel()
	const missing = 2
	server, db := redistest.Start(t), newDatabase(t, 1, largeID)
	released := start(t, releasedBuild, db, toServer(server.Addr).patient())
	released.awaitFilter("Screened")
	for _, id := range []int64{1, missing, largeID} {
		released.warm(id, unchangedReads...)
	}
	released.exit()
	large := server.Do("keys", "t:main.Rows.Plain~*:1000000").([]any)[0]
	if size := server.Do("strlen", large).(int64); size > int64(len(db.read(largeID).Text)/2) {
		t.Fatalf("the large entry has %d bytes, so it is not compressed", size)
	}

	listings := db.listings.Load()
	upgraded := start(t, firstBuild, db, toServer(server.Addr).patient())
	for _, id := range []int64{1, missing, largeID} {
		upgraded.wantHits(id, unchangedReads...)
	}
	upgraded.awaitFilter("Screened")
	if db.listings.Load() != listings {
		t.Error("the Bloom filter was built again")
	}
}

func TestReleasedAndThisBuildEvictEachOthersEntries(t *testing.T) {
	t.Parallel()
	bothWays(t, func(_ *testing.T, reader, writer *process) {
		reader.awaitFilter("Screened")
		for _, id := range []int64{1, 2} { // an update, and an insert
			reader.warm(id, unchangedReads...)
			reader.keep(id)
			writer.keep(id) // this build sends notices only while one of its own processes keeps copies
			writer.call("Save", id)
			reader.wantFresh(id, "Plain", "Tagged", "ByName", "Grouped", "Batch", "Stale", "Screened")
			// The released build neither waits for those who keep copies, nor acknowledges.
			reader.wantFreshWithin(time.Second, time.Now(), id, "Local")
		}
	})
}

func TestReleasedAndThisBuildRevokeEachOthersLoads(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, reader, writer *process) {
		for _, read := range []string{"Plain", "Tagged", "ByName", "Batch"} {
			load := reader.db.stopNext(t, "read", afterQuery)
			overtaken := reader.begin(read, 1)
			load.await()
			writer.call("Save", 1)
			load.release()
			check(t, await(t, overtaken).err)
			reader.wantFresh(1, read)
		}
	})
}

func TestReleasedAndThisBuildWaitForEachOthersLoads(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, loader, waiter *process) {
		load := loader.db.stopNext(t, "read", afterQuery)
		loading := loader.begin("Plain", 1)
		load.await()
		waiting := waiter.begin("Plain", 1)
		eventually(t, "the miss", func() bool { return waiter.counters("Plain").Misses > 0 })
		load.release()
		check(t, await(t, loading).err)
		if got := await(t, waiting); got.err != nil || got.Loaded || got.Row.ID != 1 {
			t.Errorf("the waiter got %+v, want the other's row", got)
		}
	})
}

func TestReleasedAndThisBuildRespectEachOthersLocks(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, holder, other *process) {
		work := holder.db.stopNext(t, "read", afterQuery)
		holding := holder.begin("Locked", 1)
		work.await()
		waiting := other.begin("Locked", 1)
		if _, err := other.try("LockedBriefly", 1); err == nil || !strings.Contains(err.Error(), "timed out") {
			t.Errorf("got the error %v while the other build held the lock", err)
		}
		work.release()
		check(t, await(t, holding).err)
		check(t, await(t, waiting).err)
	})
}
