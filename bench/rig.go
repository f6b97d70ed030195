package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/bench/users"
	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

// rig owns one scenario's servers and clients. A failure ends the command.
type rig struct {
	ctx        context.Context
	cleanups   []func()
	failing    sync.Mutex
	namespaces int
	// server is a client of the scenario's Redis, unless that is a cluster.
	server redis.UniversalClient
}

func withRig(measure func(*rig) comparison) comparison {
	r := &rig{ctx: context.Background()}
	defer r.cleanUp()
	return measure(r)
}

func (r *rig) cleanUp() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
}

func (r *rig) Cleanup(f func())                  { r.cleanups = append(r.cleanups, f) }
func (r *rig) Helper()                           {}
func (r *rig) Logf(string, ...any)               {}
func (r *rig) Errorf(format string, args ...any) { r.Fatalf(format, args...) }
func (r *rig) Skipf(format string, args ...any)  { r.Fatalf(format, args...) }
func (r *rig) Fatalf(format string, args ...any) { r.Fatal(fmt.Sprintf(format, args...)) }

func (r *rig) Fatal(args ...any) {
	r.failing.Lock() // for good: the first failure is the one to report
	fmt.Fprintln(os.Stderr, "bench:", fmt.Sprint(args...))
	r.cleanUp()
	os.Exit(1)
}

func (r *rig) TempDir() string {
	dir, err := os.MkdirTemp("", "cachegen-bench")
	r.check(err)
	r.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (r *rig) check(err error) {
	if err != nil {
		r.Fatal(err)
	}
}

// site is the addresses of one server, or of a cluster's primaries.
type site []string

func single(r *rig) site {
	s := site{redistest.Start(r).Addr}
	r.server = r.connect(s, 0)
	return s
}

// serverFigure adds up numbers in a section of the server's INFO.
func (r *rig) serverFigure(section string, names ...string) (sum float64) {
	info := r.server.InfoMap(r.ctx, section)
	for _, name := range names {
		figure, err := strconv.ParseFloat(info.Item(section, name), 64)
		r.check(err)
		sum += figure
	}
	return sum
}

// serverCPU is the seconds of CPU time that the server has used, or 0 for a cluster.
func (r *rig) serverCPU() float64 {
	if r.server == nil {
		return 0
	}
	return r.serverFigure("CPU", "used_cpu_sys", "used_cpu_user")
}

func cluster(r *rig) (s site) {
	for _, primary := range redistest.StartCluster(r).Primaries {
		s = append(s, primary.Addr)
	}
	return s
}

func distant(r *rig) site {
	proxy := redistest.NewProxy(r, single(r)[0])
	proxy.SetDelay(time.Millisecond)
	return site{proxy.Addr}
}

// connect returns a go-redis client, with the default pool if poolSize is 0.
func (r *rig) connect(s site, poolSize int) redis.UniversalClient {
	client := redis.NewUniversalClient(&redis.UniversalOptions{Addrs: s, PoolSize: poolSize})
	r.Cleanup(func() { _ = client.Close() })
	return client
}

// autoPipelined returns a go-redis client that sends the commands of concurrent callers together.
func (r *rig) autoPipelined(s site) *redis.AutoPipeliner {
	client, err := r.connect(s, 0).AutoPipeline()
	r.check(err)
	return client
}

// namespace returns a new prefix, which keeps a contender's keys apart from the others'.
func (r *rig) namespace() string {
	r.namespaces++
	return fmt.Sprint("app", r.namespaces)
}

// newCache gives the cache a client of its own, with go-redis's default options.
func (r *rig) newCache(s site, namespace string, options ...runtime.Option) *runtime.Cache {
	cache, err := runtime.New(r.connect(s, 0), namespace, options...)
	r.check(err)
	r.Cleanup(func() { _ = cache.Close() })
	return cache
}

func (r *rig) wrap(s site, namespace string, origin *users.Origin, options ...runtime.Option) users.Store {
	return users.NewCachedStore(origin, r.newCache(s, namespace, options...))
}
