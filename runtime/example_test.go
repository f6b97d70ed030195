package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/internal/godoc/greetings"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/observe"
)

// start returns a cache on an embedded Redis, and a generated wrapper around an origin that prints when it is read.
func start(options ...runtime.Option) (*runtime.Cache, *greetings.CachedStore, greetings.Memory, func()) {
	server, err := miniredis.Run()
	if err != nil {
		log.Panic(err)
	}
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	cache, err := runtime.New(client, "app", append(options, runtime.WithTimeout(time.Minute))...)
	if err != nil {
		log.Panic(err)
	}
	origin := greetings.Memory{"en": "hello"}
	return cache, greetings.NewCachedStore(origin, cache), origin, func() {
		if err := errors.Join(cache.Close(), client.Close()); err != nil {
			log.Panic(err)
		}
		server.Close()
	}
}

var ctx = context.Background()

func ExampleNew() {
	server, _ := miniredis.Run()
	defer server.Close()

	cache, err := runtime.New(redis.NewClient(&redis.Options{Addr: server.Addr()}), "app", runtime.WithTimeout(time.Minute))
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = cache.Close() }()
	var store greetings.Store = greetings.NewCachedStore(greetings.Memory{"en": "hello"}, cache)

	fmt.Println(store.Get(ctx, "en"))
	fmt.Println(store.Get(ctx, "en"))
	// Output:
	// the origin reads en
	// hello <nil>
	// hello <nil>
}

func ExampleCache_Tx() {
	cache, store, _, stop := start()
	defer stop()

	err := cache.Tx(ctx, func(ctx context.Context) error {
		// Begin the database's transaction here, and commit it before returning.
		err := store.Set(ctx, "en", "hi")
		fmt.Println("evictions inside:", cache.Stats().Methods["greetings.Store.Set"].Evictions)
		return err
	})
	fmt.Println("evictions after:", cache.Stats().Methods["greetings.Store.Set"].Evictions, err)
	// Output:
	// evictions inside: 0
	// evictions after: 1 <nil>
}

func ExampleBypass() {
	_, store, origin, stop := start()
	defer stop()

	fmt.Println(store.Get(ctx, "en"))
	origin["en"] = "changed behind the cache"
	fmt.Println(store.Get(runtime.Bypass(ctx), "en"))
	// Output:
	// the origin reads en
	// hello <nil>
	// the origin reads en
	// changed behind the cache <nil>
}

func ExampleCache_Stats() {
	cache, store, _, stop := start()
	defer stop()

	for range 3 {
		_, _ = store.Get(ctx, "en")
	}
	stats := cache.Stats().Methods["greetings.Store.Get"]
	fmt.Println(stats.Misses, "miss,", stats.Hits, "hits")
	// Output:
	// the origin reads en
	// 1 miss, 2 hits
}

func ExampleCache_FlushTag() {
	cache, store, origin, stop := start()
	defer stop()

	_, _ = store.Get(ctx, "en")
	origin["en"] = "restored from a backup"
	if err := cache.FlushTag(ctx, runtime.Tag{Name: "language", Args: []string{"en"}}); err != nil {
		log.Panic(err)
	}
	fmt.Println(store.Get(ctx, "en"))
	// Output:
	// the origin reads en
	// the origin reads en
	// restored from a backup <nil>
}

func ExampleWithAudit() {
	found := make(chan observe.Mismatch, 1)
	_, store, origin, stop := start(runtime.WithAudit(1, func(m observe.Mismatch) { found <- m }))
	defer stop()

	_, _ = store.Get(ctx, "en")
	origin["en"] = "written without an eviction"
	_, _ = store.Get(ctx, "en")
	fmt.Println("stale:", (<-found).Method)
	// Output:
	// the origin reads en
	// the origin reads en
	// stale: greetings.Store.Get
}
