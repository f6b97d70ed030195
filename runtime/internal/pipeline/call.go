package pipeline

import (
	"context"
	"embed"
	"errors"
	"regexp"
	"time"

	"github.com/redis/go-redis/v9"
)

// Call is one command, and then its reply.
type Call struct {
	key    string // decides the server
	args   []any
	script *Script
	size   int
	once   bool

	server *Server // until the call is queued
	batch  *batch
	cmd    redis.Cmd
	err    error
}

// Command is a command for the server that holds key.
func Command(key string, args ...any) *Call {
	call := &Call{key: key, args: args}
	for _, arg := range args {
		switch arg := arg.(type) {
		case string:
			call.size += len(arg)
		case []byte:
			call.size += len(arg)
		}
	}
	return call
}

// Del deletes keys, which must share a cluster slot.
func Del(keys ...string) *Call { return Command(keys[0], AppendAll([]any{"del"}, keys)...) }

// AppendAll appends texts to a command's arguments.
func AppendAll(args []any, texts []string) []any {
	for _, text := range texts {
		args = append(args, text)
	}
	return args
}

// Eval runs a script that is given by its source (verb "eval") or by its hash ("evalsha").
func Eval(verb, script any, keys []string, args ...any) *Call {
	all := append(make([]any, 0, 3+len(keys)+len(args)), verb, script, len(keys))
	return Command(keys[0], append(AppendAll(all, keys), args...)...)
}

// Script is a Lua script.
type Script struct{ source, hash any } // boxed once, since they are arguments of every call

var commentLines = regexp.MustCompile(`(?m)^\s*--.*\n`)

// NewScript prepares a script.
func NewScript(source string) *Script {
	source = commentLines.ReplaceAllString(source, "")
	return &Script{source: source, hash: redis.NewScript(source).Hash()}
}

// LoadScript joins the named files of a package's embedded lua directory into one script.
func LoadScript(files embed.FS, names ...string) *Script {
	var source []byte
	for _, name := range names {
		text, err := files.ReadFile("lua/" + name + ".lua")
		if err != nil {
			panic(err)
		}
		source = append(source, text...)
	}
	return NewScript(string(source))
}

// Call runs the script on keys, which must share a cluster slot. If Redis does not know the script
// yet, it runs after the rest of its round trip.
func (s *Script) Call(keys []string, args ...any) *Call {
	call := Eval("evalsha", s.hash, keys, args...)
	call.script = s
	return call
}

// CallInOrder is Call for a script that must run before the calls behind it. It sends the source.
func (s *Script) CallInOrder(keys []string, args ...any) *Call {
	return Eval("eval", s.source, keys, args...)
}

// Millis is a duration as an argument of PEXPIRE, for which zero would mean "now".
func Millis(d time.Duration) int64 { return max(d.Milliseconds(), 1) }

// AtMostOnce stops the call from being sent again after a lost reply. It is for calls whose late
// duplicate would undo an eviction.
func (c *Call) AtMostOnce() *Call {
	c.once = true
	return c
}

type unrepeatable struct{ *redis.Cmd }

func (unrepeatable) NoRetry() bool { return true }

func (c *Call) command(ctx context.Context) redis.Cmder {
	c.cmd = *redis.NewCmd(ctx, c.args...)
	if c.args[0] == "eval" || c.args[0] == "evalsha" {
		c.cmd.SetFirstKeyPos(3)
	}
	if c.once {
		return unrepeatable{&c.cmd}
	}
	return &c.cmd
}

// Reply returns the reply as go-redis gives it, or the failure to get one.
func (c *Call) Reply() *redis.Cmd {
	if c.err != nil {
		return redis.NewCmdResult(nil, c.err)
	}
	return &c.cmd
}

// Err is the failure to get a reply, or the error that Redis replied with. A nil reply is no error.
func (c *Call) Err() error {
	if err := c.Reply().Err(); !errors.Is(err, redis.Nil) {
		return err
	}
	return nil
}

// OK reports whether there is a reply other than nil, which is how Lua returns false.
func (c *Call) OK() bool { return c.err == nil && c.cmd.Err() == nil }

// Text returns a reply that is a string, or else "".
func (c *Call) Text() string {
	text, _ := c.Reply().Val().(string)
	return text
}

// Int returns a reply that is an integer, or else 0.
func (c *Call) Int() int64 {
	n, _ := c.Reply().Val().(int64)
	return n
}

// Texts returns a reply that is a list of strings, or else nil.
func (c *Call) Texts() []string {
	texts, _ := c.Reply().StringSlice()
	return texts
}

// Lists returns a reply that is a list of lists of strings, or else nil.
func (c *Call) Lists() [][]string {
	replies, _ := c.Reply().Slice()
	var lists [][]string
	for _, reply := range replies {
		texts, _ := redis.NewCmdResult(reply, nil).StringSlice()
		lists = append(lists, texts)
	}
	return lists
}
