package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// batch is the commands of one round trip. Its replies may be read once done is closed with no err.
type batch struct {
	created  time.Duration
	deadline int64 // in the ticks of its server's watchdog
	callers  int
	sender   *sender
	mget     []any // MGET and its keys, or empty
	calls    []*Call
	size     int // of the calls, in bytes

	values *redis.StringSliceCmd // the MGET
	gets   []*redis.StringCmd    // in its place where keys cannot share a command
	done   chan struct{}
	err    error
	// suspect is set if a connection broke meanwhile, so that another server may have answered the reads.
	suspect bool
}

func (b *batch) full() bool { return len(b.mget)+len(b.calls) >= ChunkSize || b.size >= maxChunkBytes }

func (b *batch) wait(ctx context.Context) error {
	cancelled := ctx.Done()
	if cancelled == nil {
		<-b.done
		return b.err
	}
	select {
	case <-b.done:
		return b.err
	case <-cancelled:
		return ctx.Err()
	}
}

// value waits for the reply to the batch's ith read.
func (b *batch) value(ctx context.Context, i int) (string, error) {
	if err := b.wait(ctx); err != nil {
		return "", err
	}
	if b.suspect {
		return "", ErrDown
	}
	if b.gets == nil {
		if values := b.values.Val(); i < len(values) {
			return values[i], nil
		}
		return "", cmp.Or(b.values.Err(), ErrDown)
	}
	value, err := b.gets[i].Result()
	if errors.Is(err, redis.Nil) || IsReply(err, "WRONGTYPE") {
		return "", nil
	}
	return value, err
}

// send runs a batch. An error means that the server cannot be used; a command's own error stays
// with the command.
func (s *Server) send(ctx context.Context, client redis.UniversalClient, b *batch) error {
	calls := b.calls
	err := s.roundTrip(ctx, client, b, calls)

	// Servers close idle connections, and over TLS go-redis only finds out by using one. Each
	// attempt takes another connection from the pool.
	for attempts := 0; isDisconnection(err) && attempts <= maxSenders; attempts++ {
		calls = repeatable(calls)
		s.Distrust()
		err = s.roundTrip(ctx, client, b, append(calls, s.probe()))
	}
	if err != nil {
		return err
	}

	// A script that Redis did not know has had no effect, so it is safe to send any of them again.
	var unknown []redis.Cmder
	for _, call := range calls {
		if call.script != nil && IsReply(call.cmd.Err(), "NOSCRIPT") {
			call.args = slices.Concat([]any{"eval", call.script.source}, call.args[2:])
			unknown = append(unknown, call.command(ctx))
		}
	}
	return s.exec(ctx, client, unknown)
}

// repeatable follows a lost reply. It fails the calls that must not be sent again, and returns the others.
func repeatable(calls []*Call) (others []*Call) {
	for _, call := range calls {
		if call.once {
			call.cmd.SetErr(ErrDisconnected)
		} else {
			others = append(others, call)
		}
	}
	return others
}

// roundTrip sends the calls and then the batch's reads.
func (s *Server) roundTrip(ctx context.Context, client redis.UniversalClient, b *batch, calls []*Call) error {
	cmds := make([]redis.Cmder, 0, len(calls)+2)
	if s.pipeline.prefersReplicas {
		cmds = append(cmds, s.probe().command(ctx)) // a write sends the whole round trip to the primary
	}
	for _, call := range calls {
		cmds = append(cmds, call.command(ctx))
	}
	if b.mget == nil {
		return s.exec(ctx, client, cmds)
	}

	keys := b.mget[1:]
	if s.pipeline.slotted.Load() {
		b.gets = make([]*redis.StringCmd, len(keys))
		for i, key := range keys {
			b.gets[i] = redis.NewStringCmd(ctx, "get", key)
			b.gets[i].SetFirstKeyPos(1)
			cmds = append(cmds, b.gets[i])
		}
		return s.exec(ctx, client, cmds)
	}

	b.values = redis.NewStringSliceCmd(ctx, b.mget...)
	err := s.exec(ctx, client, append(cmds, b.values))
	if err == nil && IsReply(b.values.Err(), "CROSSSLOT") {
		return s.roundTrip(ctx, client, b, nil) // exec has set slotted
	}
	return err
}

// exec returns the first error that says that the server, and not just one command, has failed.
func (s *Server) exec(ctx context.Context, client redis.UniversalClient, cmds []redis.Cmder) error {
	if len(cmds) == 0 {
		return nil
	}
	p := s.pipeline
	// Even one command goes in a pipeline, so that all use the pool that the breaker's probe tests.
	pipe := client.Pipeline()
	_ = pipe.BatchProcess(ctx, cmds...) // only queues
	_, failure := pipe.Exec(ctx)
	if failure == nil {
		return nil
	}

	for _, cmd := range cmds {
		err := cmd.Err()
		switch {
		case err == nil:
			continue
		case errors.Is(err, redis.Nil):
		case IsReply(err, "CROSSSLOT"):
			p.slotted.Store(true) // a plain client of a cluster that has one shard
		case isOutage(err):
			return err
		default:
			p.logRefusal(err)
		}
		failure = nil
	}
	return failure // if still set, it came from a hook, which need not mark the commands
}
