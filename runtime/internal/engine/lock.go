package engine

import (
	"context"
	"encoding/hex"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/store"
	"github.com/cachegen/cachegen/runtime/observe"
)

// claim is an item that a request is about to load.
type claim struct {
	item *Item
	key  string
	// flight is nil if the load is for this caller alone.
	flight *flight
	// lock is nil if the load will not be stored.
	lock store.Lock
	// The lock is at lockKey. That is the entry's own key, unless something must stay there during the
	// load: an expired entry that is still served, or a lock that is being overtaken. The fence is then
	// the start of that value.
	lockKey, fence string
}

// lock sorts the misses into those that this request must load, and those that it must wait for.
// Callers in one process first agree on a leader for each key, and only leaders go to Redis.
func (r *Request) lock(ctx context.Context, misses []*Item) (mine *load, others []*Item) {
	mine = r.newLoad()
	var contested []claim
	for _, item := range misses {
		c := r.newClaim(item)
		switch {
		case item.alone || item.state == withheld:
			mine.claims = append(mine.claims, c)
		case !r.Cache.flights.join(item, r.Cache.Config.MaxWait):
			others = append(others, item)
		default:
			c.flight = item.flight
			contested = append(contested, c)
		}
	}

	taken := r.obtain(ctx, mine, contested)
	overtakers, parked := r.watch(ctx, mine, taken)
	parked = append(parked, r.obtain(ctx, mine, overtakers)...)
	for _, c := range parked {
		r.Cache.flights.park(c.flight, c.item.holder, r.pollAfter(c.item))
		others = append(others, c.item)
	}
	return mine, others
}

// lockWithoutWaiting returns a load of all the items, which has the locks that were free.
func (r *Request) lockWithoutWaiting(ctx context.Context, items []*Item) *load {
	claims := make([]claim, len(items))
	for i, item := range items {
		claims[i] = r.newClaim(item)
	}
	l := r.newLoad()
	taken := r.obtain(ctx, l, claims)
	l.claims = append(l.claims, taken...)
	return l
}

func (r *Request) newClaim(item *Item) claim {
	c := claim{item: item, key: item.Key, lockKey: item.Key}
	if item.state == stale {
		// The fence in the name keeps a leftover lock from holding up the next entry's refresh.
		c.fence = entry.Fence(item.found)
		c.lockKey = r.Cache.Space.Side(c.key, "refresh:"+hex.EncodeToString([]byte(c.fence[len(c.fence)-8:])))
	}
	return c
}

// obtain tries for each claim's lock, and in the same round trip reads the versions that its entry
// will depend on. It adds the claims to the load, except for those whose key is taken.
func (r *Request) obtain(ctx context.Context, l *load, claims []claim) (taken []claim) {
	var locking []store.Claim
	var tried []claim
	wanted := store.Wanted{}
	for _, c := range claims {
		item := c.item
		switch {
		case item.state == unavailable:
			l.claims = append(l.claims, c)
		case item.state == locked && c.fence == "":
			taken = append(taken, c)
		default:
			wish := store.Claim{Key: c.lockKey}
			if c.fence == "" {
				wish.Unusable = item.found
			}
			locking, tried = append(locking, wish), append(tried, c)
			wanted.Tags = append(append(wanted.Tags, item.Tags...), item.likelyTags...)
		}
	}
	if tried == nil {
		return taken
	}

	wanted.Epochs, wanted.TTL, wanted.LoadTime = r.Epochs(true), r.method.versionTTL(), r.method.loadTime()
	attempts, versions := r.Cache.Store.Lock(locking, wanted)
	l.addVersions(versions)
	r.doubleCheckFences(ctx, tried, attempts)
	for i, c := range tried {
		c.lock = attempts[i].Lock
		if err := attempts[i].Err; err != nil {
			r.fallBack(ctx, c.item)
		} else if c.lock == nil {
			taken = append(taken, c)
			continue
		}
		l.claims = append(l.claims, c)
	}
	return taken
}

// doubleCheckFences is the double-check for locks on side keys. It gives up those whose fence has
// gone meanwhile, because another process has just finished the same work.
func (r *Request) doubleCheckFences(ctx context.Context, claims []claim, attempts []store.Attempt) {
	var reads []store.Read
	var checked []int
	for i, c := range claims {
		if c.fence != "" && attempts[i].Lock != nil {
			reads, checked = append(reads, store.Read{Key: c.key}), append(checked, i)
		}
	}
	if reads == nil {
		return
	}
	r.get(ctx, reads)
	var needless []store.Fill
	for n, i := range checked {
		if reads[n].Err == nil && !strings.HasPrefix(reads[n].Value, claims[i].fence) {
			needless = append(needless, store.Fill{Key: claims[i].key, Lock: attempts[i].Lock})
			attempts[i].Lock = nil
		}
	}
	r.Cache.Store.Fill(needless)
}

const (
	// A process that has waited for this many loads of others, and got nothing from them, loads
	// without the lock. Otherwise a key that is written often could starve it.
	maxFruitlessWaits = 2
	// maxEmptyRounds is the same for rounds in which the key changed hands too fast to wait for anybody.
	maxEmptyRounds = 10
)

// watch finds out who holds the locks that could not be had, and asks for a wake-up. A claim then
// waits, or overtakes a load that has run too long, or joins the load without a lock.
func (r *Request) watch(ctx context.Context, l *load, taken []claim) (overtakers, parked []claim) {
	if len(taken) == 0 {
		return nil, nil
	}
	watches := make([]store.Watch, len(taken))
	for i, c := range taken {
		watches[i] = store.Watch{Key: c.key, LockKey: c.lockKey}
	}
	r.Cache.Store.Watch(ctx, watches)

	for i, c := range taken {
		item := c.item
		item.noteHolder(watches[i].Holder)
		round := r.overtakingRound(item)
		switch {
		case ctx.Err() != nil:
			parked = append(parked, c)
		case watches[i].Err != nil:
			r.fallBack(ctx, item)
			l.claims = append(l.claims, c)
		case item.holders > maxFruitlessWaits || item.emptyRounds > maxEmptyRounds:
			l.claims = append(l.claims, c)
		case round > 0:
			overtakers = append(overtakers, r.overtaker(c, round))
		default:
			parked = append(parked, c)
		}
	}
	return overtakers, parked
}

// overtakingRound is 0 until the holder's load has run for MaxWait. It then grows each time that the
// load's age doubles, and from eight times MaxWait at a steady pace.
func (r *Request) overtakingRound(item *Item) int {
	if item.holder == "" {
		return 0
	}
	waits := uint(item.holderAge() / r.Cache.Config.MaxWait)
	return bits.Len(min(waits, maxPatience)) + int(waits/maxPatience)
}

// overtaker claims a key that a slow load holds. The side lock admits one overtaker in the fleet for
// each round. It does not steal the lock, so the slow load can still be stored. Instead it stores
// against that lock: if that is still in place, nothing has evicted the key since this load began.
func (r *Request) overtaker(c claim, round int) claim {
	holder := c.item.holder
	if c.fence == "" {
		c.fence = holder
	}
	name := hex.EncodeToString([]byte(holder[len(store.Marker):])) + ":" + strconv.Itoa(round)
	c.lockKey = r.Cache.Space.Side(c.key, "overtake:"+name)
	return c
}

// pollAfter is how long to wait for a wake-up. None is sent when a lock expires or is evicted.
func (r *Request) pollAfter(item *Item) time.Duration {
	if item.holder == "" {
		return 0
	}
	shortest := 5 * time.Millisecond
	if r.Cache.Fleet.Subscribed() {
		shortest = 50 * time.Millisecond
	}
	return min(max(item.holderAge()/2, shortest), longestPoll)
}

// fallBack gives up on Redis for an item.
func (r *Request) fallBack(ctx context.Context, item *Item) {
	item.state = unavailable
	r.Count(ctx, observe.Fallback, 1)
}
