// Package sender is a cache's only way to send commands to Redis. It sends at once when idle and otherwise folds concurrent callers'
// commands into one pipeline. Timeouts, the circuit breaker and NOSCRIPT are handled here, once.
package sender

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/workers"
)

// ChunkSize is the most keys or commands of one caller that travel in one round trip.
const ChunkSize = 1000

var (
	// ErrDown means that the command was not sent, because the breaker is open.
	ErrDown = errors.New("redis is unavailable")
	// ErrTimeout means that no reply came in time. The command may still run.
	ErrTimeout = errors.New("redis did not answer in time")
)

// Config is what a Sender needs besides its client.
type Config struct {
	Timeout time.Duration
	Logger  *slog.Logger
	// ProbePrefix starts the names of keys that may be deleted at any time.
	ProbePrefix string
}

// Sender is safe for concurrent use.
type Sender struct {
	Config
	client redis.UniversalClient
	// single is the client, if it is known to talk to one server.
	single *redis.Client
	// alwaysProbe puts a write in every pipeline, which makes a cluster client that prefers replicas send all of it to the primary.
	alwaysProbe bool
	topology    atomic.Pointer[topology]
	workers     *workers.Group
}

// New starts a sender. It refuses clients on which an eviction could be undone.
func New(client redis.UniversalClient, config Config) (*Sender, error) {
	s := &Sender{Config: config, client: client, alwaysProbe: true, workers: workers.NewGroup()}
	switch client := client.(type) {
	case *redis.Client:
		s.single, s.alwaysProbe = client, false
	case *redis.ClusterClient:
		s.alwaysProbe = client.Options().ReadOnly
	case *redis.Ring, *redis.MultiDBClient:
		return nil, errors.New("a Ring or MultiDB client moves keys between independent servers, which brings evicted entries back; " +
			"use one server, Sentinel or Redis Cluster")
	}
	s.topology.Store(&topology{shards: []*shard{s.newShard("", config.ProbePrefix)}})
	if s.single == nil {
		s.workers.Go(s.followCluster)
	}
	return s, nil
}

// Close stops the sender's goroutines. Commands are still sent afterwards, each on a goroutine that ends with it.
func (s *Sender) Close(ctx context.Context) { s.workers.Stop(ctx) }

// Ordered reports whether the commands of one Run reach Redis in order whatever their keys.
func (s *Sender) Ordered() bool { return s.single != nil }

// Up reports whether the breaker of key's server is closed.
func (s *Sender) Up(key string) bool { return !s.topology.Load().shardOf(key).isDown() }

// ServersDown counts the open breakers.
func (s *Sender) ServersDown() int {
	down := 0
	for _, sh := range s.topology.Load().shards {
		if sh.isDown() {
			down++
		}
	}
	return down
}

// Read is one key to get. Value is empty if the key is missing or holds no string.
type Read struct {
	Key, Value string
	Err        error

	shard *shard // until it is enqueued
	batch *batch // until it is answered
	index int
}

// Get fills in the reads, skipping those that already have an Err. Bulky ones, whose values may be large, get a pipeline of their own.
func (s *Sender) Get(ctx context.Context, reads []Read, bulky bool) {
	if s.single != nil && !bulky && len(reads) <= ChunkSize && s.topology.Load().shards[0].getDirectly(ctx, reads) {
		return
	}
	for chunk := range slices.Chunk(reads, ChunkSize) {
		topology, cancelled := s.topology.Load(), ctx.Err()
		for i := range chunk {
			read := &chunk[i]
			if read.Err = cmp.Or(read.Err, cancelled); read.Err == nil {
				read.shard = topology.shardOf(read.Key)
			}
		}
		for i := range chunk {
			if sh := chunk[i].shard; sh != nil {
				sh.enqueueReads(chunk[i:], bulky)
			}
		}
		for i := range chunk {
			if read := &chunk[i]; read.batch != nil {
				if read.Err = read.batch.wait(ctx); read.Err == nil {
					read.Value, read.Err = read.batch.value(read.index)
				}
				read.batch = nil
			}
		}
	}
}

// Run sends the calls and waits for their replies, for the timeout or for ctx. Calls with one key keep their order,
// except that parts come last.
func (s *Sender) Run(ctx context.Context, calls ...*Call) { s.run(ctx, calls, false) }

// Insist is Run for evictions: it tries even when the breaker is open, and only the timeout ends the wait.
func (s *Sender) Insist(calls ...*Call) { s.run(context.Background(), calls, true) }

// Start queues a call, whose reply may be read after [Call.Wait].
func (s *Sender) Start(call *Call) { s.queue([]*Call{call}, call.size, false) }

func (s *Sender) run(ctx context.Context, calls []*Call, insist bool) {
	for first := true; len(calls) > 0; first = false {
		count, size := nextChunk(calls)
		chunk := calls[:count]
		calls = calls[count:]

		if err := ctx.Err(); err != nil {
			for _, call := range chunk {
				call.err = err
			}
			continue
		}
		s.queue(chunk, size, insist && first) // insisting on every chunk would cost a timeout for each
		for _, call := range chunk {
			call.Wait(ctx)
		}
	}
}

func (s *Sender) queue(chunk []*Call, size int, insist bool) {
	topology := s.topology.Load()
	for _, call := range chunk {
		call.shard = topology.shardOf(call.key)
	}
	for i, call := range chunk {
		if call.shard != nil {
			call.shard.enqueueCalls(chunk[i:], size >= BulkySize, insist)
		}
	}
}

const (
	// BulkySize is the number of bytes from which a command or reply would hold up the others in its pipeline.
	BulkySize = 64 << 10
	// maxChunkBytes keeps a chunk of large entries well within the timeout.
	maxChunkBytes = 4 << 20
)

func nextChunk(calls []*Call) (count, size int) {
	for count < min(len(calls), ChunkSize) && size < maxChunkBytes {
		size += calls[count].size
		count++
	}
	return count, size
}
