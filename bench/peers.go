package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/bsm/redislock"
	rediscache "github.com/go-redis/cache/v9"
	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidisaside"
	"github.com/zeromicro/go-zero/core/logx"
	zerocache "github.com/zeromicro/go-zero/core/stores/cache"
	zeroredis "github.com/zeromicro/go-zero/core/stores/redis"
	"github.com/zeromicro/go-zero/core/syncx"
)

const (
	peerTTL = 10 * time.Minute
	// peerPool gives each of 64 callers a connection, which go-redis's default does not on a small machine.
	peerPool = 64
	// autoPipelined marks a contender on go-redis's experimental AutoPipeline client, which no peer's README uses.
	autoPipelined = ", auto-pipelined"
)

// peer is another cache, used as its README shows. Each returns a decoded value.
type peer[V any] struct {
	name string
	// prefix keeps its keys from the other peers'.
	prefix string
	get    func(ctx context.Context, key string, load func() (*V, error)) (*V, error)
	del    func(ctx context.Context, key string) error
}

// redisPeers use Redis only.
func redisPeers[V any](r *rig, s site) []peer[V] {
	pipelined, err := r.connect(s, 0).AutoPipeline()
	r.check(err)
	return []peer[V]{
		goRedisCache[V]("go-redis/cache", "shop:a:", &rediscache.Options{Redis: r.connect(s, peerPool)}),
		goRedisCache[V]("go-redis/cache"+autoPipelined, "shop:b:", &rediscache.Options{Redis: pipelined}),
		rueidisAside[V](r, s, false),
		goZero[V](r, s),
		textbook[V](r.connect(s, peerPool)),
	}
}

// localPeers also keep entries in process memory.
func localPeers[V any](r *rig, s site) []peer[V] {
	options := &rediscache.Options{Redis: r.connect(s, peerPool), LocalCache: rediscache.NewTinyLFU(100_000, peerTTL)}
	return []peer[V]{goRedisCache[V]("go-redis/cache", "shop:a:", options), rueidisAside[V](r, s, true)}
}

func goRedisCache[V any](name, prefix string, options *rediscache.Options) peer[V] {
	cache := rediscache.New(options)
	return peer[V]{name, prefix, func(ctx context.Context, key string, load func() (*V, error)) (*V, error) {
		value := new(V)
		return value, cache.Once(&rediscache.Item{
			Ctx: ctx, Key: key, Value: value, TTL: peerTTL, Do: func(*rediscache.Item) (any, error) { return load() },
		})
	}, cache.Delete}
}

// rueidisAside needs its client-side cache to wake waiters, so without it no two callers may miss one key.
func rueidisAside[V any](r *rig, s site, clientSide bool) peer[V] {
	client, err := rueidisaside.NewClient(rueidisaside.ClientOption{ClientOption: rueidis.ClientOption{InitAddress: s, DisableCache: !clientSide}})
	r.check(err)
	r.Cleanup(client.Close)
	typed := rueidisaside.NewTypedCacheAsideClient(client,
		func(value *V) (string, error) {
			b, err := json.Marshal(value)
			return rueidis.BinaryString(b), err
		},
		func(text string) (*V, error) {
			value := new(V)
			return value, json.Unmarshal([]byte(text), value)
		})
	return peer[V]{"rueidisaside", "shop:c:", func(ctx context.Context, key string, load func() (*V, error)) (*V, error) {
		return typed.Get(ctx, peerTTL, key, func(context.Context, string) (*V, error) { return load() })
	}, typed.Del}
}

func goZero[V any](r *rig, s site) peer[V] {
	logx.Disable()
	// Its defaults, and no CLIENT SETINFO, whose failure on Redis 7.0 opens its breaker.
	config := zeroredis.RedisConf{
		Host: strings.Join(s, ","), Type: zeroredis.NodeType, PingTimeout: time.Second, Protocol: 3, MaintNotifications: "disabled", DisableIdentity: true,
	}
	if len(s) > 1 {
		config.Type = zeroredis.ClusterType
	}
	client, err := zeroredis.NewRedis(config)
	r.check(err)
	cache := zerocache.NewNode(client, syncx.NewSingleFlight(), zerocache.NewStat("bench"), sql.ErrNoRows, zerocache.WithExpiry(peerTTL))
	return peer[V]{"go-zero", "shop:d:", func(ctx context.Context, key string, load func() (*V, error)) (*V, error) {
		value := new(V)
		return value, cache.TakeCtx(ctx, value, key, func(any) error {
			loaded, err := load()
			if err == nil {
				*value = *loaded
			}
			return err
		})
	}, func(ctx context.Context, key string) error { return cache.DelCtx(ctx, key) }}
}

// textbook is GET, lock, GET, load, SET and unlock, with JSON.
func textbook[V any](client redis.UniversalClient) peer[V] {
	locks := redislock.New(client)
	lookUp := func(ctx context.Context, key string) (*V, error) {
		b, err := client.Get(ctx, key).Bytes()
		if err != nil {
			return nil, err
		}
		value := new(V)
		return value, json.Unmarshal(b, value)
	}
	return peer[V]{"textbook", "shop:e:", func(ctx context.Context, key string, load func() (*V, error)) (*V, error) {
		if value, err := lookUp(ctx, key); !errors.Is(err, redis.Nil) {
			return value, err
		}
		lock, err := locks.Obtain(ctx, key+":lock", 10*time.Second, &redislock.Options{RetryStrategy: redislock.LinearBackoff(5 * time.Millisecond)})
		if err != nil {
			return nil, err
		}
		defer func() { _ = lock.Release(ctx) }()
		if value, err := lookUp(ctx, key); !errors.Is(err, redis.Nil) {
			return value, err
		}
		value, err := load()
		if err != nil {
			return nil, err
		}
		b, err := json.Marshal(value)
		return value, errors.Join(err, client.Set(ctx, key, b, peerTTL).Err())
	}, func(ctx context.Context, key string) error { return client.Del(ctx, key).Err() }}
}
