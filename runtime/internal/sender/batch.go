package sender

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// batch is the commands of one pipeline. Its replies may be read once done is closed with a nil err.
type batch struct {
	id      [2]uint64
	created time.Duration
	callers int
	lane    *lane
	get     []any // MGET and its keys, or empty
	calls   []*Call

	values []string           // the reply to MGET, on one server
	gets   []*redis.StringCmd // a GET for each key, on a cluster
	done   chan struct{}
	err    error
}

func newBatch() *batch {
	return &batch{
		id: [2]uint64{rand.Uint64(), rand.Uint64()}, created: now(), done: make(chan struct{}),
	}
}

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

func (b *batch) value(i int) (string, error) {
	if b.gets == nil {
		return b.values[i], nil
	}
	value, err := b.gets[i].Result()
	if err != nil && (errors.Is(err, redis.Nil) || IsWrongType(err)) {
		return "", nil
	}
	return value, err
}

// send runs the batch. An error means that the server cannot be used; a command's own error stays with the command.
func (sh *shard) send(ctx context.Context, b *batch) error {
	keys := b.get[min(1, len(b.get)):]
	calls, merges := merge(b.calls, sh.sender.single != nil)
	cmds := make([]redis.Cmder, 0, len(calls)+2)
	var probe redis.Cmder
	if sh.needsProbe(b.created) {
		probe = redis.NewIntCmd(ctx, "del", *sh.probeKey.Load())
		cmds = append(cmds, probe)
	}
	cmds = appendCommands(ctx, cmds, calls)
	var mget *redis.StringSliceCmd
	if len(keys) > 0 && sh.sender.single != nil {
		mget = redis.NewStringSliceCmd(ctx, b.get...)
		cmds = append(cmds, mget)
	} else if len(keys) > 0 {
		b.gets = make([]*redis.StringCmd, len(keys))
		for i, key := range keys {
			b.gets[i] = redis.NewStringCmd(ctx, "get", key)
			b.gets[i].SetFirstKeyPos(1)
			cmds = append(cmds, b.gets[i])
		}
	}

	if err := sh.exec(ctx, cmds); err != nil {
		return err
	}
	if probe != nil {
		if probe.Err() != nil {
			return probe.Err()
		}
		sh.probed.Store(int64(b.created))
	}
	if mget != nil {
		if b.values = mget.Val(); len(b.values) != len(keys) || mget.Err() != nil {
			return errors.Join(errors.New("MGET failed"), mget.Err())
		}
	}
	return sh.answer(ctx, calls, merges)
}

// answer finishes calls that were sent: it repeats those whose script Redis did not know, and parts that need a verdict of their own.
// That is safe even for calls that must not run twice, since neither has had an effect.
func (sh *shard) answer(ctx context.Context, sent []*Call, merges []merged) error {
	var cmds []redis.Cmder
	for _, call := range sent {
		if err := call.cmd.Err(); err != nil && redis.HasErrorPrefix(err, "NOSCRIPT") {
			cmds = append(cmds, call.command(ctx, true))
		}
	}
	if err := sh.exec(ctx, cmds); err != nil {
		return err
	}
	sent, merges = merge(split(merges), false)
	if len(sent) == 0 {
		return nil
	}
	if err := sh.exec(ctx, appendCommands(ctx, nil, sent)); err != nil {
		return err
	}
	return sh.answer(ctx, sent, merges)
}

func appendCommands(ctx context.Context, cmds []redis.Cmder, calls []*Call) []redis.Cmder {
	for _, call := range calls {
		cmds = append(cmds, call.command(ctx, false))
	}
	return cmds
}

// exec returns the first error that is not a reply from Redis.
func (sh *shard) exec(ctx context.Context, cmds []redis.Cmder) error {
	if len(cmds) == 0 {
		return nil
	}
	client := sh.sender.client
	if single := sh.sender.single; single != nil && sh.isDown() {
		// Otherwise attempts on a silent server would each hold a pooled connection for the client's own, longer timeouts.
		client = single.WithTimeout(sh.sender.Timeout)
	}
	var err error
	if len(cmds) == 1 && sh.sender.single != nil {
		err = client.Process(ctx, cmds[0])
	} else {
		pipe := client.Pipeline()
		_ = pipe.BatchProcess(ctx, cmds...) // only queues
		_, err = pipe.Exec(ctx)
	}
	if err == nil {
		return nil
	}

	reported := false
	for _, cmd := range cmds {
		switch err := cmd.Err(); {
		case err == nil:
			continue
		case !isReply(err):
			return err
		case !errors.Is(err, redis.Nil):
			sh.probed.Store(0) // the next probe tells a bad command from a bad server
		}
		reported = true
	}
	if !reported {
		return err // from a hook, which need not mark the commands
	}
	return nil
}

func isReply(err error) bool {
	_, ok := errors.AsType[redis.Error](err)
	return ok
}

// IsWrongType reports whether a command or script met a key of another type.
func IsWrongType(err error) bool {
	return err != nil && isReply(err) && strings.Contains(err.Error(), "WRONGTYPE")
}
