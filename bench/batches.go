package main

import (
	"context"

	"github.com/redis/go-redis/v9"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/cachegen/cachegen/bench/users"
)

// openMGET reads with one MGET, loads the missing rows together, and stores them in one pipeline.
func openMGET(r *rig, s site, namespace string, origin *users.Origin) repository {
	client := r.connect(s, peerPool)
	getMany := func(ctx context.Context, ids []int64) ([]*users.User, error) {
		values, err := client.MGet(ctx, peerKeys(namespace, ids)...).Result()
		if err != nil {
			return nil, err
		}
		found := make([]*users.User, len(ids))
		var missing []int64
		for i, value := range values {
			text, ok := value.(string)
			if !ok {
				missing = append(missing, ids[i])
			} else if found[i], err = decode[users.User]([]byte(text)); err != nil {
				return nil, err
			}
		}
		if len(missing) == 0 {
			return found, nil
		}
		loaded, err := origin.GetMany(ctx, missing)
		if err != nil {
			return nil, err
		}
		next := 0
		for i := range found {
			if found[i] == nil {
				found[i] = loaded[next]
				next++
			}
		}
		return found, storeAll(ctx, client.Pipeline(), namespace, loaded)
	}

	repo := byHand(textbook[users.User](client), namespace, origin)
	repo.getMany = getMany
	return repo
}

func storeAll(ctx context.Context, pipe redis.Pipeliner, namespace string, rows []*users.User) error {
	for _, user := range rows {
		encoded, err := msgpack.Marshal(user)
		if err != nil {
			return err
		}
		pipe.Set(ctx, peerKey(namespace, user.ID), encoded, peerTTL)
	}
	_, err := pipe.Exec(ctx)
	return err
}
