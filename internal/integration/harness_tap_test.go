package integration

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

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
