package sender

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	slotCount = 16384

	calmRefresh     = 10 * time.Second
	troubledRefresh = 200 * time.Millisecond
	// A frozen node holds a request for the slots for many seconds, so several may be under way.
	maxSlotRequests = 8
)

// topology groups keys by server. It only decides which commands share a queue and a breaker: the client routes them, so a stale
// topology costs speed and never correctness.
type topology struct {
	shards []*shard
	owners []uint16 // for each slot, an index into shards; nil until a cluster has answered
}

func (t *topology) shardOf(key string) *shard {
	if t.owners == nil {
		return t.shards[0]
	}
	return t.shards[t.owners[Slot(key)]]
}

// followCluster keeps the topology current.
func (s *Sender) followCluster() {
	ctx := s.workers.Context()
	answers := make(chan []redis.ClusterSlot, maxSlotRequests)
	ticker := time.NewTicker(troubledRefresh)
	defer ticker.Stop()
	var answered time.Time
	for asking := 0; ; {
		if asking < maxSlotRequests && (time.Since(answered) > calmRefresh || s.ServersDown() > 0) {
			asking++
			s.workers.Go(func() {
				slots, _ := s.clusterSlots(ctx) // the breaker reports a server that does not answer
				answers <- slots
			})
		}
		for ticked := false; !ticked; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				ticked = true
			case slots := <-answers:
				asking--
				if len(slots) > 0 {
					answered = time.Now()
					s.adopt(slots)
				}
			}
		}
	}
}

// clusterSlots presents a server that is no cluster as the owner of every slot.
func (s *Sender) clusterSlots(ctx context.Context) ([]redis.ClusterSlot, error) {
	whole := []redis.ClusterSlot{{End: slotCount - 1, Nodes: []redis.ClusterNode{{}}}}
	if s.single != nil {
		return whole, nil
	}
	if cluster, ok := s.client.(*redis.ClusterClient); ok && cluster.Options().ClusterSlots != nil {
		return cluster.Options().ClusterSlots(ctx)
	}
	slots, err := s.client.ClusterSlots(ctx).Result()
	if err != nil && strings.Contains(err.Error(), "cluster support disabled") {
		return whole, nil
	}
	return slots, err
}

func (s *Sender) adopt(slots []redis.ClusterSlot) {
	old := s.topology.Load()
	addrs, owners := primaries(slots)
	next := &topology{owners: owners}
	for i, key := range s.keyOnEach(len(addrs), owners) {
		at := slices.IndexFunc(old.shards, func(sh *shard) bool { return sh.addr == addrs[i] })
		if at < 0 {
			next.shards = append(next.shards, s.newShard(addrs[i], key))
			continue
		}
		old.shards[at].probeKey.Store(&key)
		next.shards = append(next.shards, old.shards[at])
	}
	s.topology.Store(next)

	for _, sh := range old.shards {
		if slices.Contains(next.shards, sh) {
			continue
		}
		sh.retired.Store(true)
		sh.dismissIdle()
		if cluster, ok := s.client.(*redis.ClusterClient); ok && old.owners != nil {
			cluster.ReloadState(s.workers.Context()) // or it keeps trying a lost primary until its own, slower refresh
		}
	}
}

// primaries lists the servers that own slots, in the order of their slots. A slot without an owner counts as the first one's.
func primaries(slots []redis.ClusterSlot) (addrs []string, owners []uint16) {
	owners = make([]uint16, slotCount)
	for _, span := range slices.SortedFunc(slices.Values(slots), func(a, b redis.ClusterSlot) int { return a.Start - b.Start }) {
		at := slices.Index(addrs, span.Nodes[0].Addr)
		if at < 0 {
			at, addrs = len(addrs), append(addrs, span.Nodes[0].Addr)
		}
		for slot := span.Start; slot <= span.End; slot++ {
			owners[slot] = uint16(at)
		}
	}
	return addrs, owners
}

// keyOnEach finds a probe key for each primary.
func (s *Sender) keyOnEach(count int, owners []uint16) []string {
	keys := make([]string, count)
	for n, missing := 0, count; missing > 0; n++ {
		key := s.ProbePrefix + strconv.Itoa(n)
		if at := owners[Slot(key)]; keys[at] == "" {
			keys[at] = key
			missing--
		}
	}
	return keys
}

// KeyOnEachServer asks for the topology, and returns keys that route a script to each primary in turn.
func (s *Sender) KeyOnEachServer(ctx context.Context) ([]string, error) {
	slots, err := s.clusterSlots(ctx)
	if err != nil {
		return nil, err
	}
	if len(slots) == 0 {
		return nil, ErrDown
	}
	addrs, owners := primaries(slots)
	return s.keyOnEach(len(addrs), owners), nil
}

// Slot is the cluster slot of a key. go-redis keeps its own function for this internal.
func Slot(key string) uint16 {
	if _, rest, found := strings.Cut(key, "{"); found {
		if tag, _, closed := strings.Cut(rest, "}"); closed && tag != "" {
			key = tag
		}
	}
	var crc uint16
	for i := range len(key) {
		crc = crc<<8 ^ crc16[byte(crc>>8)^key[i]]
	}
	return crc % slotCount
}

// crc16 is the table of CRC-16/XMODEM.
var crc16 = func() (table [256]uint16) {
	for i := range table {
		crc := uint16(i) << 8
		for range 8 {
			crc = crc<<1 ^ 0x1021*(crc>>15)
		}
		table[i] = crc
	}
	return table
}()
