// Shop measures a small catalog service with and without its generated cache. It runs on embedded SQLite, and on an
// embedded Redis or the one at REDIS_URL, where it keeps to a namespace of its own and empties that afterwards.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime"
)

// replicas is the number of instances of the service. Each has its own cache, as a process would.
const replicas = 4

func main() {
	if err := run(context.Background(), os.Stdout, os.Getenv("REDIS_URL")); err != nil {
		fmt.Fprintln(os.Stderr, "shop:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, redisURL string) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	client, err := connect(ctx, redisURL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, client.Close()) }()
	origin, err := openCatalog(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, origin.db.Close()) }()

	namespace := "cachegen-demo-" + rand.Text()[:8]
	plain := &service{origin: origin, client: client, namespace: namespace}
	wrapped := &service{origin: origin, client: client, namespace: namespace}
	defer func() { err = errors.Join(err, wrapped.close(ctx)) }()
	// Redis may share the machine with hundreds of callers, so it gets longer than the default to answer.
	options := []runtime.Option{runtime.WithTimeout(5 * time.Second)}
	if redisURL == "" {
		// Each replica would warn that it cannot tell when the embedded server restarts, which it never does.
		options = append(options, runtime.WithLogger(slog.New(slog.DiscardHandler)))
	}
	for range replicas {
		cache, err := runtime.New(client, namespace, options...)
		if err != nil {
			return err
		}
		wrapped.caches = append(wrapped.caches, cache)
		wrapped.catalogs = append(wrapped.catalogs, NewCachedCatalog(origin, cache))
		plain.catalogs = append(plain.catalogs, origin)
	}
	// The first miss would start this in the background, and its query would be counted.
	if err := NewCachedCatalog(origin, wrapped.caches[0]).RebuildBloomProduct(ctx); err != nil {
		return err
	}
	return compare(ctx, out, plain, wrapped)
}

// compare plays each scene on both services, and prints a line for it.
func compare(ctx context.Context, out io.Writer, plain, wrapped *service) error {
	const line = "%-14s %-50s %13s %16s\n"
	if _, err := fmt.Fprintf(out, line, "", fmt.Sprintf("%d replicas, one database, one Redis", replicas), "without", "with cachegen"); err != nil {
		return err
	}
	for _, scene := range scenes {
		without, errWithout := scene.play(plain, ctx)
		with, errWith := scene.play(wrapped, ctx)
		if err := errors.Join(errWithout, errWith); err != nil {
			return fmt.Errorf("%s: %w", scene.name, err)
		}
		if _, err := fmt.Fprintf(out, line, scene.name, scene.story, without, with); err != nil {
			return err
		}
	}
	return nil
}

// service is the shop's replicas. Without caches, they all call the origin directly.
type service struct {
	catalogs  []Catalog
	caches    []*runtime.Cache
	origin    *sqliteCatalog
	client    *redis.Client
	namespace string
}

// close leaves nothing in Redis. Flush would keep the keys through which the replicas know of each other.
func (s *service) close(ctx context.Context) (err error) {
	for _, cache := range s.caches {
		err = errors.Join(err, cache.Close())
	}
	keys := s.client.Scan(ctx, 0, s.namespace+":*", 1000).Iterator()
	for key := range keys.Vals(ctx) {
		err = errors.Join(err, s.client.Del(ctx, key).Err())
	}
	return errors.Join(err, keys.Err())
}
