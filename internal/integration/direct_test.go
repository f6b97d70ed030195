package integration

import (
	"bytes"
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

const (
	readPattern = `^mget `
	lockPattern = `^evalsha \w+ 1 \S+ ` + lockMarker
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

// lone is a node that reaches Redis through a proxy, and gives a direct attempt 100 ms.
type lone struct {
	fleet
	node
	proxy *redistest.Proxy
	tap   *tap
}

func newLone(t *testing.T) lone {
	l := lone{fleet: fleetAt(t, redistest.Start(t).Addr, 0, newDatabase(1))}
	l.proxy = redistest.NewProxy(t, l.redis.Options().Addr)
	client := redistest.Connect(t, l.proxy.Addr)
	l.tap = newTap(client)
	l.node = newNode(t, client, l.db, runtime.WithTimeout(2*time.Second), runtime.WithLockTTL(time.Hour))
	return l
}

// Each step of a read and a write gets its reply too late for the direct attempt, once.
func TestSlowReplyToALoneCallerChangesNothing(t *testing.T) {
	for step, pattern := range map[string]string{
		"read":     readPattern,
		"lock":     lockPattern,
		"store":    `^evalsha .*~waiters `,
		"journal":  `^evalsha .*~journal `,
		"eviction": `\ndel `,
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			l := newLone(t)
			n := l.node
			var mu sync.Mutex
			var delayed string
			repeats := 0
			l.tap.before.Store(new(func(commands string) {
				mu.Lock()
				defer mu.Unlock()
				switch {
				case delayed == "" && regexp.MustCompile(pattern).MatchString(commands) && isDirect():
					delayed = commands
					l.proxy.SetReplyDelay(150 * time.Millisecond)
				case delayed != "" && strings.Contains(commands, delayed): // a heartbeat may share the round trip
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

// holdUp repeats round until a direct attempt matches the pattern. That request stops in the proxy until
// the returned pause is opened. When the attempt has given up, meanwhile runs before the caller goes on.
func (l lone) holdUp(t *testing.T, pattern string, meanwhile, round func()) *pause {
	held := newPause(t)
	var next, seen atomic.Bool
	once := sync.OnceFunc(meanwhile)
	l.tap.after.Store(new(func() {
		if seen.Load() && isDirect() {
			once()
		}
	}))
	l.tap.before.Store(new(func(commands string) {
		if regexp.MustCompile(pattern).MatchString(commands) && isDirect() && !seen.Swap(true) {
			next.Store(true)
		}
	}))
	l.proxy.SetHook(func(request []byte) redistest.Fate {
		if bytes.Contains(request, []byte("Rows.Get~")) && next.Swap(false) {
			_ = held.hook(ctx, nil)
		}
		return redistest.Deliver
	})
	redistest.Eventually(t, time.Minute, "a direct attempt", func() bool {
		round()
		return seen.Load()
	})
	return held
}

func TestReadThatMeetsSilenceDoesNotTrustTheNextConnection(t *testing.T) {
	for range 3 { // since a regular heartbeat may happen to come first, and hide a fault
		l := newLone(t)
		get.want(t, l.node, 1, 1)
		key := l.entryKey(t, "Get", "1")
		old := must(l.redis.Get(ctx, key).Result())
		version := save(t, l.node, 1)
		failOver := func() { // to a replica that has missed the eviction
			l.redis.Set(ctx, key, old, 0)
			l.redis.HSet(ctx, "t:{t:~server:0}~identity", "id", "the old primary")
		}
		l.holdUp(t, readPattern, failOver, func() { get.want(t, l.node, 1, version) })
	}
}

func TestLockThatArrivesLateIsRemoved(t *testing.T) {
	l := newLone(t)
	late := l.holdUp(t, lockPattern, func() {}, func() { get.want(t, l.node, 1, save(t, l.node, 1)) })
	save(t, l.node, 1) // which leaves the key free for it
	obtains := func() string { return l.redis.InfoMap(ctx, "commandstats").Item("Commandstats", "cmdstat_msetnx") }
	before := obtains()
	late.open()
	eventually(t, "the late lock", func() bool { return obtains() != before })
	eventually(t, "its removal", func() bool { return len(l.locks()) == 0 })
}

func TestDirectAttemptOnASilentRedisIsBounded(t *testing.T) {
	proxy := redistest.NewProxy(t, redistest.Start(t).Addr)
	client := redis.NewClient(&redis.Options{Addr: proxy.Addr, ReadTimeout: -1})
	defer func() { _ = client.Close() }()
	tap := newTap(client)
	n := newNode(t, client, newDatabase(1), defaultTimeout)
	var silenced atomic.Bool
	tap.before.Store(new(func(commands string) {
		if strings.HasPrefix(commands, "mget") && isDirect() {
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

type permissiveLimiter struct{}

func (permissiveLimiter) Allow() error       { return nil }
func (permissiveLimiter) ReportResult(error) {}

func TestClientThatMayBlockNeverSendsOnTheCallersGoroutine(t *testing.T) {
	addr := redistest.Start(t).Addr
	for name, options := range map[string]*redis.Options{
		"credentials provider": {Addr: addr, CredentialsProvider: func() (user, password string) { return "", "" }},
		"limiter":              {Addr: addr, Limiter: permissiveLimiter{}},
	} {
		client := connectWith(t, options)
		direct := newTap(client).noteDirect()
		n := newNode(t, client, newDatabase(1))
		for range 200 {
			get.want(t, n, 1, 1)
		}
		if direct.Load() {
			t.Errorf("a caller could have been held by the %s", name)
		}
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
