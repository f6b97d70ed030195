package engine

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/evictor"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/lease"
	"github.com/cachegen/cachegen/runtime/internal/local"
	"github.com/cachegen/cachegen/runtime/internal/mutex"
	"github.com/cachegen/cachegen/runtime/internal/sender"
	"github.com/cachegen/cachegen/runtime/internal/subscriber"
	"github.com/cachegen/cachegen/runtime/internal/workers"
	"github.com/cachegen/cachegen/runtime/observe"
)

// Config is the runtime's options, which package runtime documents and checks.
type Config struct {
	Timeout, LockTTL, MaxWait, ReplicaLag time.Duration

	MaxLoads   int
	LocalBytes int64
	Logger     *slog.Logger
	Quorum     []redis.UniversalClient
	Observer   observe.Observer

	AuditShare  float64
	AuditReport func(observe.Mismatch)

	// Embedded says that no other process uses this Redis, and that a test watches it: every store and audit is done before its read returns.
	Embedded bool
}

// Cache is one process's side of a namespace.
type Cache struct {
	config  Config
	client  redis.UniversalClient
	space   keys.Space
	process string

	sender  *sender.Sender
	senders []*sender.Sender // with those of the quorum
	issuer  lease.Issuer
	storer  storer
	janitor *lease.Janitor
	evictor *evictor.Evictor
	locks   *mutex.Table
	wakeups wakeups
	flights flights
	chores  chores
	methods registry

	bulkyKeys bulkyKeys

	// loads has an element for each load under way.
	loads chan struct{}
	// clock orders the starts of calls, the starts of loads and the ends of evictions in this process.
	clock atomic.Uint64
	// writing counts the writes that have not evicted yet.
	writing atomic.Int64
	skew    atomic.Int64

	local      atomic.Pointer[local.Tier]
	startLocal sync.Once

	workers *workers.Group
	closed  atomic.Bool
	close   func() error
}

// New starts a cache. It does no I/O on the caller's goroutine.
func New(client redis.UniversalClient, namespace string, config Config) (*Handle, error) {
	space, err := keys.NewSpace(namespace)
	if err != nil {
		return nil, err
	}
	config.Logger = config.Logger.With("namespace", namespace)
	c := &Cache{
		config: config, client: client, space: space, process: rand.Text()[:16],
		issuer: lease.Issuer{TTL: config.LockTTL}, storer: storer{space},
		loads: make(chan struct{}, config.MaxLoads), workers: workers.NewGroup(),
	}
	c.close = sync.OnceValue(c.shutDown)
	c.wakeups.cache, c.flights.byKey, c.chores.byKey = c, make(map[string]*flight), make(map[string]chore)

	clients := append([]redis.UniversalClient{client}, config.Quorum...)
	var servers []mutex.Server
	for _, client := range clients {
		s, err := sender.New(client, sender.Config{Timeout: config.Timeout, Logger: config.Logger, ProbePrefix: space.Probe()})
		if err != nil {
			c.closeSenders(context.Background())
			return nil, err
		}
		c.senders = append(c.senders, s)
		servers = append(servers, mutex.Server{Sender: s, Janitor: lease.NewJanitor(s, c.workers)})
	}
	c.sender, c.janitor = servers[0].Sender, servers[0].Janitor
	if len(config.Quorum) > 0 {
		servers = servers[1:]
	}
	c.locks = mutex.NewTable(mutex.Config{Servers: servers, Space: space, TTL: config.LockTTL, Process: c.process, Workers: c.workers})
	c.evictor = evictor.New(evictor.Config{
		Sender: c.sender, Space: space, Logger: config.Logger, Evicted: c.evicted, Swept: c.swept,
	})

	c.subscribeToWakeups(client, &c.wakeups)
	for _, client := range config.Quorum {
		c.subscribeToWakeups(client, &wakeups{cache: c})
	}
	return &Handle{c}, nil
}

// Space is the cache's namespace.
func (c *Cache) Space() keys.Space { return c.space }

// Close is runtime.Cache.Close.
func (c *Cache) Close() error { return c.close() }

func (c *Cache) shutDown() error {
	c.closed.Store(true)
	ctx, cancel := context.WithTimeout(context.Background(), max(2*time.Second, 4*c.config.Timeout))
	defer cancel()
	err := c.evictor.Close(ctx)
	c.workers.Stop(ctx)
	c.closeSenders(ctx)
	return err
}

func (c *Cache) closeSenders(ctx context.Context) {
	for _, s := range c.senders {
		s.Close(ctx)
	}
}

// localTier starts the in-process tier on first use, so that a process without local= pays nothing for it.
func (c *Cache) localTier() *local.Tier {
	c.startLocal.Do(func() {
		tier := local.New(c.config.LocalBytes, &c.clock)
		c.local.Store(tier)
		(&subscriber.Subscription{
			Client: c.client, Channels: []string{c.space.EvictChannel()}, PingInterval: local.PingInterval,
			Listener: tier, Logger: c.config.Logger, Purpose: "local copies",
		}).Start(c.workers)
	})
	return c.local.Load()
}

func (c *Cache) evicted(key string) {
	if tier := c.local.Load(); tier != nil {
		tier.Evict(key)
	}
	c.flights.detach(key)
}

func (c *Cache) swept() {
	if tier := c.local.Load(); tier != nil {
		tier.Flush()
	}
}

// now is the wall clock in which entries say when they stop being fresh.
func (c *Cache) now() time.Time { return time.Now().Add(time.Duration(c.skew.Load())) }

// Advance moves the cache's wall clock forward and drops the local copies, for runtimetest.
func (c *Cache) Advance(d time.Duration) {
	c.skew.Add(int64(d))
	c.swept()
}
