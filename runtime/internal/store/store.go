// Package store is every command and script of the protocol, and its use of redislock.
//
// Other packages see it through the [Store] interface, which has none of go-redis's types. If those
// could be reached from generated code, the compiler would instantiate their generics again for
// each generated package, which takes about two seconds.
package store

import (
	"context"
	"embed"
	"log/slog"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/pipeline"
	"github.com/cachegen/cachegen/runtime/internal/workers"
)

// Store is a namespace in Redis. [Redis] documents the methods.
type Store interface {
	// Entries, their locks and their tags.
	Get(ctx context.Context, reads []Read, began time.Duration)
	Lock(claims []Claim, wanted Wanted) ([]Attempt, Versions)
	Renew(locks []Lock) (held bool)
	Watch(ctx context.Context, watches []Watch)
	ResultVersions(tags []string, before Versions, ttl time.Duration) Versions
	Fill(fills []Fill)

	// Evictions.
	Evict(eviction Eviction) Evicted
	Sweep(ctx context.Context, sweep Sweep) error

	// The fleet.
	Beat(beat Beat) Pulse
	Vouch(server string, sent time.Duration)
	Journal(add []Record, remove []string) error
	Throttle(name, record string, shortest, longest time.Duration) (due bool, err error)
	SetMode(ctx context.Context, mode ModeSetting) error
	Retire(build, remainder string, goneFor time.Duration) (retired bool)
	Leave(build string)
	Exclusively(key string, work func())
	Subscribe(purpose string, listener Listener, channels ...string) *Subscription
	Publish(channel, message string)

	Up(key string) bool
	ServersDown() int
	Close(ctx context.Context)
}

// Read is one key to get.
type Read = pipeline.Read

var (
	// ErrDown means that a key was not read, because its server is unavailable.
	ErrDown = pipeline.ErrDown
	// ErrDisconnected means that a key may be read again after the next heartbeat.
	ErrDisconnected = pipeline.ErrDisconnected
)

// Config is what a store needs besides its client.
type Config struct {
	Space keys.Space
	// Process is the random name of this cache among the fleet.
	Process          string
	Timeout, LockTTL time.Duration
	Logger           *slog.Logger
	// Changed is called when a server has failed, has come back or has joined the cluster.
	Changed func()
}

// Redis is the [Store]. It is safe for concurrent use.
type Redis struct {
	Config
	// Pipeline and Locker are for the packages that have scripts of their own.
	Pipeline *pipeline.Pipeline
	Locker   *Locker

	client  redis.UniversalClient
	workers *workers.Group

	subscriptionsRefused sync.Once
}

// New does no I/O on the caller's goroutine.
func New(client redis.UniversalClient, config Config) (*Redis, error) {
	p, err := pipeline.New(client, pipeline.Config{
		Timeout: config.Timeout, Logger: config.Logger, KeyPrefix: config.Space.ServerPrefix(), Changed: config.Changed,
	})
	if err != nil {
		return nil, err
	}
	r := &Redis{Config: config, Pipeline: p, client: client, workers: workers.NewGroup()}
	r.Locker = newLocker(r)
	return r, nil
}

// Up reports whether the breaker of key's server is closed.
func (r *Redis) Up(key string) bool { return !r.Pipeline.ServerOf(key).Down() }

// ServersDown counts the open breakers.
func (r *Redis) ServersDown() int { return r.Pipeline.ServersDown() }

// Close stops the store's goroutines. Commands are still sent afterwards.
func (r *Redis) Close(ctx context.Context) {
	r.workers.Stop(ctx)
	r.Pipeline.Close(ctx)
}

//go:embed lua
var scripts embed.FS

// FleetScript is for another package's script on the fleet's keys. It follows lua/fleet.lua.
func FleetScript(source string) *pipeline.Script {
	prelude, _ := scripts.ReadFile("lua/fleet.lua")
	return pipeline.NewScript(string(prelude) + source)
}

// script joins files of the lua directory into one script.
func script(names ...string) *pipeline.Script { return pipeline.LoadScript(scripts, names...) }
