package fleet

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// servers is what this process knows of each primary, by a key that survives a failover.
//
// A server that restarts from a snapshot, or a replica that is promoted, may hold entries whose
// evictions it never saw. So each server's data says which server it was written on. The first
// process to find it on another marks it dirty, and nobody reads it until somebody has swept it.
type servers struct {
	lastEviction atomic.Int64

	mu    sync.Mutex
	known map[string]store.ServerMemory

	// These belong to the heartbeat.
	marks                      map[string]string
	home                       string
	saidAnonymous, saidUntimed bool
}

func (f *Fleet) describeServers(b *store.Beat) {
	s := &f.servers
	s.mu.Lock()
	defer s.mu.Unlock()
	b.Servers = maps.Clone(s.known)
	b.SinceEvicted = clock.Now() - time.Duration(s.lastEviction.Load())
	if s.lastEviction.Load() == 0 {
		b.SinceEvicted = time.Since(time.UnixMilli(0)) + 24*time.Hour // before any mark
	}
}

// checkServers vouches for the servers that answered and are clean, and sweeps the dirty ones.
func (f *Fleet) checkServers(states map[string]store.ServerState, sent time.Duration) {
	s := &f.servers
	for key, state := range states {
		f.reportLimits(state)
		replaced := s.remember(key, state.ID)
		if replaced {
			f.version = "" // the shared state may have gone back in time
			f.inbox.Restart()
		}
		lastMark, seen := s.marks[key]
		s.marks[key] = state.Mark
		if state.Dirty {
			f.store.Vouch(key, 0)
		}
		if keeper := f.currentKeeper(); keeper != nil && (replaced || seen && lastMark != state.Mark) {
			keeper.Reset()
		}
		if !state.Dirty {
			f.store.Vouch(key, sent)
			continue
		}
		if lastMark != state.Mark {
			f.config.Logger.Warn(
				"cachegen: a Redis server has restarted or failed over; it is not read until it has been swept")
		}
		f.startJob(key, func(ctx context.Context) bool { return f.sweepServer(ctx, key, state) })
	}
}

// followHome moves the subscriptions along with the fleet's keys. The node that they were on may leave
// the cluster next, and would then keep them open and pass nothing on.
func (f *Fleet) followHome(home string) {
	last := f.servers.home
	f.servers.home = home
	if last == "" || last == home {
		return
	}
	f.inbox.Restart()
	if keeper := f.currentKeeper(); keeper != nil {
		keeper.Reset()
	}
}

// remember reports whether the server is another than at the last heartbeat.
func (s *servers) remember(key, id string) (replaced bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil {
		s.known, s.marks = make(map[string]store.ServerMemory), make(map[string]string)
	}
	last := s.known[key]
	s.known[key] = store.ServerMemory{ID: id, Swept: last.Swept}
	return last.ID != "" && last.ID != id
}

// sweepServer sweeps a dirty server, unless another process is at it. The next heartbeat says so.
func (f *Fleet) sweepServer(ctx context.Context, key string, state store.ServerState) (swept bool) {
	f.store.Exclusively(f.config.Space.Side(key, "sweep:"+state.ID), func() {
		if f.store.Sweep(ctx, store.Sweep{Server: key}) != nil {
			return
		}
		s := &f.servers
		s.mu.Lock()
		s.known[key] = store.ServerMemory{ID: s.known[key].ID, Swept: state.Mark}
		s.mu.Unlock()
		f.AwaitBeatAfter(ctx, clock.Now()) // before the unlock, or another process would sweep again
		swept = true
	})
	return swept
}

// reportLimits says once what cannot be promised on this server.
func (f *Fleet) reportLimits(state store.ServerState) {
	s := &f.servers
	if state.ID == "" && !s.saidAnonymous && !f.config.Embedded {
		s.saidAnonymous = true
		f.config.Logger.Warn("cachegen: Redis does not say who it is, so after a restart or a failover "+
			"it may serve old entries until they expire", "remedy", "allow INFO in the ACL, or flush after each")
	}
	if !state.Timed && !s.saidUntimed {
		s.saidUntimed = true
		f.config.Logger.Warn("cachegen: Redis does not tell the time, so leases are only as right as "+
			"the machines' clocks", "remedy", "allow TIME in the ACL")
	}
}
