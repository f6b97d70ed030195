package sender

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// lonelyStreak is how many reads in a row must find the shard idle before one is sent directly.
	lonelyStreak = 100
	// directLimit bounds a direct read, which cannot notice that its caller was cancelled.
	directLimit = 10 * time.Millisecond
	// directPenalty is how many reads use a lane after a direct one has failed, since that costs a connection.
	directPenalty = 1000
)

// direct is the state of reads that run on their caller's goroutine. Handing over to a lane and back wakes two threads, which is a
// third of a lone caller's round trip to a Redis nearby. Guarded by shard.mu.
type direct struct {
	lonely   int
	running  bool
	lastTrip time.Duration

	// client is a copy of the user's, with its connections and hooks, that obeys ctx's deadline. The two serve the reads of half that
	// time, which spares each a timer.
	client *redis.Client
	ctx    context.Context
	cancel context.CancelFunc
	made   time.Duration
}

func (sh *shard) busy() bool { return sh.direct.running || len(sh.queued)+len(sh.flying) > 0 }

// getDirectly reports false, with the reads untouched, if they must take a lane after all.
func (sh *shard) getDirectly(ctx context.Context, reads []Read) bool {
	if len(reads) == 0 || ctx.Err() != nil || slices.ContainsFunc(reads, func(r Read) bool { return r.Err != nil }) {
		return false
	}
	limit := min(directLimit, sh.sender.Timeout/10)
	client, bounded := sh.beginDirect(limit)
	if client == nil {
		return false
	}
	answered := false
	defer func() {
		sh.mu.Lock()
		defer sh.mu.Unlock()
		if sh.direct.running = false; !answered {
			sh.direct.lonely = -directPenalty
		}
	}()

	args := append(make([]any, 0, 1+len(reads)), "mget")
	for i := range reads {
		args = append(args, reads[i].Key)
	}
	mget := redis.NewStringSliceCmd(bounded, args...)
	if client.Process(bounded, mget) != nil || len(mget.Val()) != len(reads) {
		return false
	}
	for i, value := range mget.Val() {
		reads[i].Value = value
	}
	answered = true
	return true
}

// beginDirect returns nil unless the caller is alone, and Redis healthy and near.
func (sh *shard) beginDirect(limit time.Duration) (*redis.Client, context.Context) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	d := &sh.direct
	if sh.busy() {
		return nil, nil
	}
	if d.lonely < lonelyStreak {
		d.lonely++
		return nil, nil
	}
	at := now()
	if d.lastTrip > limit/8 || sh.needsProbe(at) {
		return nil, nil
	}
	if d.ctx == nil || at-d.made > limit/2 {
		if d.cancel != nil {
			d.cancel()
		}
		d.ctx, d.cancel = context.WithTimeout(uncached, limit)
		d.client, d.made = sh.sender.single.WithTimeout(limit), at
		d.client.Options().ContextTimeoutEnabled = true // of the copy's own options
	}
	d.running = true
	return d.client, d.ctx
}
