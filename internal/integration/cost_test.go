package integration

import (
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
)

func TestRoundTrips(t *testing.T) {
	client := redistest.Client(t)
	wire := newTap(client)
	n := newNode(t, client, newDatabase(span(1, 2000)...))
	check(t, n.Delete(ctx, 0))
	for _, name := range []string{"Get", "Tagged", "ByEmail"} {
		readers[name].want(t, n, 1, 1) // loads the scripts too
	}
	must(n.Many(ctx, span(1, 100)))

	for _, c := range []struct {
		name string
		want int64
		call func()
	}{
		{"a hit", 1, func() { must(n.Get(ctx, 1)) }},
		{"a hit with argument tags", 1, func() { must(n.Tagged(ctx, 1)) }},
		{"a hit with result tags", 1, func() { must(n.ByEmail(ctx, emailOf(1))) }},
		{"a miss", 3, func() { must(n.Get(ctx, 101)) }},
		{"a miss with argument tags", 3, func() { must(n.Tagged(ctx, 101)) }},
		{"a miss with result tags", 4, func() { must(n.ByEmail(ctx, emailOf(102))) }},
		{"a cached batch of 100", 1, func() { must(n.Many(ctx, span(1, 100))) }},
		{"a cold batch of 10", 3, func() { must(n.Many(ctx, span(200, 10))) }},
		{"a cold batch of 1,000", 3, func() { must(n.Many(ctx, span(1000, 1000))) }},
		{"a write of 100 keys", 2, func() { check(t, n.Touch(ctx, span(1, 100))) }},
		{"a write of keys and tags", 2, func() { check(t, n.Delete(ctx, 1)) }},
	} {
		if got := wire.count(c.call); got != c.want {
			t.Errorf("%s took %d round trips, want %d", c.name, got, c.want)
		}
	}
}

func TestCachedBatchIsOneRoundTripForEachNode(t *testing.T) {
	cluster := redistest.StartCluster(t)
	client := cluster.Connect()
	wire := newTap(client)
	n := newNode(t, client, newDatabase(span(1, 100)...))
	batch := func() { must(n.Many(ctx, span(1, 100))) }
	batch()
	if got := wire.count(batch); got > int64(len(cluster.Primaries)) {
		t.Errorf("took %d round trips", got)
	}
}

func TestEvictingATagSendsTheSameForAnyNumberOfEntries(t *testing.T) {
	client := redistest.Client(t)
	wire := newTap(client)
	n := newNode(t, client, newDatabase(1))
	for i := range 200 {
		must(n.ByID(ctx, strings.Repeat("x", i), 1))
	}
	var sent string
	wire.before.Store(new(func(commands string) { sent += commands }))
	check(t, n.EvictTagRow(ctx, 1))
	if strings.Count(sent, "t:row~tag") != 1 || strings.Contains(sent, "integration.Rows") {
		t.Errorf("sent %q", sent)
	}
}

// With a slow network, the second caller's GET must leave while the first one's is still under way.
func TestCallerDoesNotWaitOutAnothersPipeline(t *testing.T) {
	client := redistest.Client(t)
	wire := newTap(client)
	n := newNode(t, client, newDatabase(1, 2))
	must(n.Many(ctx, span(1, 2)))
	inFlight := newPause(t)
	wire.before.Store(new(func(string) { _ = inFlight.hook(ctx, nil) }))
	first := async(func() (*Row, error) { return n.Get(ctx, 1) })
	inFlight.await(t)
	select {
	case <-async(func() (*Row, error) { return n.Get(ctx, 2) }):
	case <-time.After(patience / 2):
		t.Error("the second caller waited for the first one's reply")
	}
	inFlight.open()
	await(t, first)
}

// A row with a label needs two allocations, its call one, its key two and its reply one. The rest is
// for the round trip, which concurrent callers share. Each count is the least of many, since the race
// detector makes pools forgetful.
func TestAllocationsOfAHit(t *testing.T) {
	db := newDatabase()
	for _, id := range span(1, 100) {
		db.commit(&Row{ID: id, Labels: []string{"label"}})
	}
	n := fleetAt(t, redistest.Start(t).Addr, 1, db).nodes[0]
	keepLocally(t, n, "Local", 1)
	ids := span(1, 100)
	for _, c := range []struct {
		name string
		most float64
		call func()
	}{
		{"a local hit", 3, func() { must(n.Local(ctx, 1)) }},
		{"a hit", 32, func() { must(n.Get(ctx, 1)) }},
		// Under the race detector, sync.Pool drops a quarter of what it is given.
		{"a batch of 100", 570, func() { must(n.Many(ctx, ids)) }},
	} {
		least := math.Inf(1)
		for range 200 {
			least = min(least, testing.AllocsPerRun(1, c.call))
		}
		if least > c.most {
			t.Errorf("%s made %v allocations, want at most %v", c.name, least, c.most)
		}
	}
}

func TestLoneCallerIsBoundedOnAFrozenRedis(t *testing.T) {
	f, fail := breakable(t, "frozen", newDatabase(1))
	get.want(t, f.nodes[0], 1, 1)
	defer fail()()
	began := time.Now()
	get.want(t, f.nodes[0], 1, 1)
	if took := time.Since(began); took > time.Second {
		t.Errorf("the read waited %v", took)
	}
}

func TestServicesLinkNeitherTheGeneratorNorMiniredis(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".").Output()
	check(t, err)
	allowed := "github.com/cachegen/cachegen github.com/redis/go-redis/v9 github.com/bsm/redislock github.com/maypok86/otter/v2 " +
		"github.com/klauspost/compress " + // and what go-redis needs:
		"github.com/cespare/xxhash/v2 go.uber.org/atomic golang.org/x/sys"
	modules := strings.Fields(string(out))
	for _, module := range modules {
		if !slices.Contains(strings.Fields(allowed), module) {
			t.Errorf("a service would link %s", module)
		}
	}
	if !slices.Contains(modules, "github.com/bsm/redislock") {
		t.Errorf("redislock is not among %q", modules)
	}
}
