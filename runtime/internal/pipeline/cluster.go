package pipeline

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	calmRefresh     = 10 * time.Second
	troubledRefresh = 200 * time.Millisecond
	// A frozen node holds a request for the slots for many seconds, so several may be under way.
	maxSlotRequests = 8
)

// topology groups keys by server. It only decides which commands share a queue and a breaker: the
// client routes them, so an old topology does not misdirect a command.
type topology struct {
	servers []*Server
	owners  []uint16 // for each slot, an index into servers; nil until a cluster has answered
}

func (t *topology) serverOf(key string) *Server {
	if t.owners == nil {
		return t.servers[0]
	}
	return t.servers[t.owners[Slot(key)]]
}

// Servers returns the primaries, or none if a cluster has not described itself yet. It waits for
// that only during the pipeline's first timeout.
func (p *Pipeline) Servers() []*Server {
	select {
	case <-p.discovered:
	case <-time.After(time.Until(p.started.Add(p.config.Timeout))):
	case <-p.workers.Context().Done():
	}
	if t := p.topology.Load(); p.single != nil || t.owners != nil {
		return t.servers
	}
	return nil
}

// ServersDown counts the open breakers.
func (p *Pipeline) ServersDown() int {
	down := 0
	for _, server := range p.topology.Load().servers {
		if server.Down() {
			down++
		}
	}
	return down
}

// followCluster keeps the topology current.
func (p *Pipeline) followCluster() {
	ctx := p.workers.Context()
	answers := make(chan []redis.ClusterSlot, maxSlotRequests)
	asking := 0
	ask := func() {
		asking++
		p.workers.Go(func() {
			slots, err := p.clusterSlots(ctx)
			p.logRefusal(err) // the breaker reports a server that does not answer
			answers <- slots
		})
	}

	ticker := time.NewTicker(troubledRefresh)
	defer ticker.Stop()
	var answered time.Time
	ask()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if asking < maxSlotRequests && (time.Since(answered) > calmRefresh || p.ServersDown() > 0) {
				ask()
			}
			if cluster, ok := p.client.(*redis.ClusterClient); ok && p.ServersDown() > 0 {
				// A client that has asked a removed node for the slots has none, and is slow to ask again.
				cluster.ReloadState(ctx)
			}
		case slots := <-answers:
			asking--
			if len(slots) > 0 {
				answered = time.Now()
				p.adopt(slots)
			}
		}
	}
}

// clusterSlots presents a server that is no cluster as the owner of every slot.
func (p *Pipeline) clusterSlots(ctx context.Context) ([]redis.ClusterSlot, error) {
	whole := []redis.ClusterSlot{{End: slotCount - 1, Nodes: []redis.ClusterNode{{}}}}
	if p.single != nil {
		return whole, nil
	}
	if cluster, ok := p.client.(*redis.ClusterClient); ok && cluster.Options().ClusterSlots != nil {
		return cluster.Options().ClusterSlots(ctx)
	}
	slots, err := p.client.ClusterSlots(ctx).Result()
	if IsReply(err, "cluster support disabled") {
		return whole, nil
	}
	return slots, err
}

func (p *Pipeline) adopt(slots []redis.ClusterSlot) {
	old := p.topology.Load()
	addrs, owners := primaries(slots)
	next := &topology{owners: owners}
	for i, key := range p.keyOnEach(len(addrs), owners) {
		at := slices.IndexFunc(old.servers, func(s *Server) bool { return s.addr == addrs[i] })
		if at < 0 {
			next.servers = append(next.servers, p.newServer(addrs[i], key))
			continue
		}
		old.servers[at].key.Store(&key)
		next.servers = append(next.servers, old.servers[at])
	}
	p.topology.Store(next)
	if old.owners == nil {
		close(p.discovered)
	}
	if !slices.Equal(old.servers, next.servers) {
		p.config.Changed()
	}

	for _, server := range old.servers {
		if slices.Contains(next.servers, server) {
			continue
		}
		server.retired.Store(true)
		server.dismissIdle()
		if cluster, ok := p.client.(*redis.ClusterClient); ok && old.owners != nil {
			cluster.ReloadState(p.workers.Context()) // or it keeps trying a lost primary for longer
		}
	}
}

// primaries lists the servers that own slots, in the order of their slots. A slot without an owner
// counts as the first one's.
func primaries(slots []redis.ClusterSlot) (addrs []string, owners []uint16) {
	owners = make([]uint16, slotCount)
	byStart := func(a, b redis.ClusterSlot) int { return a.Start - b.Start }
	for _, span := range slices.SortedFunc(slices.Values(slots), byStart) {
		at := slices.Index(addrs, span.Nodes[0].Addr)
		if at < 0 {
			at = len(addrs)
			addrs = append(addrs, span.Nodes[0].Addr)
		}
		for slot := span.Start; slot <= span.End; slot++ {
			owners[slot] = uint16(at)
		}
	}
	return addrs, owners
}

// keyOnEach finds a [Server.Key] for each primary.
func (p *Pipeline) keyOnEach(count int, owners []uint16) []string {
	keys := make([]string, count)
	for n, missing := 0, count; missing > 0; n++ {
		key := p.config.KeyPrefix + strconv.Itoa(n)
		if at := owners[Slot(key)]; keys[at] == "" {
			keys[at] = key
			missing--
		}
	}
	return keys
}

// ServerKeys asks for the topology now, and returns the [Server.Key] of each primary.
func (p *Pipeline) ServerKeys(ctx context.Context) ([]string, error) {
	slots, err := p.clusterSlots(ctx)
	if err != nil {
		return nil, err
	}
	if len(slots) == 0 {
		return nil, ErrDown
	}
	addrs, owners := primaries(slots)
	return p.keyOnEach(len(addrs), owners), nil
}
