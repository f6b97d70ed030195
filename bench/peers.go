package main

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/bsm/redislock"
	rediscache "github.com/go-redis/cache/v9"
	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidisaside"
	"github.com/vmihailenco/msgpack/v5"
	zerocache "github.com/zeromicro/go-zero/core/stores/cache"
	zeroredis "github.com/zeromicro/go-zero/core/stores/redis"
	"github.com/zeromicro/go-zero/core/syncx"
)

const (
	peerTTL = 10 * time.Minute
	// peerPool gives each of 64 callers a connection, as go-redis's default does on a larger machine.
	peerPool = 64
)

// peer is another cache in its best ordinary set-up. All store MessagePack, except go-zero, whose
// JSON cannot be replaced.
type peer[V any] struct {
	name string
	open func(*rig, site) peerCache[V]
}

// peerCache is one process's client of a peer.
type peerCache[V any] struct {
	get func(ctx context.Context, key string, load func() (*V, error)) (*V, error)
	del func(ctx context.Context, keys []string) error
}

// redisPeers keep nothing in process memory.
func redisPeers[V any]() []peer[V] {
	return []peer[V]{
		{"go-redis/cache", func(r *rig, s site) peerCache[V] {
			return goRedisCache[V](&rediscache.Options{Redis: r.connect(s, peerPool)})
		}},
		{"go-redis/cache, pipelined", func(r *rig, s site) peerCache[V] {
			return goRedisCache[V](&rediscache.Options{Redis: r.autoPipelined(s)})
		}},
		{"rueidis", plainRueidis[V]},
		{"go-zero", goZero[V]},
		{"redislock, pipelined", func(r *rig, s site) peerCache[V] {
			return textbook[V](r.autoPipelined(s))
		}},
	}
}

// localPeers also keep values in process memory.
func localPeers[V any]() []peer[V] {
	return []peer[V]{
		{"rueidisaside", rueidisAside[V]},
		{"go-redis/cache with TinyLFU", func(r *rig, s site) peerCache[V] {
			local := rediscache.NewTinyLFU(100_000, time.Minute)
			return goRedisCache[V](&rediscache.Options{Redis: r.autoPipelined(s), LocalCache: local})
		}},
	}
}

func decode[V any](encoded []byte) (*V, error) {
	value := new(V)
	return value, msgpack.Unmarshal(encoded, value)
}

// loadAndStore returns the loaded value after it has passed its encoding to store.
func loadAndStore[V any](load func() (*V, error), store func([]byte) error) (*V, error) {
	value, err := load()
	if err != nil {
		return nil, err
	}
	encoded, err := msgpack.Marshal(value)
	if err != nil {
		return nil, err
	}
	return value, store(encoded)
}

// oneByOne deletes several keys with a library that takes one at a time.
func oneByOne(del func(context.Context, string) error) func(context.Context, []string) error {
	return func(ctx context.Context, keys []string) (err error) {
		for _, key := range keys {
			err = errors.Join(err, del(ctx, key))
		}
		return err
	}
}

func goRedisCache[V any](options *rediscache.Options) peerCache[V] {
	cache := rediscache.New(options)
	get := func(ctx context.Context, key string, load func() (*V, error)) (*V, error) {
		value := new(V)
		return value, cache.Once(&rediscache.Item{
			Ctx: ctx, Key: key, Value: value, TTL: peerTTL,
			Do: func(*rediscache.Item) (any, error) { return load() },
		})
	}
	return peerCache[V]{get, oneByOne(cache.Delete)}
}

// plainRueidis is GET, load and SET on a client that pipelines by itself. It takes no lock. It
// stands in for rueidisaside, which cannot wake a waiting caller without its client-side cache.
func plainRueidis[V any](r *rig, s site) peerCache[V] {
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: s, DisableCache: true})
	r.check(err)
	r.Cleanup(client.Close)
	get := func(ctx context.Context, key string, load func() (*V, error)) (*V, error) {
		encoded, err := client.Do(ctx, client.B().Get().Key(key).Build()).AsBytes()
		if rueidis.IsRedisNil(err) {
			return loadAndStore(load, func(encoded []byte) error {
				set := client.B().Set().Key(key).Value(rueidis.BinaryString(encoded)).Px(peerTTL)
				return client.Do(ctx, set.Build()).Error()
			})
		}
		if err != nil {
			return nil, err
		}
		return decode[V](encoded)
	}
	del := func(ctx context.Context, keys []string) error {
		return client.Do(ctx, client.B().Del().Key(keys...).Build()).Error()
	}
	return peerCache[V]{get, del}
}

func rueidisAside[V any](r *rig, s site) peerCache[V] {
	options := rueidis.ClientOption{InitAddress: s}
	client, err := rueidisaside.NewClient(rueidisaside.ClientOption{ClientOption: options})
	r.check(err)
	r.Cleanup(client.Close)
	typed := rueidisaside.NewTypedCacheAsideClient(client,
		func(value *V) (string, error) {
			encoded, err := msgpack.Marshal(value)
			return rueidis.BinaryString(encoded), err
		},
		func(text string) (*V, error) { return decode[V]([]byte(text)) })
	get := func(ctx context.Context, key string, load func() (*V, error)) (*V, error) {
		return typed.Get(ctx, peerTTL, key, func(context.Context, string) (*V, error) { return load() })
	}
	return peerCache[V]{get, oneByOne(typed.Del)}
}

func goZero[V any](r *rig, s site) peerCache[V] {
	// These are its defaults, less CLIENT SETINFO, whose failure on Redis 7.0 opens its breaker.
	config := zeroredis.RedisConf{
		Host: strings.Join(s, ","), Type: zeroredis.NodeType, PingTimeout: time.Second,
		Protocol: 3, MaintNotifications: "disabled", DisableIdentity: true,
	}
	if len(s) > 1 {
		config.Type = zeroredis.ClusterType
	}
	client, err := zeroredis.NewRedis(config)
	r.check(err)
	cache := zerocache.NewNode(client, syncx.NewSingleFlight(), zerocache.NewStat("bench"),
		sql.ErrNoRows, zerocache.WithExpiry(peerTTL))
	get := func(ctx context.Context, key string, load func() (*V, error)) (*V, error) {
		value := new(V)
		return value, cache.TakeCtx(ctx, value, key, func(any) error {
			loaded, err := load()
			if err == nil {
				*value = *loaded
			}
			return err
		})
	}
	del := func(ctx context.Context, keys []string) error { return cache.DelCtx(ctx, keys...) }
	return peerCache[V]{get, del}
}

// textbook is GET, lock, GET, load, SET and unlock.
func textbook[V any](client redis.Cmdable) peerCache[V] {
	locks := redislock.New(client)
	lookUp := func(ctx context.Context, key string) (*V, error) {
		encoded, err := client.Get(ctx, key).Bytes()
		if err != nil {
			return nil, err
		}
		return decode[V](encoded)
	}
	get := func(ctx context.Context, key string, load func() (*V, error)) (*V, error) {
		if value, err := lookUp(ctx, key); !errors.Is(err, redis.Nil) {
			return value, err
		}
		retry := &redislock.Options{RetryStrategy: redislock.LinearBackoff(5 * time.Millisecond)}
		lock, err := locks.Obtain(ctx, key+":lock", 10*time.Second, retry)
		if err != nil {
			return nil, err
		}
		defer func() { _ = lock.Release(ctx) }()
		if value, err := lookUp(ctx, key); !errors.Is(err, redis.Nil) {
			return value, err
		}
		return loadAndStore(load, func(encoded []byte) error {
			return client.Set(ctx, key, encoded, peerTTL).Err()
		})
	}
	del := func(ctx context.Context, keys []string) error { return client.Del(ctx, keys...).Err() }
	return peerCache[V]{get, del}
}
