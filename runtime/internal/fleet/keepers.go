package fleet

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// KeeperLease is how long a process may serve local copies after the heartbeat that renewed its
// lease, and so the longest that a write waits for a process that is dead or frozen.
const KeeperLease = 900 * time.Millisecond

// Keeper is a process's local copies. Package local implements it, and is the reader's side of this
// file: it acknowledges each notice, and uses a new lease only after handling every notice before it.
type Keeper interface {
	// Families are those to ask a lease for, or nil for none.
	Families() []keys.Family
	// Renewed follows each heartbeat. Its lease is nil if none was asked for or granted.
	Renewed(families []keys.Family, lease *store.KeeperLease, sent time.Duration)
	// Evict drops the copies that depend on a key, and Flush all of them.
	Evict(key string)
	Flush()
	// Reset is Flush after a server was replaced.
	Reset()
}

// SetKeeper adds the process's local copies to the heartbeat.
func (f *Fleet) SetKeeper(keeper Keeper) { f.keeper.Store(&keeper) }

func (f *Fleet) currentKeeper() Keeper {
	if keeper := f.keeper.Load(); keeper != nil {
		return *keeper
	}
	return nil
}

// LinkKept says that this program has a method with local=. Its other processes may keep those
// families from their start, before any heartbeat has said so.
func LinkKept(families []keys.Family) {
	linked.Lock()
	defer linked.Unlock()
	linked.kept = append(linked.kept, families...)
}

func linkedKept() map[keys.Family]bool {
	linked.Lock()
	defer linked.Unlock()
	return learnKept(linked.kept, nil)
}

func learnKept(stored []keys.Family, remembered map[keys.Family]bool) map[keys.Family]bool {
	kept := make(map[keys.Family]bool)
	maps.Copy(kept, remembered)
	for _, family := range stored {
		kept[family] = true
	}
	return kept
}

// acks is the notices whose acknowledgements this process collects.
type acks struct {
	mu      sync.Mutex
	awaited map[string]*notice

	register string
	// Until unsureUntil, a process may hold a lease that the register of keepers does not show.
	unsureUntil time.Duration
}

// notice is a message to the keepers, and who has answered it.
type notice struct {
	store.Notice
	id     string
	acked  []string // guarded by acks.mu
	signal chan struct{}
}

// newNotice prepares the notice that the keys were evicted, or with none that everything was.
func (f *Fleet) newNotice(families []keys.Family, evicted []string) *notice {
	n := &notice{signal: make(chan struct{}, 1)}
	n.id, n.Notice = encodeNotice(f.config.Process, families, evicted)
	if f.mayBeKept(families) {
		select { // a process that has just started would miss the answers
		case <-f.inbox.Started:
		case <-time.After(KeeperLease / 8):
		}
	}
	f.acks.mu.Lock()
	defer f.acks.mu.Unlock()
	if f.acks.awaited == nil {
		f.acks.awaited = make(map[string]*notice)
	}
	f.acks.awaited[n.id] = n
	return n
}

func (a *acks) forget(n *notice) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.awaited, n.id)
}

// receive takes an acknowledgement: a notice's id, and then the keeper's name.
func (a *acks) receive(message string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if n := a.awaited[message[:min(len(message), noticeIDSize)]]; n != nil {
		n.acked = append(n.acked, message[noticeIDSize:])
		select {
		case n.signal <- struct{}{}:
		default:
		}
	}
}

// noteRegister takes the id of the register of keepers, or "" if it is missing or out of reach. It
// returns until when the register may be incomplete.
func (a *acks) noteRegister(id string) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.register != "" && a.register != id {
		a.unsureUntil = clock.Now() + KeeperLease
	}
	a.register = id
	return a.unsureUntil
}

// awaitKeepers returns once each process that keeps what the notice evicts has acknowledged it, or
// its lease has ended. A keeper that has renewed its lease since has handled the notice too.
func (f *Fleet) awaitKeepers(n *notice, sent store.Evicted) {
	replied := clock.Now()
	unsureUntil := f.acks.noteRegister(sent.Register)
	delete(sent.Keepers, f.config.Process)
	for len(sent.Keepers) > 0 {
		left := replied + min(slices.Max(slices.Collect(maps.Values(sent.Keepers))), KeeperLease) - clock.Now()
		if left <= 0 {
			break
		}
		select {
		case <-n.signal:
		case <-time.After(left):
		}
		f.acks.mu.Lock()
		for _, process := range n.acked {
			delete(sent.Keepers, process)
		}
		n.acked = n.acked[:0]
		f.acks.mu.Unlock()
	}
	if left := unsureUntil - clock.Now(); left > 0 && f.mayBeKept(n.Families) {
		time.Sleep(left)
	}
}

// mayBeKept reports whether any process has kept copies of one of the families, or with none of any.
func (f *Fleet) mayBeKept(families []keys.Family) bool {
	kept := f.View().kept
	return len(kept) > 0 &&
		(families == nil || slices.ContainsFunc(families, func(family keys.Family) bool { return kept[family] }))
}

// FlushCopies drops this process's local copies.
func (f *Fleet) FlushCopies() {
	if keeper := f.currentKeeper(); keeper != nil {
		keeper.Flush()
	}
}
