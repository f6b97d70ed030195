// Package pipeline is the only way that commands reach Redis. A lone caller sends its own at once, and
// those of concurrent callers share a round trip. Timeouts, the circuit breaker and
// NOSCRIPT are handled here, once. It knows nothing of locks or entries.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/workers"
)

const (
	// ChunkSize is the most keys or commands of one caller that travel in one round trip.
	ChunkSize = 1000
	// maxChunkBytes keeps a chunk of large entries well within the timeout.
	maxChunkBytes = 4 << 20
)

var (
	// ErrDown means that the command was not sent, because its server is unavailable.
	ErrDown = errors.New("redis is unavailable")
	// ErrTimeout means that no reply came in time. The command may still run.
	ErrTimeout = errors.New("redis did not answer in time")
	// ErrDisconnected means that the connection closed, or a direct attempt gave it up, under a command
	// that the pipeline must not send again.
	ErrDisconnected = errors.New("the connection to redis was closed")
)

// Config is what a Pipeline needs besides its client.
type Config struct {
	Timeout time.Duration
	Logger  *slog.Logger
	// KeyPrefix starts the key by which each server is addressed: see [Server.Key].
	KeyPrefix string
	// Changed is called when a server has failed, has come back, has joined the cluster or may have been
	// replaced. It must not block.
	Changed func()
}

// Pipeline is safe for concurrent use.
type Pipeline struct {
	config Config
	client redis.UniversalClient
	// single is the client, if it is known to talk to one server.
	single *redis.Client
	// prefersReplicas is set if the client may send a pipeline without a write to a replica.
	prefersReplicas bool
	// slotted is set if one command can only have keys of one cluster slot.
	slotted atomic.Bool

	topology atomic.Pointer[topology]
	// discovered is closed once the topology is known.
	discovered chan struct{}
	started    time.Time
	refusals   sync.Map // the kinds of refusal that have been logged
	workers    *workers.Group
}

// New starts a pipeline. It refuses clients on which an eviction could be undone.
func New(client redis.UniversalClient, config Config) (*Pipeline, error) {
	p := &Pipeline{
		config: config, client: client, discovered: make(chan struct{}),
		started: time.Now(), workers: workers.NewGroup(),
	}
	switch client := client.(type) {
	case *redis.Client:
		p.single = client
	case *redis.ClusterClient:
		p.prefersReplicas = client.Options().ReadOnly
	case *redis.Ring, *redis.MultiDBClient:
		return nil, errors.New("a Ring or MultiDB client moves keys between independent servers, " +
			"which brings evicted entries back; use one server, Sentinel or Redis Cluster")
	default:
		p.prefersReplicas = true
	}
	p.topology.Store(&topology{servers: []*Server{p.newServer("", config.KeyPrefix+"0")}})
	if p.single != nil {
		close(p.discovered)
	} else {
		p.slotted.Store(true)
		p.workers.Go(p.followCluster)
	}
	return p, nil
}

// Close stops the pipeline's goroutines. Commands are still sent afterwards, and leave no goroutine
// behind.
func (p *Pipeline) Close(ctx context.Context) { p.workers.Stop(ctx) }

// Ordered reports whether the commands of one Run reach Redis in order, whatever their keys.
func (p *Pipeline) Ordered() bool { return p.single != nil }

// KeysPerCommand is how many unrelated keys one command may have.
func (p *Pipeline) KeysPerCommand() int {
	if p.slotted.Load() {
		return 1
	}
	return ChunkSize
}

// ServerOf returns the server that holds key.
func (p *Pipeline) ServerOf(key string) *Server { return p.topology.Load().serverOf(key) }

// Read is one key to get. Value is empty if the key is missing or holds no string.
type Read struct {
	Key, Value string
	Err        error
}

// ticket says where a read's reply will be.
type ticket struct {
	server *Server // until the read is queued
	batch  *batch
	index  int
}

// Get fills in the reads for a call that began at the given time. It skips those that already have
// an Err, and fails those whose server is not [Server.Trusted]. Those that fail with [ErrDisconnected]
// are worth another try, once the server has been vouched for again.
func (p *Pipeline) Get(ctx context.Context, reads []Read, began time.Duration) {
	var few [8]ticket
	for chunk := range slices.Chunk(reads, ChunkSize) {
		tickets := slices.Grow(few[:0], len(chunk))[:len(chunk)]
		clear(tickets)
		topology, cancelled := p.topology.Load(), ctx.Err()
		for i := range chunk {
			read := &chunk[i]
			read.Err = cmp.Or(read.Err, cancelled)
			if read.Err == nil {
				tickets[i].server = topology.serverOf(read.Key)
			}
		}
		for i := range chunk {
			if server := tickets[i].server; server != nil {
				server.queueReads(chunk[i:], tickets[i:], began, p.hasTimeForDirect(ctx))
			}
		}
		for i, t := range tickets {
			if t.batch != nil {
				chunk[i].Value, chunk[i].Err = t.batch.value(ctx, t.index)
			}
		}
	}
}

// Run sends the calls, and waits for their replies, for the timeout or for ctx. Calls for one
// server keep their order.
func (p *Pipeline) Run(ctx context.Context, calls ...*Call) { p.run(ctx, calls, queued) }

// Try is Run for calls that may be sent directly, and so can lose a reply from a healthy server too.
// They are then sent again, or fail with [ErrDisconnected] if they must not be.
func (p *Pipeline) Try(ctx context.Context, calls ...*Call) { p.run(ctx, calls, tentative) }

// Insist is Try for evictions: it tries even when the breaker is open.
func (p *Pipeline) Insist(calls ...*Call) { p.run(context.Background(), calls, insistent) }

// Send queues a call whose reply nobody needs.
func (p *Pipeline) Send(call *Call) { p.queue([]*Call{call}, queued) }

// manner tells Run, Try and Insist apart.
type manner int

const (
	queued manner = iota
	tentative
	insistent
)

func (p *Pipeline) run(ctx context.Context, calls []*Call, how manner) {
	for len(calls) > 0 {
		chunk := firstChunk(calls)
		calls = calls[len(chunk):]
		if err := ctx.Err(); err != nil {
			for _, call := range chunk {
				call.err = err
			}
			continue
		}
		p.queue(chunk, how)
		for _, call := range chunk {
			if call.batch != nil {
				call.err = call.batch.wait(ctx)
			}
		}
		how = queued // or a dead server would cost a timeout for each chunk
	}
}

func (p *Pipeline) queue(calls []*Call, how manner) {
	topology := p.topology.Load()
	for _, call := range calls {
		call.server = topology.serverOf(call.key)
	}
	for i, call := range calls {
		if call.server != nil {
			call.server.queueCalls(calls[i:], how)
		}
	}
}

func firstChunk(calls []*Call) []*Call {
	count, size := 0, 0
	for count < min(len(calls), ChunkSize) && size < maxChunkBytes {
		size += calls[count].size
		count++
	}
	return calls[:count]
}
