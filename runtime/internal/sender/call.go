package sender

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// Call is one command, to be run once, and then its reply.
type Call struct {
	key    string
	args   []any
	script *Script
	size   int
	once   bool

	// Data is what was given to [Part].
	Data    any
	merger  Merger
	refused bool

	shard *shard // until it is enqueued
	batch atomic.Pointer[batch]
	cmd   *redis.Cmd
	err   error
}

// Del deletes keys, which must share a cluster slot.
func Del(keys ...string) *Call {
	return &Call{key: keys[0], args: appendKeys(append(make([]any, 0, 1+len(keys)), "del"), keys)}
}

func appendKeys(args []any, keys []string) []any {
	for _, key := range keys {
		args = append(args, key)
	}
	return args
}

// Publish sends a message through the server that holds the key via.
func Publish(via, channel, message string) *Call {
	return &Call{key: via, args: []any{"publish", channel, message}, size: len(message)}
}

// Script is a Lua script.
type Script struct{ source, hash any } // boxed once, since they are arguments of every call

// NewScript prepares a script.
func NewScript(source string) *Script {
	return &Script{source: source, hash: redis.NewScript(source).Hash()}
}

// Call runs the script on keys, which must share a cluster slot.
func (s *Script) Call(keys []string, args ...any) *Call {
	call := &Call{key: keys[0], script: s, args: make([]any, 0, 3+len(keys)+len(args))}
	call.args = appendKeys(append(call.args, "evalsha", s.hash, len(keys)), keys)
	for _, arg := range args {
		if text, ok := arg.(string); ok {
			call.size += len(text)
		}
	}
	call.args = append(call.args, args...)
	return call
}

// Millis is a duration as an argument of PEXPIRE, for which zero would mean "now".
func Millis(d time.Duration) int64 { return max(d.Milliseconds(), 1) }

// AtMostOnce stops go-redis from sending the call again after a lost reply. It is for calls whose late duplicate would undo an eviction.
func (c *Call) AtMostOnce() *Call {
	c.once = true
	return c
}

type unrepeatable struct{ *redis.Cmd }

func (unrepeatable) NoRetry() bool { return true }

func (c *Call) command(ctx context.Context, withSource bool) redis.Cmder {
	args := c.args
	if withSource {
		args = slices.Concat([]any{"eval", c.script.source}, args[2:])
	}
	c.cmd = redis.NewCmd(ctx, args...)
	if c.script != nil {
		c.cmd.SetFirstKeyPos(3)
	}
	if c.once {
		return unrepeatable{c.cmd}
	}
	return c.cmd
}

// Wait waits for the reply to a call that was started, for the timeout or for ctx.
func (c *Call) Wait(ctx context.Context) {
	if b := c.batch.Load(); b != nil {
		c.err = b.wait(ctx)
	}
}

// Err is the failure to get a reply, or the error that Redis replied with. A nil reply is no error.
func (c *Call) Err() error {
	if c.err != nil {
		return c.err
	}
	if err := c.cmd.Err(); err != nil && !errors.Is(err, redis.Nil) {
		return err
	}
	return nil
}

// Answered reports whether Redis replied, even if with an error.
func (c *Call) Answered() bool { return c.err == nil }

// Uncertain reports whether the call was queued but not answered: it may have run, or may yet.
func (c *Call) Uncertain() bool { return c.batch.Load() != nil && c.err != nil }

// Settle waits until a call that its caller stopped waiting for has been answered or has timed out. Unlike Wait, it leaves
// the call as it is, since that caller may still be reading it.
func (c *Call) Settle() {
	if b := c.batch.Load(); b != nil {
		<-b.done
	}
}

// OK reports whether there is a reply other than nil, which is how Lua returns false.
func (c *Call) OK() bool { return c.err == nil && c.cmd.Err() == nil && !c.refused }

// Text returns a string reply, or else "".
func (c *Call) Text() string { return reply[string](c) }

// Int returns an integer reply, or else 0.
func (c *Call) Int() int64 { return reply[int64](c) }

// Texts returns a reply that is a list of strings, or else nil.
func (c *Call) Texts() []string {
	if !c.OK() {
		return nil
	}
	texts, _ := c.cmd.StringSlice()
	return texts
}

func reply[T string | int64](c *Call) (value T) {
	if c.OK() {
		value, _ = c.cmd.Val().(T)
	}
	return value
}
