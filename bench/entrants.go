package main

import (
	"context"
	"strconv"
	"time"

	"github.com/cachegen/cachegen/bench/users"
	"github.com/cachegen/cachegen/runtime"
)

// repository is the rows as one process of a service sees them, through its cache.
type repository struct {
	get func(ctx context.Context, id int64) (*users.User, error)
	// getMany returns the rows in the order of ids.
	getMany func(ctx context.Context, ids []int64) ([]*users.User, error)
	// update changes the rows, in one transaction if there are several, and returns their versions.
	update func(ctx context.Context, ids []int64) ([]int64, error)
}

// entrant is a cache that can be put under a mix.
type entrant struct {
	name string
	open func(r *rig, s site, namespace string, origin *users.Origin) repository
	// delay is the time that its origin takes for a call.
	delay time.Duration
}

// methods is a read of users.Store and the write that evicts it.
type methods struct {
	get    func(users.Store, context.Context, int64) (*users.User, error)
	update func(users.Store, context.Context, int64) (int64, error)
}

var (
	byKey            = methods{users.Store.Get, users.Store.Update}
	byKeyLocal       = methods{users.Store.GetLocal, users.Store.UpdateLocal}
	byResultTag      = methods{users.Store.GetTagged, users.Store.UpdateTagged}
	byResultTagLocal = methods{users.Store.GetTaggedLocal, users.Store.UpdateTaggedLocal}
)

// on calls the methods on store. A nil cache runs transactions without caching anything.
func (m methods) on(store users.Store, cache *runtime.Cache) repository {
	updateEach := func(ctx context.Context, ids []int64) (versions []int64, err error) {
		versions = make([]int64, len(ids))
		for i := 0; i < len(ids) && err == nil; i++ {
			versions[i], err = m.update(store, ctx, ids[i])
		}
		return versions, err
	}
	return repository{
		get: func(ctx context.Context, id int64) (*users.User, error) {
			return m.get(store, ctx, id)
		},
		getMany: store.GetMany,
		update: func(ctx context.Context, ids []int64) (versions []int64, err error) {
			if len(ids) == 1 {
				return updateEach(ctx, ids)
			}
			err = cache.Tx(ctx, func(ctx context.Context) error {
				versions, err = updateEach(ctx, ids)
				return err
			})
			return versions, err
		},
	}
}

func wrapped(name string, through methods, options ...runtime.Option) entrant {
	open := func(r *rig, s site, namespace string, origin *users.Origin) repository {
		cache := r.newCache(s, namespace, options...)
		return through.on(users.NewCachedStore(origin, cache), cache)
	}
	return entrant{name: name, open: open}
}

// derived reads and writes through users.Joined, whose evictions come from table directives.
var derived = entrant{
	name: "cachegen",
	open: func(r *rig, s site, namespace string, origin *users.Origin) repository {
		store := users.NewCachedJoined(origin, r.newCache(s, namespace))
		update := func(ctx context.Context, ids []int64) ([]int64, error) {
			version, err := store.Update(ctx, ids[0])
			return []int64{version}, err
		}
		return repository{get: store.Get, update: update}
	},
}

var uncached = entrant{
	name: "no cache",
	open: func(_ *rig, _ site, _ string, origin *users.Origin) repository {
		return byKey.on(origin, nil)
	},
}

func peerEntrants(peers []peer[users.User]) (entrants []entrant) {
	for _, p := range peers {
		open := func(r *rig, s site, namespace string, origin *users.Origin) repository {
			return byHand(p.open(r, s), namespace, origin)
		}
		entrants = append(entrants, entrant{name: p.name, open: open})
	}
	return entrants
}

// byHand is what a peer's user writes: read through the cache, and delete keys after a write.
func byHand(cache peerCache[users.User], namespace string, origin *users.Origin) repository {
	updateOrigin := byKey.on(origin, nil).update
	return repository{
		get: func(ctx context.Context, id int64) (*users.User, error) {
			load := func() (*users.User, error) { return origin.Get(ctx, id) }
			return cache.get(ctx, peerKey(namespace, id), load)
		},
		update: func(ctx context.Context, ids []int64) ([]int64, error) {
			versions, err := updateOrigin(ctx, ids)
			if err != nil {
				return nil, err
			}
			return versions, cache.del(ctx, peerKeys(namespace, ids))
		},
	}
}

func peerKey(namespace string, id int64) string {
	return namespace + ":user:" + strconv.FormatInt(id, 10)
}

func peerKeys(namespace string, ids []int64) []string {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = peerKey(namespace, id)
	}
	return keys
}
