package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cachegen/cachegen/internal/methodkey"
	"github.com/cachegen/cachegen/internal/operating"
	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/admin"
)

// TestOperating runs the operators' commands beside a service. The scripts share their servers, and
// each has a namespace of its own name.
func TestOperating(t *testing.T) {
	t.Run("server", func(t *testing.T) {
		server := redistest.Start(t)
		runOperatingScripts(t, redistest.Connect(t, server.Addr), server)
	})
	t.Run("cluster", func(t *testing.T) {
		cluster := redistest.StartCluster(t)
		runOperatingScripts(t, cluster.Connect(), cluster.Primaries...)
	})
}

func runOperatingScripts(t *testing.T, client redis.UniversalClient, servers ...*redistest.Server) {
	command := func(run func(*service, *testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, _ bool, args []string) {
			run(ts.Value("service").(*service), ts, args)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/operating",
		Setup: func(env *testscript.Env) error {
			s := &service{client: client, servers: servers, origin: operating.NewOrigin(5000, "a private text")}
			env.Values["service"] = s
			env.Defer(func() { s.stop(nil, nil) })
			env.Setenv("REDIS_URL", "redis://"+servers[0].Addr)
			for name := range operating.Getters(s.origin) {
				env.Setenv(name, methodkey.New("operating.Docs."+name, reflect.TypeFor[operating.Doc]().PkgPath()))
			}
			return nil
		},
		Condition: func(string) (bool, error) { return len(servers) > 1, nil }, // [cluster] is the only one
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": expectStatus, "await": awaitOutput,
			"start": command((*service).start), "stop": command((*service).stop),
			"read": command((*service).read), "write": command((*service).write),
			"keys": command((*service).keys), "redis": command((*service).redis),
			"uncached": command((*service).awaitUncached),
		},
	})
}

// service is the processes of one script.
type service struct {
	client  redis.UniversalClient
	servers []*redistest.Server
	origin  *operating.Origin
	caches  []*runtime.Cache
	docs    operating.Docs
}

// start is "start namespace [shadow | encrypted]". Reads and writes go to the last process started.
func (s *service) start(ts *testscript.TestScript, args []string) {
	options := []runtime.Option{runtime.WithTimeout(time.Minute), runtime.WithLogger(slog.New(slog.DiscardHandler))}
	if slices.Contains(args[1:], "shadow") {
		options = append(options, runtime.WithMode(runtime.Shadow))
	}
	if slices.Contains(args[1:], "encrypted") {
		options = append(options, runtime.WithEncryption(make([]byte, 32)))
	}
	cache, err := runtime.New(s.client, args[0], options...)
	ts.Check(err)
	s.caches, s.docs = append(s.caches, cache), operating.NewCachedDocs(s.origin, cache)
	_, err = s.docs.Odd(context.Background(), 0) // waits for the first heartbeat, and stores nothing
	if err == nil {
		ts.Fatalf("row 0 exists")
	}
}

func (s *service) stop(*testscript.TestScript, []string) {
	for _, cache := range s.caches {
		_ = cache.Close()
	}
	s.caches = nil
}

// read is "read method first last loads": it reads those ids, and checks how often the origin was
// called. "Index" reads them in one batch.
func (s *service) read(ts *testscript.TestScript, args []string) {
	var ids []int64
	for id := number(ts, args[1]); id <= number(ts, args[2]); id++ {
		ids = append(ids, id)
	}
	before := s.origin.Loads.Load()
	if args[0] == "Index" {
		_, err := s.docs.Index(context.Background(), ids)
		ts.Check(err)
	} else {
		for _, id := range ids {
			_, err := operating.Getters(s.docs)[args[0]](context.Background(), id)
			ts.Check(err)
		}
	}
	if loads := s.origin.Loads.Load() - before; loads != number(ts, args[3]) {
		ts.Fatalf("the origin was called %d times", loads)
	}
}

// awaitUncached is "uncached method id": it reads an entry that is stored until that calls the origin.
func (s *service) awaitUncached(ts *testscript.TestScript, args []string) {
	before, deadline := s.origin.Loads.Load(), time.Now().Add(30*time.Second)
	for s.origin.Loads.Load() == before {
		_, err := operating.Getters(s.docs)[args[0]](context.Background(), number(ts, args[1]))
		ts.Check(err)
		if time.Now().After(deadline) {
			ts.Fatalf("it is still served from the cache")
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// write is "write (save | tidy | unseen) id". An unseen write goes around the wrapper.
func (s *service) write(ts *testscript.TestScript, args []string) {
	switch ctx, id := context.Background(), number(ts, args[1]); args[0] {
	case "save":
		ts.Check(s.docs.Save(ctx, id, "another private text"))
	case "tidy":
		ts.Check(s.docs.Tidy(ctx, id))
	default:
		ts.Check(s.origin.Save(ctx, id, "an unseen private text"))
	}
}

// keys is "keys pattern [delete]". It prints the matching keys of every server.
func (s *service) keys(ts *testscript.TestScript, args []string) {
	var keys []string
	for _, server := range s.servers {
		for _, key := range server.Do("keys", args[0]).([]any) {
			keys = append(keys, fmt.Sprint(key))
			if len(args) > 1 {
				server.Do("del", key)
			}
		}
	}
	slices.Sort(keys)
	printf(ts.Stdout(), "%s", strings.Join(keys, "\n"))
}

// redis is "redis command key args...". It prints the reply.
func (s *service) redis(ts *testscript.TestScript, args []string) {
	var command []any
	for _, arg := range args {
		command = append(command, arg)
	}
	reply, err := s.client.Do(context.Background(), command...).Result()
	ts.Check(err)
	printf(ts.Stdout(), "%v\n", reply)
}

func number(ts *testscript.TestScript, text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	ts.Check(err)
	return n
}

// awaitOutput is "await pattern args...": it runs cachegen until that prints a match.
func awaitOutput(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	var out strings.Builder
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		out.Reset()
		run(slices.Concat(args[1:], []string{"-redis", ts.Getenv("REDIS_URL")}), &out, &out)
		if pattern.MatchString(out.String()) {
			printf(ts.Stdout(), "%s", &out)
			return
		}
	}
	ts.Fatalf("no match in:\n%s", &out)
}

func TestLongSweepShowsProgress(t *testing.T) {
	var out strings.Builder
	removed := tally{out: &out, shown: time.Now().Add(time.Hour)}
	removed.add(2000)
	removed.shown = time.Now().Add(-time.Second)
	removed.add(500)
	if want := "still sweeping: 2500 keys removed so far\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

// Processes without a heartbeat drop their local copies when they get an empty message.
func TestFlushTellsProcessesWithoutAHeartbeat(t *testing.T) {
	server := redistest.Start(t)
	server.Do("set", "old:users.Users.Get~aaaaaa:1", "an entry")
	notices := redistest.Connect(t, server.Addr).Subscribe(t.Context(), "old:~evict")
	defer func() { _ = notices.Close() }()
	if _, err := notices.Receive(t.Context()); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	run(strings.Fields("flush -namespace old -all -redis redis://"+server.Addr), &out, &out)
	received, err := notices.ReceiveTimeout(t.Context(), 20*time.Second)
	if message, ok := received.(*redis.Message); !ok || message.Payload != "" || out.String() != "removed 1 key\n" {
		t.Errorf("got %v, %v after %q", received, err, &out)
	}
}

func TestStatusEstimatesSizesFromASample(t *testing.T) {
	const entries, others, size = 10_000, 30_000, 100
	client := redistest.Connect(t, redistest.Start(t).Addr)
	const fill = `for i = 1, ARGV[2] do
		redis.call("set", ARGV[1] .. (100000 + i), string.rep("x", ARGV[3]))
	end return 1`
	const prefix = "big:users.Users.Get~aaaaaa:"
	for prefix, count := range map[string]int{prefix: entries, "session:": others} {
		if err := client.Eval(t.Context(), fill, nil, prefix, count, size).Err(); err != nil {
			t.Fatal(err)
		}
	}
	for sample, tolerance := range map[string]float64{"40000": 0, "5000": 0.15} {
		var out bytes.Buffer
		args := "status -json -namespace big -sample " + sample + " -redis redis://" + client.Options().Addr
		run(strings.Fields(args), &out, &out)
		var status admin.Status
		if err := json.Unmarshal(out.Bytes(), &status); err != nil || len(status.Methods) != 1 {
			t.Fatalf("%v in %s", err, &out)
		}
		isNear := func(got int64, want int) bool { return math.Abs(float64(got)/float64(want)-1) <= tolerance }
		m := status.Methods[0]
		if status.Sampled != (tolerance > 0) || !isNear(m.Entries, entries) ||
			!isNear(m.Bytes, entries*(len(prefix)+6+size)) {
			t.Errorf("-sample %s: %s", sample, &out)
		}
	}
}
