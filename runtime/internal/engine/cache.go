// Package engine is the cache-aside pattern: how entries are read, loaded, stored and evicted. It
// deals in keys and bytes. It leaves types to package cached, and Redis to package store.
//
// Start with read.go, which has the whole read path in one function, and write.go.
package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
	"github.com/cachegen/cachegen/runtime/internal/workers"
	"github.com/cachegen/cachegen/runtime/observe"
)

// Config is the runtime's options, which package runtime documents and checks.
type Config struct {
	Timeout, LockTTL, MaxWait, ReplicaLag time.Duration

	MaxLoads   int
	LocalBytes int64
	Mode       fleet.Mode
	Keyring    entry.Keyring
	Logger     *slog.Logger
	Observer   observe.Observer
	// Quorum are the servers of WithLockQuorum.
	Quorum []Connect

	AuditShare  float64
	AuditReport func(observe.Mismatch)
	// Auditor is nil outside tests.
	Auditor Auditor

	// Embedded says that no other process uses this Redis, and that a test watches it.
	Embedded bool
	// Misuse, if set, is told in place of the log of a mistake that only the user can put right.
	Misuse func(message string)
}

// Connect makes the store for one Redis client.
type Connect func(store.Config) (store.Store, error)

// Cache is one process's side of a namespace. Its exported fields do not change.
type Cache struct {
	Config  Config
	Space   keys.Space
	Process string
	Store   store.Store
	Fleet   *fleet.Fleet
	Workers *workers.Group
	// Quorum are the servers of WithLockQuorum, or nil.
	Quorum []store.Store

	flights    flights
	loads      limiter
	hints      hints
	writes     counter // those that have not evicted yet
	audits     counter // those that wait to be confirmed
	suspicions sync.Map
	methods    sync.Map
	counters   sync.Map
	extensions sync.Map
	onWake     atomic.Pointer[func(key string)]

	// order puts in order the starts of calls, the starts of loads and the ends of evictions.
	order atomic.Uint64
	skew  atomic.Int64

	closed atomic.Bool
	close  func() error
}

// New starts a cache. It does no I/O on the caller's goroutine.
func New(connect Connect, namespace string, config Config) (*Cache, error) {
	space, err := keys.NewSpace(namespace)
	if err != nil {
		return nil, err
	}
	config.Logger = config.Logger.With("namespace", namespace)
	c := &Cache{Config: config, Space: space, Process: rand.Text()[:fleet.ProcessSize], Workers: workers.NewGroup()}
	c.loads.limit = config.MaxLoads
	c.close = sync.OnceValue(c.shutDown)
	c.Fleet = fleet.New(fleet.Config{
		Space: space, Process: c.Process, Logger: config.Logger,
		ReplicaLag: config.ReplicaLag, Mode: config.Mode, Embedded: config.Embedded,
		Report: c.report, Evicted: c.flights.detach, Woken: c.woken,
	})
	if c.Store, err = c.connect(connect, c.Fleet.Changed); err != nil {
		return nil, err
	}
	for _, connect := range config.Quorum {
		server, err := c.connect(connect, func() {})
		if err != nil {
			c.closeStores(context.Background())
			return nil, err
		}
		c.Quorum = append(c.Quorum, server)
	}
	c.Fleet.Start(c.Store)
	return c, nil
}

func (c *Cache) connect(connect Connect, changed func()) (store.Store, error) {
	return connect(store.Config{
		Space: c.Space, Process: c.Process, Logger: c.Config.Logger,
		Timeout: c.Config.Timeout, LockTTL: c.Config.LockTTL, Changed: changed,
	})
}

// Extension returns the state of type T that an optional package keeps in a cache, after making it if
// it is the first to ask.
func Extension[T any](c *Cache, create func(*Cache) T) T {
	get, ok := c.extensions.Load(reflect.TypeFor[T]())
	if !ok {
		get, _ = c.extensions.LoadOrStore(reflect.TypeFor[T](), sync.OnceValue(func() T { return create(c) }))
	}
	return get.(func() T)()
}

// OnWake sets who else is told of each key whose lock this process waited for, when that is released.
func (c *Cache) OnWake(listener func(key string)) { c.onWake.Store(&listener) }

func (c *Cache) woken(key string) {
	c.flights.wake(key)
	if listener := c.onWake.Load(); listener != nil {
		(*listener)(key)
	}
}

// Closed reports whether Close has been called.
func (c *Cache) Closed() bool { return c.closed.Load() }

// Close is runtime.Cache.Close.
func (c *Cache) Close() error { return c.close() }

func (c *Cache) shutDown() error {
	c.closed.Store(true)
	patience := max(2*time.Second, 4*c.Config.Timeout)
	audits, cancel := context.WithTimeout(context.Background(), auditGrace+patience)
	defer cancel()
	c.audits.wait(audits)

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var err error
	if left := c.writes.wait(ctx); left > 0 {
		err = fmt.Errorf("cachegen: %d writes were still running at Close; if the process ends first, "+
			"another one makes their evictions", left)
	}
	err = errors.Join(err, c.Fleet.Close(ctx))
	c.Workers.Stop(ctx)
	c.Fleet.FlushCopies()
	c.closeStores(ctx)
	return err
}

func (c *Cache) closeStores(ctx context.Context) {
	c.Store.Close(ctx)
	for _, server := range c.Quorum {
		server.Close(ctx)
	}
}

// Tick returns a number that is greater than that of anything which has begun so far.
func (c *Cache) Tick() uint64 { return c.order.Add(1) }

// now is the wall clock in which entries say when they stop being fresh.
func (c *Cache) now() time.Time { return time.Now().Add(time.Duration(c.skew.Load())) }

// Advance moves the cache's wall clock forward and drops the local copies, for runtimetest.
func (c *Cache) Advance(d time.Duration) {
	c.skew.Add(int64(d))
	c.Fleet.FlushCopies()
}

// counter counts work that Close waits for.
type counter struct{ atomic.Int64 }

// wait returns how much is left when ctx ends, or zero as soon as nothing is.
func (c *counter) wait(ctx context.Context) int64 {
	for c.Load() > 0 && ctx.Err() == nil {
		time.Sleep(2 * time.Millisecond)
	}
	return c.Load()
}
