package integration

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/internal/redistest"
)

// exercise reads and writes a row in every way, through two nodes.
func exercise(t *testing.T, writer, other node, id int64) {
	t.Helper()
	for range 2 {
		version := save(t, writer, id)
		for _, read := range readers {
			read.want(t, other, id, version)
			read.want(t, writer, id, version)
		}
	}
	if !writer.caughtUp() {
		t.Errorf("an eviction failed: %s", writer.log)
	}
}

func TestFullRedis(t *testing.T) {
	policies := "noeviction allkeys-lru allkeys-lfu allkeys-random volatile-lru volatile-lfu volatile-random volatile-ttl"
	for policy := range strings.FieldsSeq(policies) {
		t.Run(policy, func(t *testing.T) {
			server := redistest.Start(t, "--maxmemory-policy", policy)
			f := fleetAt(t, server.Addr, 2, newDatabase())
			exercise(t, f.nodes[0], f.nodes[1], 1)
			server.Do("config", "set", "maxmemory", "3mb")
			for _, id := range span(100, 200) {
				f.db.commit(&Row{ID: id, Blob: make([]byte, 20_000)})
				must(f.nodes[0].Get(ctx, id))
			}
			exercise(t, f.nodes[0], f.nodes[1], 1)
			server.Do("config", "set", "maxmemory", "1")
			exercise(t, f.nodes[0], f.nodes[1], 1)
			if log := f.nodes[0].log.String(); strings.Contains(log, "unavailable") {
				t.Errorf("the breaker opened: %s", log)
			}
		})
	}
}

func TestFlushedDataOrScripts(t *testing.T) {
	for _, command := range [][]any{{"flushall"}, {"script", "flush"}} {
		f := newFleet(t, 2, newDatabase(1))
		exercise(t, f.nodes[0], f.nodes[1], 1)
		load := f.db.pauseNextRead(t)
		save(t, f.nodes[0], 1)
		slow := async(func() (*Row, error) { return f.nodes[1].Get(ctx, 1) })
		load.await(t)
		check(t, f.redis.Do(ctx, command...).Err())
		load.open()
		check(t, await(t, slow).err)
		exercise(t, f.nodes[0], f.nodes[1], 1)
		awaitCaching(t, f.nodes[0], time.Second, 1)
		check(t, f.nodes[0].Locked(ctx, 1, nothing))
	}
}

func TestUserWithoutPubSubOrOtherKeys(t *testing.T) {
	server := redistest.Start(t)
	server.Do("acl", "setuser", "app", "on", ">secret", "~"+namespace+":*", "resetchannels", "+@all", "-@pubsub", "-@dangerous")
	f := fleetAt(t, server.Addr, 0, newDatabase(1))
	for range 2 {
		client := redis.NewClient(&redis.Options{Addr: server.Addr, Username: "app", Password: "secret"})
		t.Cleanup(func() { _ = client.Close() })
		f.nodes = append(f.nodes, newNode(t, client, f.db))
	}
	load := f.db.pauseNextRead(t)
	wait := f.crowd(t, 20)
	load.open()
	wait()
	f.wantLoads(t, 1)
	exercise(t, f.nodes[0], f.nodes[1], 1)
	for range 20 {
		localReaders["Local"].want(t, f.nodes[1], 1, save(t, f.nodes[0], 1))
		time.Sleep(5 * time.Millisecond)
	}
	held, done := hold(t, f.nodes[0])
	waiter := asyncErr(func() error { return f.nodes[1].Locked(ctx, 1, nothing) })
	held.open()
	check(t, errors.Join(await(t, done), await(t, waiter)))
	if n := strings.Count(f.nodes[0].log.String(), "refuses subscriptions"); n != 1 {
		t.Errorf("the log is:\n%s", f.nodes[0].log)
	}
}

func TestGarbageAtAnyKeyIsAMissThatHeals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	set := func(change func(f fleet, old string) string) func(fleet, string) {
		return func(f fleet, key string) { f.redis.Set(ctx, key, change(f, f.redis.Get(ctx, key).Val()), 0) }
	}
	garbage := map[string]func(f fleet, key string){
		"empty":     set(func(fleet, string) string { return "" }),
		"truncated": set(func(_ fleet, old string) string { return old[:len(old)/2] }),
		"extended":  set(func(_ fleet, old string) string { return old + "x" }),
		"one bit flipped": set(func(_ fleet, old string) string {
			b := []byte(old + "x")
			b[random.IntN(len(b))] ^= 1
			return string(b[:len(old)])
		}),
		"huge lengths":          set(func(_ fleet, old string) string { return old[:min(len(old), 10)] + strings.Repeat("\xff", 9) + "\x01" }),
		"JSON":                  set(func(fleet, string) string { return `{"ID":7}` }),
		"another key's entry":   set(func(f fleet, _ string) string { return f.redis.Get(ctx, "donor").Val() }),
		"a lock without expiry": set(func(fleet, string) string { return lockMarker + "x" }),
		"a hash":                func(f fleet, key string) { f.redis.Del(ctx, key); f.redis.HSet(ctx, key, "a", "b") },
		"a list":                func(f fleet, key string) { f.redis.Del(ctx, key); f.redis.RPush(ctx, key, "a") },
	}
	for name, spoil := range garbage {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 2, newDatabase(1, 7))
			n := f.nodes[0]
			must(n.Get(ctx, 7))
			check(t, f.redis.Rename(ctx, f.entryKey(t, "Get", "7"), "donor").Err())
			for _, read := range readers {
				read.want(t, n, 1, 1)
			}
			awaitFilter(t, n)
			held, done := hold(t, n)
			keys := f.keys(namespace + ":*")
			held.open()
			check(t, await(t, done))
			get.want(t, n, 1, 1)
			keys = append(keys, namespace+":{"+f.entryKey(t, "Get", "1")+"}~waiters")

			for _, key := range keys {
				spoil(f, key)
			}
			for name, read := range readers {
				before := n.stats(name).Hits
				eventually(t, "a hit of "+name, func() bool {
					read.want(t, n, 1, 1)
					return n.stats(name).Hits > before
				})
			}
			awaitFilter(t, n)
			check(t, f.nodes[1].LockedBriefly(ctx, 1, nothing))
			exercise(t, n, f.nodes[1], 1)
		})
	}
}

func TestWhatIsPastALimitIsServedUncachedAndCounted(t *testing.T) {
	f := newFleet(t, 1, newDatabase(4))
	n := f.nodes[0]
	cycle := &Row{ID: 2}
	cycle.Parent = cycle
	deep := &Row{ID: 3}
	for range 20_000 {
		deep = &Row{ID: 3, Parent: deep}
	}
	f.db.commit(&Row{ID: 1, Blob: make([]byte, 9<<20)}, cycle, deep)
	for _, id := range span(1, 3) {
		get.want(t, n, id, id+1)
	}
	if got := must(n.ByEmail(ctx, "4@"+strings.Repeat("x", 17<<20))); got.ID != 4 {
		t.Errorf("got %+v", got)
	}
	if keys := f.keys("*"); len(keys) > 0 || n.stats("Get").Uncacheable != 3 || n.stats("ByEmail").Uncacheable != 1 {
		t.Errorf("Redis has %d keys, with %+v", len(keys), n.cache.Stats())
	}
}

func TestLargeEntriesAndLongOrSecretKeys(t *testing.T) {
	f := newFleet(t, 1, newDatabase(2))
	n := f.nodes[0]
	f.db.commit(&Row{ID: 1, Blob: make([]byte, 7<<20)})
	for range 2 {
		if got := must(n.Get(ctx, 1)); len(got.Blob) != 7<<20 {
			t.Errorf("got %d bytes", len(got.Blob))
		}
		must(n.ByEmail(ctx, "2@"+strings.Repeat("x", 1<<20)))
		must(n.ByToken(ctx, "2@hunter2"))
	}
	f.wantLoads(t, 3)
	for _, key := range f.keys("*") {
		if size := f.redis.StrLen(ctx, key).Val(); len(key) > 100 || strings.Contains(key, "hunter2") || size > 1<<20 {
			t.Errorf("Redis has %d bytes at %.100q", size, key)
		}
	}
}
