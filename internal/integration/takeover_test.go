package integration

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

// The heartbeat makes the journal's evictions, which after a bulk write takes many round trips. One
// that is held up stands for them here.
func TestCallsDoNotWaitOutTheJournalsEvictions(t *testing.T) {
	client, db := redistest.Client(t), newDatabase(1, 2)
	tap := newTap(client)
	n := newNode(t, client, db, runtime.WithTimeout(time.Minute), runtime.WithReplicaLag(time.Millisecond))
	get.want(t, n, 1, 1)

	repeat := newPause(t)
	var evictions atomic.Int32
	tap.before.Store(new(func(commands string) {
		if strings.Contains(commands, "del t:integration.Rows.Get") && evictions.Add(1) == 2 {
			_ = repeat.hook(ctx, nil)
		}
	}))
	check(t, n.Touch(ctx, []int64{2}))
	repeat.await(t)

	eventually(t, "a read to go to the origin", func() bool {
		check(t, await(t, async(func() (*Row, error) { return n.Get(ctx, 1) })).err)
		return db.loads.Load() > 1
	})
	check(t, await(t, asyncErr(func() error { return n.Save(ctx, &Row{ID: 1}) })))
}
