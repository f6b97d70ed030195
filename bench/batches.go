package main

import (
	"encoding/json"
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
		r.warm(w.keys, w.getters(store, origin, []peer[users.User]{byHand})...)
		pick := func(by caller) []int64 {
			ids, first := make([]int64, size), by.Int64N(w.keys)
			for i := range ids {
				ids[i] = 1 + (first+int64(i)*37)%w.keys
			}
			return ids
		}

		return r.raceHits(callers, origin, []contender{
			{"cachegen", func(by caller) error {
				_, err := many(by.ctx, pick(by))
				return err
			}},
			{"MGET with JSON", func(by caller) error {
				keys := make([]string, size)
				for i, id := range pick(by) {
					keys[i] = byHand.prefix + strconv.FormatInt(id, 10)
				}
				values, err := client.MGet(by.ctx, keys...).Result()
				rows := make([]*users.User, len(values))
				for i := 0; i < len(values) && err == nil; i++ {
					err = json.Unmarshal([]byte(values[i].(string)), &rows[i])
				}
				return err
			}},
		})
	}
}
