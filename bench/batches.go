package main

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"

	"github.com/cachegen/cachegen/bench/users"
)

// batches compares with a hand-written MGET of JSON rows, which has no tags to check.
func batches(callers int, tagged bool) func(*rig) comparison {
	return func(r *rig) comparison {
		const size = 100
		s, origin := single(r), &users.Origin{}
		store, client := r.wrap(s, origin), r.connect(s, peerPool)
		w, many := oneRow, store.Many
		if tagged {
			w, many = argumentTag, store.ManyTagged
		}
		byHand := textbook[users.User](client)
		r.warm(w.keys, w.getters(r, store, origin, []peer[users.User]{byHand})...)
		pick := func(random *rand.Rand) []int64 {
			ids, first := make([]int64, size), random.Int64N(w.keys)
			for i := range ids {
				ids[i] = 1 + (first+int64(i)*37)%w.keys
			}
			return ids
		}

		return r.raceHits(callers, origin, []contender{
			{"cachegen", func(random *rand.Rand) error {
				_, err := many(r.ctx, pick(random))
				return err
			}},
			{"MGET with JSON", func(random *rand.Rand) error {
				keys := make([]string, size)
				for i, id := range pick(random) {
					keys[i] = byHand.prefix + strconv.FormatInt(id, 10)
				}
				values, err := client.MGet(r.ctx, keys...).Result()
				rows := make([]*users.User, len(values))
				for i := 0; i < len(values) && err == nil; i++ {
					err = json.Unmarshal([]byte(values[i].(string)), &rows[i])
				}
				return err
			}},
		})
	}
}
