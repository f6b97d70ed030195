package main

import (
	"context"
	"fmt"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

// connect returns a client of the server at url or, if that is empty, of an embedded one that lives as long as ctx.
func connect(ctx context.Context, url string) (*redis.Client, error) {
	if url == "" {
		server, err := miniredis.Run()
		if err != nil {
			return nil, err
		}
		go keepTime(ctx, server)
		return redis.NewClient(&redis.Options{Addr: server.Addr()}), nil
	}

	options, err := redis.ParseURL(url)
	if err != nil {
		return nil, fmt.Errorf("REDIS_URL: %w", err)
	}
	client := redis.NewClient(options)
	// A service would carry on without Redis, but the demo would have nothing to show.
	if err := client.Ping(ctx).Err(); err != nil {
		_ = client.Close()
		return nil, fmt.Errorf("REDIS_URL: %w", err)
	}
	return client, nil
}

// keepTime expires the embedded server's keys. Its own clock would walk all of them on every command.
func keepTime(ctx context.Context, server *miniredis.Miniredis) {
	defer server.Close()
	const step = 100 * time.Millisecond
	for tick := time.Tick(step); ; {
		select {
		case <-tick:
			server.FastForward(step)
		case <-ctx.Done():
			return
		}
	}
}
