package integration

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

func allReaders() map[string]reader {
	all := maps.Clone(readers)
	maps.Copy(all, localReaders)
	return all
}

// pauseNextLoad leaves listings alone.
func (db *database) pauseNextLoad(t testing.TB) *pause {
	p := newPause(t)
	db.onRead(func(ctx context.Context, ids []int64) error {
		if len(ids) == 0 {
			return nil
		}
		return p.hook(ctx, ids)
	})
	return p
}

func TestLoadThatAWriteOvertookIsNeverServed(t *testing.T) {
	for name, read := range allReaders() {
		for writer, where := range []string{"in the loader's process", "in another process"} {
			t.Run(name+"/written "+where, func(t *testing.T) {
				f := newFleet(t, 2, newDatabase(1))
				load := f.db.pauseNextLoad(t)
				slow := async(func() (*Row, error) { return read(ctx, f.nodes[0], 1) })
				load.await(t)
				version := save(t, f.nodes[writer], 1)

				between := async(func() (*Row, error) { return read(ctx, f.nodes[0], 1) })
				// It has joined that load, or else has finished one of its own.
				eventually(t, "the caller in between", func() bool { return len(between) > 0 || waitingForLoads() > 0 })
				load.open()
				check(t, await(t, slow).err)
				if got := await(t, between); got.err != nil || got.value.Version != version {
					t.Fatalf("the caller in between got %+v, %v; want version %d", got.value, got.err, version)
				}
				for _, n := range f.nodes {
					read.want(t, n, 1, version)
				}
			})
		}
	}
}

func TestOvertakenLoadIsNotStored(t *testing.T) {
	f := newFleet(t, 2, newDatabase(1))
	load := f.db.pauseNextRead(t)
	slow := async(func() (*Row, error) { return f.nodes[0].Get(ctx, 1) })
	load.await(t)
	version := save(t, f.nodes[1], 1)
	load.open()
	await(t, slow)
	get.want(t, f.nodes[1], 1, version)
	if refused := f.nodes[0].stats("Get").RefusedStores; refused != 1 {
		t.Errorf("counted %d refused stores", refused)
	}
}

func TestEveryKindOfReadIsCachedAndEvicted(t *testing.T) {
	for name, read := range readers {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 2, newDatabase(1))
			eventually(t, "a hit", func() bool {
				read.want(t, f.nodes[0], 1, 1)
				return f.nodes[0].stats(name).Hits > 0
			})
			read.want(t, f.nodes[0], 1, save(t, f.nodes[1], 1))
			check(t, f.nodes[1].Delete(ctx, 1))
			_, err := read(ctx, f.nodes[0], 1)
			wantError(t, err, ErrMissing)
		})
	}
}

func TestEvictionOfAnotherRowCostsNoLoad(t *testing.T) {
	f := newFleet(t, 2, newDatabase(1, 2))
	// Every load is overtaken by a write of the other row.
	f.db.onRead(func(context.Context, []int64) error { return f.nodes[1].Save(ctx, &Row{ID: 2}) })
	readers["ByEmail"].want(t, f.nodes[0], 1, 1)
	readers["ByEmail"].want(t, f.nodes[0], 1, 1)
	f.wantLoads(t, 1)

	// The invalid entry tells which tags to read beforehand.
	readers["ByEmail"].want(t, f.nodes[0], 1, save(t, f.nodes[1], 1))
	f.wantLoads(t, 2)
}

// A whole load fits between the writer's two steps, whose order a cluster only keeps if the writer
// waits for the first.
func TestTagIsRecordedBeforeItIsDeleted(t *testing.T) {
	cluster, db := redistest.StartCluster(t), newDatabase(1)
	client := cluster.Connect()
	seen := newTap(client)
	writer := newNode(t, client, db)
	var recorded, deleted atomic.Bool
	seen.before.Store(new(func(commands string) {
		if strings.Contains(commands, "del t:row~tag") {
			deleted.Store(true)
			if !recorded.Load() {
				t.Error("the tag was deleted first")
			}
		} else if strings.Contains(commands, "t:row~epoch") {
			time.Sleep(50 * time.Millisecond) // a slow server, which a deletion that did not wait would overtake
			recorded.Store(true)
		}
	}))
	check(t, writer.EvictTagRow(ctx, 1))
	if !deleted.Load() {
		t.Error("the tag was not deleted")
	}
}

func TestLosingAnyKeyOnlyCausesAMiss(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1))
	n, version := f.nodes[0], int64(1)
	readAll := func() {
		for _, read := range readers {
			read.want(t, n, 1, version)
		}
	}
	readAll()
	for _, key := range f.keys("*") {
		check(t, f.redis.Del(ctx, key).Err())
		readAll()
		check(t, f.redis.Del(ctx, key).Err())
		version = save(t, n, 1)
		readAll()
	}
}

func TestVersionsOutliveTheirEntriesAndEverythingTaggedExpires(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1, 2))
	readers["Tagged"].want(t, f.nodes[0], 1, 1)
	readers["Forever"].want(t, f.nodes[0], 1, 1)
	readers["Page"].want(t, f.nodes[0], 1, 1)
	for _, key := range f.keys("*") {
		if f.redis.PTTL(ctx, key).Val() <= 0 {
			t.Errorf("%s never expires", key)
		}
	}
	var longest time.Duration
	for _, key := range f.keys("*row~tag*") {
		longest = max(longest, f.redis.PTTL(ctx, key).Val())
	}
	if entry := f.redis.PTTL(ctx, f.entryKey(t, "Forever", "1")).Val(); entry < 29*24*time.Hour || longest < entry {
		t.Errorf("the entry expires in %v and its version in %v", entry, longest)
	}
}

func TestFailedWriteEvictsAndThenAgain(t *testing.T) {
	for name, fail := range map[string]hook{
		"error": func(context.Context, []int64) error { return context.DeadlineExceeded },
		"panic": func(context.Context, []int64) error { panic("boom") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, 2, newDatabase(1))
			get.want(t, f.nodes[1], 1, 1)
			f.db.onWrite(fail)
			cancelled, cancel := context.WithCancel(ctx)
			cancel()
			func() {
				defer func() { _ = recover() }()
				wantError(t, f.nodes[0].Save(cancelled, &Row{ID: 1}), context.DeadlineExceeded)
			}()
			get.want(t, f.nodes[1], 1, 2)

			f.db.commit(&Row{ID: 1}) // as if the database committed after the caller gave up
			eventually(t, "the second eviction", func() bool { return must(f.nodes[1].Get(ctx, 1)).Version == 3 })
		})
	}
}

func TestReplicaLagEvictsAgain(t *testing.T) {
	f := newFleet(t, 2, newDatabase(1), runtime.WithReplicaLag(300*time.Millisecond))
	check(t, f.nodes[0].Touch(ctx, []int64{1}))
	get.want(t, f.nodes[1], 1, 1)
	f.db.commit(&Row{ID: 1}) // the replica catches up
	eventually(t, "the second eviction", func() bool { return must(f.nodes[1].Get(ctx, 1)).Version == 2 })
}

func TestReplicaLagHoldsWhileTooManyEvictionsWait(t *testing.T) {
	f := fleetAt(t, redistest.Start(t).Addr, 2, newDatabase(1), runtime.WithReplicaLag(time.Second))
	check(t, f.nodes[0].Touch(ctx, span(1, 100_001)))
	get.want(t, f.nodes[1], 1, 1)
	f.db.commit(&Row{ID: 1})
	redistest.Eventually(t, 3*patience, "the sweep", func() bool {
		check(t, f.nodes[0].Touch(ctx, span(2, 100_001)))
		return must(f.nodes[1].Get(ctx, 1)).Version == 2
	})
}

func TestPutMakesTheNextReadAHit(t *testing.T) {
	f := newFleet(t, 2, newDatabase())
	for _, id := range span(1, 20) {
		r := &Row{ID: id}
		check(t, f.nodes[0].Put(ctx, r))
		get.want(t, f.nodes[1], id, r.Version)
	}
	if stats := f.nodes[1].stats("Get"); stats.Hits != 20 {
		t.Errorf("counted %+v", stats)
	}
}

func TestRacingPutsNeverLeaveTheOlderRow(t *testing.T) {
	for name, stall := range map[string]func(*database, hook){"after its commit": (*database).onWrite, "in its refill": (*database).onRead} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 2, newDatabase(1))
			stalled := newPause(t)
			stall(f.db, stalled.hook)
			older := asyncErr(func() error { return f.nodes[0].Put(ctx, &Row{ID: 1}) })
			stalled.await(t)
			newer := &Row{ID: 1}
			check(t, f.nodes[1].Put(ctx, newer))
			stalled.open()
			check(t, await(t, older))
			get.want(t, f.nodes[0], 1, newer.Version)
		})
	}
}

func TestPutSucceedsWhateverItsRefillDoes(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1))
	f.db.onRead(func(context.Context, []int64) error { panic("boom") })
	check(t, f.nodes[0].Put(ctx, &Row{ID: 1}))
	f.db.onRead(nil)
	get.want(t, f.nodes[0], 1, 2)
}

func TestBypassNeitherReadsNorStores(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1, 2))
	get.want(t, f.nodes[0], 1, 1)
	f.db.commit(&Row{ID: 1})
	if got := must(f.nodes[0].Many(runtime.Bypass(ctx), []int64{1, 2})); got[1].Version != 3 {
		t.Errorf("got %+v", got[1])
	}
	if got := must(f.nodes[0].Get(runtime.Bypass(ctx), 1)); got.Version != 3 {
		t.Errorf("got %+v", got)
	}
	if keys := f.keys("*"); len(keys) != 1 {
		t.Errorf("Redis has %q", keys)
	}
}

// notes is an origin that answers with the tenant's name.
type notes struct{ loads atomic.Int64 }

func (n *notes) Note(ctx context.Context, _ int64) (string, error) {
	n.loads.Add(1)
	return tenantOf(ctx)
}
func (n *notes) SetNote(context.Context, int64, string) error { return errors.ErrUnsupported }
func (n *notes) Edit(ctx context.Context, _ int64, work func(context.Context) error) error {
	return work(ctx)
}

func TestScopePartitionsKeysTagsAndLocks(t *testing.T) {
	origin := &notes{}
	wrapper := NewCachedTenanted(origin, newFleet(t, 1, newDatabase()).nodes[0].cache)
	tenants := []string{"", "a", "a:1", "{a}", "a%3A1", strings.Repeat("x", 100), strings.Repeat("x", 101)}
	readAll := func(wantLoads int) {
		t.Helper()
		for _, tenant := range tenants {
			if got := must(wrapper.Note(WithTenant(ctx, tenant), 1)); got != tenant {
				t.Errorf("tenant %q got the note of %q", tenant, got)
			}
		}
		if got := origin.loads.Load(); got != int64(wantLoads) {
			t.Errorf("%d loads, want %d", got, wantLoads)
		}
	}
	readAll(len(tenants))
	readAll(len(tenants))
	check(t, wrapper.EvictTagNote(WithTenant(ctx, "a"), 1))
	readAll(len(tenants) + 1)

	_, err := wrapper.Note(ctx, 1)
	wantError(t, err, ErrNoTenant)
	wantError(t, wrapper.SetNote(ctx, 1, ""), ErrNoTenant)

	nothing := func(context.Context) error { return nil }
	check(t, wrapper.Edit(WithTenant(ctx, "a"), 1, func(context.Context) error {
		wantError(t, wrapper.Edit(WithTenant(ctx, "a"), 1, nothing), runtime.ErrLockTimeout)
		return wrapper.Edit(WithTenant(ctx, "b"), 1, nothing)
	}))
}
