package integration

import (
	"context"
	"regexp"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

// isDirect reports, in a hook, whether the caller is sending the commands itself.
func isDirect() bool { return strings.Contains(string(debug.Stack()), "sendDirectly") }

// noteDirect returns a flag that is set by the first direct attempt from now on.
func (t *tap) noteDirect() *atomic.Bool {
	var direct atomic.Bool
	t.before.Store(new(func(string) {
		if isDirect() {
			direct.Store(true)
		}
	}))
	return &direct
}

// Each step of a read and a write gets its reply too late for the direct attempt, once.
func TestSlowReplyToALoneCallerChangesNothing(t *testing.T) {
	for step, pattern := range map[string]string{
		"read":     `^mget `,
		"lock":     `^evalsha \w+ 1 \S+ ` + lockMarker,
		"store":    `^evalsha .*~waiters `,
		"journal":  `^evalsha .*~journal `,
		"eviction": `\ndel `,
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			proxy := redistest.NewProxy(t, redistest.Start(t).Addr)
			client := redistest.Connect(t, proxy.Addr)
			tap := newTap(client)
			n := newNode(t, client, newDatabase(1), runtime.WithTimeout(2*time.Second)) // an attempt gets 100 ms
			var mu sync.Mutex
			var delayed string
			repeats := 0
			tap.before.Store(new(func(commands string) {
				mu.Lock()
				defer mu.Unlock()
				switch {
				case delayed == "" && regexp.MustCompile(pattern).MatchString(commands) && isDirect():
					delayed = commands
					proxy.SetReplyDelay(150 * time.Millisecond)
				case commands == delayed:
					repeats++
				}
			}))

			rounds := uint64(0)
			redistest.Eventually(t, time.Minute, "a direct attempt", func() bool {
				rounds++
				version := save(t, n, 1)
				get.want(t, n, 1, version)
				get.want(t, n, 1, version)
				mu.Lock()
				defer mu.Unlock()
				return delayed != ""
			})

			stats := n.stats("Get")
			if stats.Loads != rounds || stats.Hits != rounds || stats.Fallbacks > 0 || n.log.String() != "" {
				t.Errorf("after %d rounds of a write, a miss and a hit: %+v\n%s", rounds, stats, n.log)
			}
			mu.Lock()
			defer mu.Unlock()
			if resent := repeats > 0; resent == (step == "lock") {
				t.Errorf("the commands were sent %d more times:\n%s", repeats, delayed)
			}
		})
	}
}

func TestDirectAttemptOnASilentRedisIsBounded(t *testing.T) {
	proxy := redistest.NewProxy(t, redistest.Start(t).Addr)
	client := redis.NewClient(&redis.Options{Addr: proxy.Addr, ReadTimeout: -1})
	defer func() { _ = client.Close() }()
	tap := newTap(client)
	n := newNode(t, client, newDatabase(1), defaultTimeout)
	var silenced atomic.Bool
	tap.before.Store(new(func(string) {
		if isDirect() {
			proxy.SetSilent(true)
			silenced.Store(true)
		}
	}))
	redistest.Eventually(t, time.Minute, "a direct attempt", func() bool {
		check(t, await(t, asyncErr(func() error {
			_, err := n.Get(ctx, 1)
			return err
		})))
		return silenced.Load()
	})
	if n.stats("Get").Fallbacks == 0 {
		t.Errorf("the read did not fall back on the origin: %+v", n.stats("Get"))
	}
}

func TestClientThatMayBlockNeverSendsOnTheCallersGoroutine(t *testing.T) {
	credentials := func() (user, password string) { return "", "" }
	client := redis.NewClient(&redis.Options{Addr: redistest.Start(t).Addr, CredentialsProvider: credentials})
	t.Cleanup(func() { _ = client.Close() })
	direct := newTap(client).noteDirect()
	n := newNode(t, client, newDatabase(1))
	for range 200 {
		get.want(t, n, 1, 1)
	}
	if direct.Load() {
		t.Error("a caller could have been held by the credentials provider")
	}
}

func TestCallerWithLittleTimeNeverSendsOnItsOwnGoroutine(t *testing.T) {
	client := redistest.Connect(t, redistest.Start(t).Addr)
	tap := newTap(client)
	n := newNode(t, client, newDatabase(1), runtime.WithTimeout(time.Hour)) // an attempt gets 3 minutes
	get.want(t, n, 1, 1)
	direct := tap.noteDirect()
	hurried, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for range 200 {
		must(n.Get(hurried, 1))
	}
	if direct.Load() {
		t.Error("a caller could have been held past its deadline")
	}
}
