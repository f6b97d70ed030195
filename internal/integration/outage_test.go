package integration

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

const recovery = 2 * time.Second

// outages break the first node's Redis, and return the repair. Redis comes back with its old data.
var outages = map[string]func(*redistest.Server, *redistest.Proxy) (repair func()){
	"killed": func(s *redistest.Server, _ *redistest.Proxy) func() {
		s.Do("save")
		s.Kill()
		return s.Restart
	},
	"frozen": func(s *redistest.Server, _ *redistest.Proxy) func() {
		s.Freeze()
		return s.Thaw
	},
	"cut off": func(_ *redistest.Server, p *redistest.Proxy) func() {
		p.SetSilent(true)
		return func() { p.SetSilent(false) }
	},
}

func breakable(t *testing.T, outage string, db *database, options ...runtime.Option) (f fleet, fail func() (repair func())) {
	server := redistest.Start(t)
	proxy := redistest.NewProxy(t, server.Addr)
	f = fleetAt(t, server.Addr, 2, db, append(options, defaultTimeout)...)
	if outage == "cut off" {
		f.nodes[0] = newNode(t, redistest.Connect(t, proxy.Addr), db, append(options, defaultTimeout)...)
	}
	return f, func() func() { return outages[outage](server, proxy) }
}

func awaitCaching(t *testing.T, n node, limit time.Duration, id int64) {
	t.Helper()
	before := n.stats("Get").Hits
	redistest.Eventually(t, limit, "caching to resume", func() bool {
		must(n.Get(ctx, id))
		return n.stats("Get").Hits > before
	})
}

func TestOutageFailsNoCallAndServesNoOldRow(t *testing.T) {
	for outage := range outages {
		t.Run(outage, func(t *testing.T) {
			f, fail := breakable(t, outage, newDatabase(1, 2))
			writer, other := f.nodes[0], f.nodes[1]
			for _, read := range allReaders() {
				read.want(t, writer, 1, 1)
			}
			repair := fail()

			began := time.Now()
			get.want(t, writer, 2, 2)
			if took := time.Since(began); took > time.Second {
				t.Errorf("the first read waited %v", took)
			}
			began = time.Now()
			for range 100 {
				get.want(t, writer, 2, 2)
			}
			if took := time.Since(began); took > time.Second {
				t.Errorf("later reads still wait for Redis: 100 took %v", took)
			}
			version := save(t, writer, 1)
			if err := writer.EvictGet(ctx, 2); err == nil || writer.cache.Stats().OpenBreakers != 1 {
				t.Errorf("EvictGet returned %v, with %+v", err, writer.cache.Stats())
			}

			repair()
			redistest.Eventually(t, recovery, "the replay", func() bool {
				for _, read := range allReaders() {
					read.want(t, writer, 1, version)
				}
				return writer.caughtUp()
			})
			awaitCaching(t, writer, recovery, 2)
			for _, read := range readers {
				read.want(t, other, 1, version)
			}
			for _, line := range []string{"Redis is unavailable", "Redis is available again", "evictions are failing", "all evictions have reached"} {
				if n := strings.Count(writer.log.String(), line); n != 1 {
					t.Errorf("%q was logged %d times:\n%s", line, n, writer.log)
				}
			}
		})
	}
}

func TestRedisDownAtStart(t *testing.T) {
	server := redistest.Start(t)
	server.Kill()
	n := newNode(t, redistest.Connect(t, server.Addr), newDatabase(1), defaultTimeout)
	localReaders["Local"].want(t, n, 1, save(t, n, 1))
	server.Restart()
	awaitCaching(t, n, recovery, 1)
}

// Redis answers reads again while the replay is held back.
func TestWriterSkipsWhatItCouldNotEvict(t *testing.T) {
	for name, read := range readers {
		t.Run(name, func(t *testing.T) {
			server := redistest.Start(t)
			n := newNode(t, redistest.Connect(t, server.Addr), newDatabase(1))
			read.want(t, n, 1, 1)
			server.Do("acl", "setuser", "default", "-del", "(+del ~*probe*)")
			read.want(t, n, 1, save(t, n, 1))
			server.Do("acl", "setuser", "default", "+del")
		})
	}
}

func TestOverflowedBacklogIsSwept(t *testing.T) {
	f, proxy := partitionable(t, newDatabase(1))
	writer, other := f.nodes[0], f.nodes[1]
	theirs := []string{namespace + ":cart:1", namespace + ":v2:integration.Rows.Get~abcdef:1", "other:x~tag"}
	for _, key := range theirs {
		check(t, f.redis.Set(ctx, key, "the application's", 0).Err())
	}
	for _, read := range readers {
		read.want(t, other, 1, 1)
	}
	held, _ := hold(t, other)
	defer held.open()

	proxy.SetSilent(true)
	version := save(t, writer, 1)
	check(t, writer.Touch(ctx, span(10, 100_001)))
	if stats := writer.cache.Stats(); !stats.Sweeping || stats.Backlog > 100 {
		t.Fatalf("the backlog did not overflow: %+v", stats)
	}
	proxy.SetSilent(false)
	redistest.Eventually(t, recovery, "the sweep", func() bool {
		get.want(t, writer, 1, version)
		return writer.caughtUp()
	})
	if kept := must(f.redis.Exists(ctx, theirs...).Result()); kept != 3 || len(f.keys(namespace+":stock~lock*")) != 1 {
		t.Errorf("the sweep deleted a lock or the application's keys")
	}
	for _, read := range readers {
		read.want(t, other, 1, version)
	}
}

func TestOutageIsNoStampede(t *testing.T) {
	f, fail := breakable(t, "killed", newDatabase(span(1, 100)...), runtime.WithMaxLoads(4))
	fail()
	var running, peak atomic.Int64
	f.db.onRead(func(context.Context, []int64) error {
		if now := running.Add(1); now > 4 {
			peak.Store(now)
		}
		time.Sleep(2 * time.Millisecond)
		running.Add(-1)
		return nil
	})
	var callers sync.WaitGroup
	for _, id := range span(1, 100) {
		callers.Go(func() { must(f.nodes[0].Get(ctx, id)) })
	}
	callers.Wait()
	if peak.Load() != 0 {
		t.Errorf("%d loads ran at once", peak.Load())
	}

	// Those who arrive during a load may not take its result, and share the next one.
	f.nodes = f.nodes[:1]
	load := f.db.pauseNextRead(t)
	wait := f.crowd(t, 200)
	eventually(t, "the callers to join the load", func() bool { return waitingForLoads() == 199 })
	load.open()
	wait()
	if loads := f.db.loads.Load() - 100; loads > 2 {
		t.Errorf("200 callers of one key made %d loads", loads)
	}
}

func TestLoaderThatIsKilledOrPausedIsTakenOver(t *testing.T) {
	for _, paused := range []bool{false, true} {
		t.Run(fmt.Sprint("paused=", paused), func(t *testing.T) {
			t.Parallel()
			f := fleetAt(t, redistest.Start(t).Addr, 1, newDatabase(1, 1))
			loader := startChild(t, "loader", f.redis.Options().Addr)
			loader.expect("loading")
			stopped := stopChild(t, loader, paused)
			load := f.db.pauseNextRead(t)
			taker := async(func() (*Row, error) { return f.nodes[0].Get(ctx, 1) })
			load.await(t)
			if took := time.Since(stopped); took > childLockTTL+time.Second {
				t.Errorf("took over after %v", took)
			}
			if paused {
				loader.proceed()
				redistest.Resume(t, loader.process)
				loader.expect("refused 1")
			}
			if len(f.locks()) != 1 {
				t.Error("the late loader replaced or released the new lock")
			}
			load.open()
			check(t, await(t, taker).err)
			get.want(t, f.nodes[0], 1, 2)
			f.wantLoads(t, 1)
		})
	}
}

// go-redis sends a command again when its reply is lost. A second lock or version with the same value would undo an
// eviction in between.
func TestLocksAndVersionsAreNeverSentTwice(t *testing.T) {
	f, proxy := partitionable(t, newDatabase(1, 2))
	// With its long timeout, even a direct attempt would leave go-redis the time to try again.
	n := newNode(t, redistest.Connect(t, proxy.Addr), f.db)
	readers["Tagged"].want(t, n, 2, 2)
	var lost []byte
	var repeats atomic.Int64
	var mu sync.Mutex
	proxy.SetHook(func(request []byte) redistest.Fate {
		mu.Lock()
		defer mu.Unlock()
		if lost == nil && bytes.Contains(request, []byte(lockMarker)) {
			lost = request
			return redistest.LoseReply
		}
		if bytes.Equal(request, lost) {
			repeats.Add(1)
		}
		return redistest.Deliver
	})
	readers["Tagged"].want(t, n, 1, 1)
	redistest.Eventually(t, recovery, "the unanswered lock to be released", func() bool { return len(f.locks()) == 0 })
	if repeats.Load() > 0 {
		t.Error("the lock was sent again")
	}
}

func TestStoreThatArrivesAfterAWriteIsRefused(t *testing.T) {
	f, proxy := partitionable(t, newDatabase(1, 2))
	get.want(t, f.nodes[0], 2, 2)
	late := newPause(t)
	proxy.SetHook(func(request []byte) redistest.Fate {
		if bytes.Contains(request, []byte(emailOf(1))) && !late.used.Load() {
			_ = late.hook(ctx, nil)
		}
		return redistest.Deliver
	})
	get.want(t, f.nodes[0], 1, 1)
	version := save(t, f.nodes[1], 1)
	// Of the commands that run now, only the store's look at its fence is a GETRANGE.
	fenceChecks := func() string { return f.redis.InfoMap(ctx, "commandstats").Item("Commandstats", "cmdstat_getrange") }
	before := fenceChecks()
	late.open()
	eventually(t, "the late store", func() bool { return fenceChecks() != before })
	get.want(t, f.nodes[1], 1, version)
}

func TestCloseDrainsAndLeavesNoGoroutine(t *testing.T) {
	label := fmt.Sprint("close-", rand.Int())
	f, proxy := partitionable(t, newDatabase(1))
	get.want(t, f.nodes[1], 1, 1)
	client := redistest.Connect(t, proxy.Addr)
	var n node
	var version int64
	// Goroutines inherit labels, so this finds all that the cache starts and no other test's.
	pprof.Do(ctx, pprof.Labels("test", label), func(context.Context) {
		n = newNode(t, client, f.db, defaultTimeout)
		for range 2 {
			for _, read := range allReaders() {
				read.want(t, n, 1, 1)
			}
			time.Sleep(20 * time.Millisecond)
		}
		check(t, n.Locked(ctx, 2, nothing))
		proxy.SetSilent(true)
		version = save(t, n, 1)
		proxy.SetSilent(false)
		proxy.HangUp()
		check(t, n.cache.Close())
	})
	get.want(t, f.nodes[1], 1, version)
	redistest.Eventually(t, time.Second, "the goroutines to end", func() bool {
		var profile strings.Builder
		check(t, pprof.Lookup("goroutine").WriteTo(&profile, 1))
		return !strings.Contains(profile.String(), label)
	})

	get.want(t, f.nodes[1], 1, save(t, n, 1))
	get.want(t, n, 1, version+1)
	if n.Locked(ctx, 1, nothing) == nil || n.cache.Close() != nil || client.Ping(ctx).Err() != nil {
		t.Error("after Close, a lock must fail, and Close and the client must not")
	}
}

func TestCloseReportsEvictionsThatItCouldNotSend(t *testing.T) {
	f, fail := breakable(t, "frozen", newDatabase(1))
	repair := fail()
	defer repair()
	save(t, f.nodes[0], 1)
	if err := await(t, asyncErr(f.nodes[0].cache.Close)); err == nil {
		t.Error("Close returned nil")
	}
}
