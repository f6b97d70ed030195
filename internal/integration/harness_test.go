package integration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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

// waitingForLoads counts the goroutines that have joined another caller's load.
func waitingForLoads() int {
	var stacks strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&stacks, 2) // a Builder cannot fail
	return strings.Count(stacks.String(), ").awaitFlights(")
}

// pause stops the first caller of its hook until it is opened.
type pause struct {
	used            atomic.Bool
	reached, opened chan struct{}
	open            func()
}

func newPause(t testing.TB) *pause {
	p := &pause{reached: make(chan struct{}), opened: make(chan struct{})}
	p.open = sync.OnceFunc(func() { close(p.opened) })
	t.Cleanup(p.open)
	return p
}

func (p *pause) hook(context.Context, []int64) error {
	if p.used.CompareAndSwap(false, true) {
		close(p.reached)
		<-p.opened
	}
	return nil
}

func (p *pause) await(t testing.TB) {
	t.Helper()
	await(t, p.reached)
}

// pauseNextRead stops the next load after it has read its rows.
func (db *database) pauseNextRead(t testing.TB) *pause {
	p := newPause(t)
	db.onRead(p.hook)
	return p
}

type result[T any] struct {
	value T
	err   error
}

func async[T any](call func() (T, error)) <-chan result[T] {
	done := make(chan result[T], 1)
	go func() {
		value, err := call()
		done <- result[T]{value, err}
	}()
	return done
}

func asyncErr(call func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	return done
}

func await[T any](t testing.TB, ch <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-ch:
	case <-time.After(patience):
		t.Fatal("timed out")
	}
	return value
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	redistest.Eventually(t, patience, what, done)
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

// reader reads one row through one kind of method. A missing row is ErrMissing.
type reader func(ctx context.Context, rows Rows, id int64) (*Row, error)

func (read reader) want(t testing.TB, rows Rows, id, version int64) {
	t.Helper()
	if r, err := read(ctx, rows, id); err != nil || r.Version != version {
		t.Fatalf("read %+v, %v; want version %d", r, err, version)
	}
}

func byID(method func(Rows, context.Context, int64) (*Row, error)) reader {
	return func(ctx context.Context, rows Rows, id int64) (*Row, error) { return method(rows, ctx, id) }
}

func byEmail(method func(Rows, context.Context, string) (*Row, error)) reader {
	return func(ctx context.Context, rows Rows, id int64) (*Row, error) { return method(rows, ctx, emailOf(id)) }
}

func inBatch(method func(Rows, context.Context, []int64) ([]*Row, error)) reader {
	return func(ctx context.Context, rows Rows, id int64) (*Row, error) {
		found, err := method(rows, ctx, []int64{id + 1, id, id + 2})
		for _, r := range found {
			if r.ID == id {
				return r, err
			}
		}
		return nil, cmp.Or(err, ErrMissing)
	}
}

var get = byID(Rows.Get)

// localReaders keep copies in memory, and readers do not.
var (
	readers = map[string]reader{
		"Get": get, "Tagged": byID(Rows.Tagged), "Grouped": byID(Rows.Grouped), "Forever": byID(Rows.Forever),
		"Stale": byID(Rows.Stale), "Forgiving": byID(Rows.Forgiving), "Screened": byID(Rows.Screened),
		"ByEmail": byEmail(Rows.ByEmail), "StaleByEmail": byEmail(Rows.StaleByEmail),
		"Many": inBatch(Rows.Many), "ManyStale": inBatch(Rows.ManyStale),
		"ByID": func(ctx context.Context, rows Rows, id int64) (*Row, error) {
			found, err := rows.ByID(ctx, "label", id, id+1)
			if r, ok := found[id]; ok {
				return &r, err
			}
			return nil, cmp.Or(err, ErrMissing)
		},
		"Page": func(ctx context.Context, rows Rows, id int64) (*Row, error) {
			page, err := rows.Page(ctx, PageOf(id))
			for _, r := range page {
				if r.ID == id {
					return &r, err
				}
			}
			return nil, cmp.Or(err, ErrMissing)
		},
	}
	localReaders = map[string]reader{"Local": byID(Rows.Local), "Brief": byEmail(Rows.Brief), "ManyLocal": inBatch(Rows.ManyLocal)}
)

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

// tap is a go-redis hook that counts round trips, and can act between them.
type tap struct {
	trips atomic.Int64
	// before is called with each round trip's commands.
	before atomic.Pointer[func(commands string)]
	after  atomic.Pointer[func()]
}

func newTap(client redis.UniversalClient) *tap {
	t := &tap{}
	client.AddHook(t)
	return t
}

func (t *tap) DialHook(next redis.DialHook) redis.DialHook { return next }

func (t *tap) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		defer t.see(cmd)()
		return next(ctx, cmd)
	}
}

func (t *tap) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		defer t.see(cmds...)()
		return next(ctx, cmds)
	}
}

func (t *tap) see(cmds ...redis.Cmder) (replied func()) {
	switch cmds[0].Name() {
	case "hello", "client", "cluster", "command":
		return func() {} // setting up a connection
	}
	var text strings.Builder
	for _, cmd := range cmds {
		fmt.Fprintln(&text, cmd.Args()...)
	}
	if onlyHeartbeat(text.String()) {
		return func() {}
	}
	t.trips.Add(1)
	if before := t.before.Load(); before != nil {
		(*before)(text.String())
	}
	if after := t.after.Load(); after != nil {
		return *after
	}
	return func() {}
}

var ownKey = regexp.MustCompile(`[ "]` + namespace + `:[a-z]`)

// onlyHeartbeat reports whether a round trip has a heartbeat, and no key of a method or a tag.
func onlyHeartbeat(commands string) bool {
	return strings.Contains(commands, "}~identity") && !ownKey.MatchString(commands)
}

func (t *tap) count(call func()) int64 {
	before := t.trips.Load()
	call()
	return t.trips.Load() - before
}
