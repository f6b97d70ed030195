package integration

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/internal/redistest"
)

// addUser gives a server the user of the manual's ACL line, with further rules.
func addUser(server *redistest.Server, rules ...string) {
	line := strings.ReplaceAll(string(must(os.ReadFile("testdata/users.acl"))), "shop:", namespace+":")
	command := []any{"acl", "setuser"}
	for _, word := range append(strings.Fields(line)[1:], rules...) {
		command = append(command, word)
	}
	server.Do(command...)
}

func connectWith(t *testing.T, options *redis.Options) *redis.Client {
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func connectAsUser(t *testing.T, server *redistest.Server) *redis.Client {
	return connectWith(t, &redis.Options{Addr: server.Addr, Username: "shop", Password: "password"})
}

// useEveryFeature ends with a flush.
func useEveryFeature(t *testing.T, f fleet) {
	t.Helper()
	load := f.db.pauseNextRead(t)
	wait := f.crowd(t, 10)
	load.open()
	wait()
	for _, id := range span(1, 3) {
		exercise(t, f.nodes[0], f.nodes[1], id)
	}
	awaitFilter(t, f.nodes[0])
	keepLocally(t, f.nodes[1], "Local", 1)
	localReaders["Local"].want(t, f.nodes[1], 1, save(t, f.nodes[0], 1))

	holding, held := hold(t, f.nodes[0])
	waiting := asyncErr(func() error { return f.nodes[1].Transfer(ctx, 1, 2, nothing) })
	holding.open()
	check(t, await(t, held))
	check(t, await(t, waiting))
	check(t, f.nodes[0].cache.Flush(ctx))
}

func TestPublishedACLAllowsEverything(t *testing.T) {
	run := func(t *testing.T, servers []*redistest.Server, connect func() redis.UniversalClient) {
		for _, server := range servers {
			addUser(server)
		}
		f := fleet{db: newDatabase(1)}
		f.nodes = []node{newNode(t, connect(), f.db), newNode(t, connect(), f.db)}
		useEveryFeature(t, f)
		for _, n := range f.nodes {
			check(t, n.cache.Close())
			if log := n.log.String(); strings.Contains(log, "level=WARN") || strings.Contains(log, "level=ERROR") {
				t.Errorf("the cache logged:\n%s", log)
			}
		}
		for _, server := range servers {
			if refusals := server.Do("acl", "log").([]any); len(refusals) > 0 {
				t.Errorf("Redis refused: %v", refusals)
			}
		}
	}
	t.Run("server", func(t *testing.T) {
		server := redistest.Start(t)
		run(t, []*redistest.Server{server}, func() redis.UniversalClient { return connectAsUser(t, server) })
	})
	t.Run("cluster", func(t *testing.T) {
		cluster := redistest.StartCluster(t)
		run(t, cluster.Primaries, func() redis.UniversalClient {
			return cluster.Connect(func(o *redis.ClusterOptions) { o.Username, o.Password = "shop", "password" })
		})
	})
}

// wantLoggedOnce fails unless exactly one line of the log has all the words.
func (n node) wantLoggedOnce(t *testing.T, words ...string) {
	t.Helper()
	lines := 0
	for line := range strings.Lines(n.log.String()) {
		missing := false
		for _, word := range words {
			missing = missing || !strings.Contains(line, word)
		}
		if !missing {
			lines++
		}
	}
	if lines != 1 {
		t.Errorf("%d lines have %q, want one:\n%s", lines, words, n.log)
	}
}

// keepBusy reads and writes through several heartbeats, and fails on an old row.
func keepBusy(t *testing.T, writer, reader node) {
	t.Helper()
	for began := time.Now(); time.Since(began) < 1200*time.Millisecond; time.Sleep(20 * time.Millisecond) {
		version := save(t, writer, 1)
		for range 2 {
			get.want(t, reader, 1, version)
			localReaders["Local"].want(t, reader, 1, version)
		}
	}
}

func TestPermanentRefusalIsLoggedOnceWithItsRemedy(t *testing.T) {
	for name, c := range map[string]struct {
		rules []string
		// words are the cause and the remedy.
		words  []string
		caches bool
	}{
		"no scripts":       {[]string{"-@scripting"}, []string{"NOPERM", "ACL"}, false},
		"other keys":       {[]string{"resetkeys", "~other:*"}, []string{"NOPERM", "ACL"}, false},
		"another password": {[]string{"resetpass", ">other"}, []string{"WRONGPASS", "password"}, false},
		"no channels":      {[]string{"resetchannels"}, []string{"NOPERM", "ACL"}, true},
		"no INFO":          {[]string{"-info"}, []string{"INFO", "failover"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := redistest.Start(t)
			addUser(server, c.rules...)
			n := newNode(t, connectAsUser(t, server), newDatabase(1), defaultTimeout)
			keepBusy(t, n, n)
			n.wantLoggedOnce(t, c.words...)
			if hits := n.stats("Get").Hits; c.caches && hits == 0 {
				t.Error("nothing was cached")
			}
		})
	}
}

func TestServerThatDoesNotSayWhoItIs(t *testing.T) {
	f := fleetAt(t, redistest.Start(t, "--rename-command", "info", "").Addr, 2, newDatabase(1))
	useEveryFeature(t, f)
	keepBusy(t, f.nodes[0], f.nodes[1])
	f.nodes[0].wantLoggedOnce(t, "INFO", "failover")
}

func TestWriterWithoutChannelsLeavesNoOldCopy(t *testing.T) {
	server, db := redistest.Start(t), newDatabase(1)
	addUser(server, "resetchannels")
	keeper, writer := newNode(t, redistest.Connect(t, server.Addr), db), newNode(t, connectAsUser(t, server), db)
	local := localReaders["Local"]

	keepLocally(t, keeper, "Local", 1)
	local.want(t, keeper, 1, save(t, writer, 1))

	keepLocally(t, keeper, "Local", 1)
	changed := &Row{ID: 1}
	db.commit(changed)
	if err := writer.cache.Flush(ctx); err == nil {
		local.want(t, keeper, 1, changed.Version)
	}
}

// TIME is in none of the categories that an application's user usually gets.
func TestLocksWithoutTheTimeCommand(t *testing.T) {
	server := redistest.Start(t)
	addUser(server, "-time")
	n := newNode(t, connectAsUser(t, server), newDatabase(1))
	check(t, n.Locked(ctx, 1, nothing))
}

func TestManualHasTheTestedACLLine(t *testing.T) {
	line, manual := must(os.ReadFile("testdata/users.acl")), must(os.ReadFile("../../docs/operations.md"))
	if !strings.Contains(string(manual), strings.TrimSpace(string(line))) {
		t.Errorf("docs/operations.md lacks the line %s", line)
	}
}
