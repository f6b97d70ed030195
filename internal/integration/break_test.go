package integration

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/internal/redistest"
)

func TestReadThatMeetsABreakDoesNotTrustTheNextConnection(t *testing.T) {
	f := fleetAt(t, redistest.Start(t).Addr, 1, newDatabase(1))
	proxy := redistest.NewProxy(t, f.redis.Options().Addr)
	client := connectWith(t, &redis.Options{Addr: proxy.Addr, MaxRetries: -1})
	n := newNode(t, client, f.db)
	get.want(t, n, 1, 1)
	key := f.entryKey(t, "Get", "1")
	old := must(f.redis.Get(ctx, key).Result())
	version := save(t, n, 1)

	// The server comes back from a snapshot while the read is on its way.
	var restarted atomic.Bool
	proxy.SetHook(func(request []byte) redistest.Fate {
		if !strings.Contains(string(request), "mget") || restarted.Swap(true) {
			return redistest.Deliver
		}
		f.redis.Set(ctx, key, old, 0)
		return redistest.LoseReply
	})
	get.want(t, n, 1, version)
	if !restarted.Load() {
		t.Error("the connection did not break")
	}
}
