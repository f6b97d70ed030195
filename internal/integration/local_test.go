package integration

import (
	"strings"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

// keepLocally reads until the answer comes from process memory.
func keepLocally(t *testing.T, n node, name string, id int64) {
	t.Helper()
	eventually(t, "a local hit", func() bool {
		before := n.stats(name)
		_, _ = localReaders[name](ctx, n, id)
		after := n.stats(name)
		return after.LocalHits > before.LocalHits && after.Hits == before.Hits && after.Misses == before.Misses
	})
}

func TestLocalCopiesFollowWrites(t *testing.T) {
	for name, read := range localReaders {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 2, newDatabase())
			for range 3 { // the first copy is of a null entry
				keepLocally(t, f.nodes[0], name, 1)
				keepLocally(t, f.nodes[1], name, 1)
				version := save(t, f.nodes[0], 1)
				read.want(t, f.nodes[0], 1, version)
				read.want(t, f.nodes[1], 1, version)
			}
		})
	}
}

// The reader's GET is answered before the write, and reaches the reader after it.
func TestSlowReadDoesNotRestoreALocalCopy(t *testing.T) {
	client := redistest.Client(t)
	wire := newTap(client)
	n := newNode(t, client, newDatabase(1, 2))
	keepLocally(t, n, "Local", 2)
	must(newNode(t, redistest.Connect(t, client.Options().Addr), newDatabase(1)).Local(ctx, 1))

	replied := newPause(t)
	wire.after.Store(new(func() { _ = replied.hook(ctx, nil) }))
	slow := async(func() (*Row, error) { return n.Local(ctx, 1) })
	replied.await(t)
	version := save(t, n, 1)
	replied.open()
	if got := await(t, slow); got.value.Version != 1 {
		t.Fatalf("the slow read got %+v", got.value)
	}
	localReaders["Local"].want(t, n, 1, version)
}

func TestLocalCopyExpires(t *testing.T) {
	f := newFleet(t, 1, newDatabase(1))
	keepLocally(t, f.nodes[0], "Brief", 1)
	f.db.commit(&Row{ID: 1})
	f.redis.FlushAll(ctx) // an eviction whose notice was lost
	time.Sleep(LocalWindow)
	localReaders["Brief"].want(t, f.nodes[0], 1, 2)
}

func TestLostOrFrozenSubscriptionEmptiesTheTier(t *testing.T) {
	for _, frozen := range []bool{false, true} {
		f, proxy := partitionable(t, newDatabase(1))
		keepLocally(t, f.nodes[0], "Local", 1)
		if proxy.SetSilent(true); !frozen {
			proxy.HangUp()
		}
		version := save(t, f.nodes[1], 1)
		localReaders["Local"].want(t, f.nodes[0], 1, version)

		proxy.SetSilent(false)
		proxy.HangUp()
		keepLocally(t, f.nodes[0], "Local", 1)
		localReaders["Local"].want(t, f.nodes[0], 1, version)
	}
}

func TestLocalTierStaysWithinItsBytes(t *testing.T) {
	db := newDatabase()
	for _, id := range span(1, 200) {
		db.commit(&Row{ID: id, Email: emailOf(id), Labels: []string{strings.Repeat("x", 10_000)}})
	}
	n := newFleet(t, 1, db, runtime.WithLocalBytes(200_000)).nodes[0]
	keepLocally(t, n, "Local", 1)
	must(n.ManyLocal(ctx, span(1, 200)))
	before := n.stats("ManyLocal").LocalHits
	rows, err := n.ManyLocal(ctx, span(1, 200))
	if kept := n.stats("ManyLocal").LocalHits - before; err != nil || len(rows) != 200 || kept > 20 {
		t.Errorf("%d copies of 10,000 bytes were kept; %d rows, %v", kept, len(rows), err)
	}
}
