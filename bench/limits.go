package main

import (
	"context"
	"slices"

	"github.com/cachegen/cachegen/bench/users"
)

// The contenders here are no caches. Each does only what no cache can avoid, so that its ratio to the
// fastest peer is the most that one could reach.

// bareGET is a round trip for a row's bytes, without decoding them.
func bareGET(r *rig) comparison {
	s, origin, namespace := single(r), &users.Origin{}, r.namespace()
	client := r.connect(s, 0)
	peers := oneRow.peerGetters(r, s, origin, redisPeers[users.User]())
	r.warm(oneRow.keys, oneRow.throughPeer("", textbook[users.User](client), namespace, origin).get)
	bare := getter{"a bare GET", func(ctx context.Context, id int64) error {
		return client.Get(ctx, peerKey(namespace, id)).Err()
	}}
	return oneRow.race(r, 1, origin, append([]getter{bare}, peers...))
}

// bareMap finds a row by its key in a map that has no lock, limit or expiry, and copies it for the caller.
func bareMap(r *rig) comparison {
	origin, namespace := &users.Origin{}, r.namespace()
	peers := oneLocalRow.peerGetters(r, single(r), origin, localPeers[users.User]())
	rows := make(map[string]*users.User)
	for id := range oneLocalRow.keys {
		row, err := origin.Get(r.ctx, id+1)
		r.check(err)
		rows[peerKey(namespace, id+1)] = row
	}
	get := func(id int64) *users.User {
		row := *rows[peerKey(namespace, id)]
		row.Roles, row.LastLogin = slices.Clone(row.Roles), new(*row.LastLogin)
		return &row
	}
	bare := getter{"a bare map", func(_ context.Context, id int64) error { return use(get(id)) }}
	return oneLocalRow.race(r, 64, origin, append([]getter{bare}, peers...))
}

// use is a variable, so that the compiler cannot keep a row off the heap, as it cannot behind an interface.
var use = func(*users.User) error { return nil }
