// Command service has a cache and a wrapper, and makes the calls that arrive on its standard input. It uses only what
// the released commit has too.
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"net/rpc"
	"os"
	goruntime "runtime"
	"strings"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/cachegen/cachegen/runtime"
)

var (
	database = flag.String("database", "", "address of the database")
	server   = flag.String("server", "", "address of a single Redis")
	sentinel = flag.String("sentinel", "", "address of a Sentinel")
	cluster  = flag.String("cluster", "", "addresses of a cluster's nodes")
	timeout  = flag.Duration("timeout", 0, "WithTimeout, if not the default")
	lockTTL  = flag.Duration("lockttl", 0, "WithLockTTL, if not the default")
)

func main() {
	flag.Parse()
	logging.Disable()
	if err := serve(); err != nil {
		log.Fatal(err)
	}
}

func serve() error {
	db, err := rpc.Dial("tcp", *database)
	if err != nil {
		return err
	}
	var options []runtime.Option
	if *timeout > 0 {
		options = append(options, runtime.WithTimeout(*timeout))
	}
	if *lockTTL > 0 {
		options = append(options, runtime.WithLockTTL(*lockTTL))
	}
	client := connect()
	cache, err := runtime.New(client, "t", options...)
	if err != nil {
		return err
	}
	if err := rpc.Register(&Service{db, client, cache}); err != nil {
		return err
	}
	rpc.ServeConn(struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout})
	return nil
}

func connect() redis.UniversalClient {
	switch {
	case *sentinel != "":
		return redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "main", SentinelAddrs: []string{*sentinel}})
	case *cluster != "":
		return redis.NewClusterClient(&redis.ClusterOptions{Addrs: strings.Split(*cluster, ",")})
	}
	return redis.NewClient(&redis.Options{Addr: *server})
}

// Service is what the test can call.
type Service struct {
	database *rpc.Client
	client   redis.UniversalClient
	cache    *runtime.Cache
}

// Do calls a method of the wrapper.
func (s *Service) Do(call Call, reply *Reply) error {
	var loaded atomic.Bool
	rows := NewCachedRows(origin{s.database, func() { loaded.Store(true) }}, s.cache)
	row, err := methods[call.Method](rows, context.Background(), call.ID)
	if row != nil {
		reply.Row = *row
	}
	reply.Loaded = loaded.Load()
	if strings.HasPrefix(call.Method, "Save") {
		reply.Backlog = s.cache.Stats().Backlog > 0
	}
	if errors.Is(err, ErrMissing) {
		return nil
	}
	return err
}

var methods = map[string]func(Rows, context.Context, int64) (*Row, error){
	"Plain": Rows.Plain, "Tagged": Rows.Tagged, "Grouped": Rows.Grouped, "Stale": Rows.Stale, "Local": Rows.Local,
	"Screened": Rows.Screened, "Added": Rows.Added, "GainsBloom": Rows.GainsBloom, "GainsLocal": Rows.GainsLocal,
	"Retagged": Rows.Retagged, "Locked": Rows.Locked, "LockedBriefly": Rows.LockedBriefly, "Save": Rows.Save,
	"ByName": func(rows Rows, ctx context.Context, id int64) (*Row, error) {
		return rows.ByName(ctx, nameOf(id))
	},
	"SaveByName": func(rows Rows, ctx context.Context, id int64) (*Row, error) {
		return rows.SaveByName(ctx, nameOf(id))
	},
	"Batch": func(rows Rows, ctx context.Context, id int64) (*Row, error) {
		found, err := rows.Batch(ctx, []int64{id})
		if len(found) == 0 {
			return nil, err
		}
		return found[0], err
	},
}

// Counters reports on one method.
func (s *Service) Counters(method string, counters *Counters) error {
	stats := s.cache.Stats().Methods["main.Rows."+method]
	*counters = Counters{stats.LocalHits, stats.BloomRefusals, stats.LockWaits, stats.Misses}
	return nil
}

// Reaches reports whether the client counts the server with this run_id as a primary, and gets an answer from it.
func (s *Service) Reaches(runID string, reached *bool) error {
	var found atomic.Bool
	ask := func(ctx context.Context, client *redis.Client) error {
		if strings.Contains(client.Info(ctx, "server").Val(), runID) {
			found.Store(true)
		}
		return nil
	}
	var err error
	if cluster, ok := s.client.(*redis.ClusterClient); ok {
		err = cluster.ForEachMaster(context.Background(), ask)
	} else {
		err = ask(context.Background(), s.client.(*redis.Client))
	}
	*reached = err == nil && found.Load()
	return nil
}

// Starve leaves the process one thread, and that many goroutines which only spin.
func (s *Service) Starve(goroutines int, _ *bool) error {
	goruntime.GOMAXPROCS(1)
	for range goroutines {
		go func() {
			for {
			}
		}()
	}
	return nil
}

// Close closes the cache and the client.
func (s *Service) Close(_ bool, _ *bool) error { return errors.Join(s.cache.Close(), s.client.Close()) }
