package integration

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/observe"
)

const (
	namespace  = "t"
	lockMarker = "\x00lock:"
	// patience is for what must happen soon, on a machine that may be busy.
	patience = 10 * time.Second
)

var ctx = context.Background()

// node stands for one process: a client, a cache and a wrapper of its own.
type node struct {
	*CachedRows
	cache *runtime.Cache
	log   *logBook
}

// newNode waits long for Redis, so that a busy machine is not taken for an outage. Tests of outages set the timeout
// back.
func newNode(t testing.TB, client redis.UniversalClient, db *database, options ...runtime.Option) node {
	t.Helper()
	log := &logBook{}
	options = append([]runtime.Option{runtime.WithTimeout(patience), runtime.WithLogger(slog.New(slog.NewTextHandler(log, nil)))}, options...)
	cache, err := runtime.New(client, namespace, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cache.Close() }) // some tests end with Redis down
	return node{NewCachedRows(session{database: db}, cache), cache, log}
}

var defaultTimeout = runtime.WithTimeout(250 * time.Millisecond)

func (n node) stats(method string) observe.MethodStats {
	return n.cache.Stats().Methods["integration.Rows."+method]
}

func (n node) caughtUp() bool {
	stats := n.cache.Stats()
	return stats.Backlog == 0 && !stats.Sweeping
}

// fleet is several nodes on one Redis and one database.
type fleet struct {
	db    *database
	redis *redis.Client
	nodes []node
}

func newFleet(t testing.TB, size int, db *database, options ...runtime.Option) fleet {
	return fleetAt(t, redistest.Addr(t), size, db, options...)
}

func fleetAt(t testing.TB, addr string, size int, db *database, options ...runtime.Option) fleet {
	f := fleet{db: db, redis: redistest.Connect(t, addr)}
	for range size {
		f.nodes = append(f.nodes, newNode(t, redistest.Connect(t, addr), db, options...))
	}
	return f
}

// partitionable returns two nodes. The first reaches Redis through the proxy, with the default timeout.
func partitionable(t testing.TB, db *database) (fleet, *redistest.Proxy) {
	f := fleetAt(t, redistest.Start(t).Addr, 1, db)
	proxy := redistest.NewProxy(t, f.redis.Options().Addr)
	f.nodes = append([]node{newNode(t, redistest.Connect(t, proxy.Addr), db, defaultTimeout)}, f.nodes...)
	return f, proxy
}

// keys leaves out those of the heartbeat.
func (f fleet) keys(pattern string) []string {
	return slices.DeleteFunc(must(f.redis.Keys(ctx, pattern).Result()), func(key string) bool {
		return strings.Contains(key, ":~fleet}") || strings.Contains(key, ":~server:")
	})
}

// entryKey finds the key of a method's entry for an id.
func (f fleet) entryKey(t testing.TB, method, id string) string {
	t.Helper()
	keys := f.keys(namespace + ":integration.Rows." + method + "~??????:" + id)
	if len(keys) != 1 {
		t.Fatalf("%s(%s) has the keys %q, want one", method, id, keys)
	}
	return keys[0]
}

func (f fleet) locks() (keys []string) {
	for _, key := range f.keys("*") {
		if strings.HasPrefix(f.redis.Get(ctx, key).Val(), lockMarker) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (f fleet) wantLoads(t testing.TB, want int64) {
	t.Helper()
	if got := f.db.loads.Load(); got != want {
		t.Fatalf("the origin was read %d times, want %d", got, want)
	}
}

// awaitMisses returns once the fleet has counted that many, so that those callers have looked in Redis.
func (f fleet) awaitMisses(t testing.TB, method string, want uint64) {
	t.Helper()
	eventually(t, "the callers to miss", func() bool {
		var misses uint64
		for _, n := range f.nodes {
			misses += n.stats(method).Misses
		}
		return misses >= want
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

// save writes a row through a wrapper and returns its new version.
func save(t testing.TB, rows Rows, id int64) int64 {
	t.Helper()
	r := &Row{ID: id}
	check(t, rows.Save(ctx, r))
	return r.Version
}

// logBook keeps a cache's log.
type logBook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logBook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBook) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
