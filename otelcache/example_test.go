package otelcache_test

import (
	"context"
	"fmt"
	"log"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"go.opentelemetry.io/otel"

	"github.com/cachegen/cachegen/internal/godoc/greetings"
	"github.com/cachegen/cachegen/otelcache"
	"github.com/cachegen/cachegen/runtime"
)

func Example() {
	server, _ := miniredis.Run()
	defer server.Close()
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})

	observer, err := otelcache.New(otel.GetMeterProvider(), otel.GetTracerProvider())
	if err != nil {
		log.Panic(err)
	}
	cache, err := runtime.New(client, "shop", runtime.WithObserver(observer))
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = cache.Close() }()
	registration, err := observer.Watch(cache.Stats)
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = registration.Unregister() }()

	fmt.Println(greetings.NewCachedStore(greetings.Memory{"en": "hello"}, cache).Get(context.Background(), "en"))
	// Output:
	// the origin reads en
	// hello <nil>
}
