package local

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

const (
	// usableLease leaves a margin for clocks that run at different speeds.
	usableLease = fleet.KeeperLease - 10*time.Millisecond
	// A notice that has not come this long after a heartbeat told of it is lost.
	noticePatience = 300 * time.Millisecond

	// A process that has let writers wait out its lease stays out for a time that doubles between these.
	minStayOut = time.Second
	maxStayOut = 30 * time.Second
)

// lease is the right to serve copies. A writer waits until each process that keeps what it evicts
// has acknowledged its notice, or until that process's lease has ended. So a process may use a new
// lease only once it has handled every notice that was sent before the lease was granted.
type lease struct {
	end atomic.Int64

	mu       sync.Mutex
	families []keys.Family
	// unannounced are the methods whose families no lease has covered yet.
	unannounced []*method

	// handled is the number of the last notice, and all before it are handled too.
	handled uint64
	// last is the number of the last notice that came, and lastAt when.
	last   uint64
	lastAt time.Duration
	// next is a lease that waits for notices.
	next *grant

	stayOut, lapsedAt time.Duration
}

type grant struct {
	notices       uint64
	end, received time.Duration
}

func (t *tier) announce(m *method) {
	l := &t.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	l.families = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.families, m.families))))
	l.unannounced = append(l.unannounced, m)
}

// Families implements fleet.Keeper.
func (t *tier) Families() []keys.Family {
	l := &t.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	now := clock.Now()
	if end := l.end.Load(); end != 0 && int64(now) >= end {
		l.lapse(now)
	}
	if now < l.lapsedAt+l.stayOut || !t.notices.Alive() || t.cache.Closed() {
		return nil
	}
	return l.families
}

func (l *lease) lapse(now time.Duration) {
	if now-l.lapsedAt > 2*maxStayOut {
		l.stayOut = 0
	}
	l.stayOut, l.lapsedAt, l.next = min(max(2*l.stayOut, minStayOut), maxStayOut), now, nil
	l.end.Store(0)
}

// Renewed implements fleet.Keeper.
func (t *tier) Renewed(families []keys.Family, granted *store.KeeperLease, sent time.Duration) {
	if granted == nil {
		return
	}
	l := &t.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	now := clock.Now()
	// Without a lease this process was sent no notices, and numbers that go back are another register's.
	if !granted.Unbroken || granted.Notices < l.handled && l.lastAt < sent {
		t.Flush()
		l.handled, l.next = granted.Notices, nil
		if l.lastAt > sent {
			l.handled = max(l.handled, l.last)
		}
	}
	if l.next != nil && now-l.next.received > noticePatience {
		t.notices.Restart()
		l.lapse(now)
		return
	}

	l.unannounced = slices.DeleteFunc(l.unannounced, func(m *method) bool {
		isMissing := func(family keys.Family) bool { return !slices.Contains(families, family) }
		m.announced.Store(!slices.ContainsFunc(m.families, isMissing))
		return m.announced.Load()
	})
	if l.next == nil {
		l.next = &grant{notices: granted.Notices, end: sent + usableLease, received: now}
	}
	l.advance()
}

// advance starts the next lease if no notice is missing for it.
func (l *lease) advance() {
	if l.next != nil && l.handled >= l.next.notices {
		l.end.Store(int64(l.next.end))
		l.next = nil
	}
}

// Reset implements fleet.Keeper.
func (t *tier) Reset() {
	t.Flush()
	t.notices.Restart()
}

// receive handles a notice, and acknowledges it.
func (t *tier) receive(_, message string) {
	notice, ok := fleet.ParseNotice(message)
	if !ok {
		t.Flush() // somebody has evicted something
		return
	}
	l := &t.lease
	l.mu.Lock()
	if notice.Hashes == nil || notice.Number > l.handled+1 {
		t.Flush()
	}
	for _, hash := range notice.Hashes {
		t.evictHash(hash)
	}
	l.handled = max(l.handled, notice.Number)
	l.last, l.lastAt = notice.Number, clock.Now()
	l.advance()
	l.mu.Unlock()

	if c := t.cache; notice.Writer != c.Process {
		c.Store.Publish(c.Space.AckChannel(notice.Writer), notice.ID+c.Process)
	}
}
