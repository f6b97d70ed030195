// Package fleet keeps the processes of a namespace in step, through one heartbeat.
//
// About twice a second a process renews its leases in Redis, and learns what has changed. All else
// in this package rides on that:
//
//   - journal.go: a write leaves a record, which another process carries out if the writer dies;
//   - servers.go: a server whose data may have missed evictions is swept before it is read;
//   - builds.go: reads on which two builds disagree are not cached;
//   - keepers.go: a write waits for the processes that keep local copies of what it evicts;
//   - modes.go: operators switch caching on and off.
package fleet

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
	"github.com/cachegen/cachegen/runtime/internal/workers"
)

const (
	beatInterval = 400 * time.Millisecond
	// A call waits for a heartbeat if the last is older than this, as after a pause of the process.
	beatOverdue = 900 * time.Millisecond
	// It does not wait for longer than this for the evictions that the heartbeat has taken over.
	longTakeOver = 250 * time.Millisecond
	// lease is how long a silent process, its build and its records count as alive.
	lease          = 3 * time.Second
	reportInterval = 2 * time.Second
)

// Config is what a Fleet works with.
type Config struct {
	Space      keys.Space
	Process    string
	Logger     *slog.Logger
	ReplicaLag time.Duration
	// Mode holds until an operator sets one.
	Mode Mode
	// Embedded says that Redis is a stand-in that no other process uses, and that never fails over.
	Embedded bool

	// Report returns the process's counters, for operators.
	Report func() []byte
	// Evicted is told of each key that this process has tried to delete.
	Evicted func(key string)
	// Woken is told of each key whose lock this process waited for, when that is released.
	Woken func(key string)
}

// Fleet is one process's side of the heartbeat. It is safe for concurrent use.
type Fleet struct {
	config  Config
	store   store.Store
	workers *workers.Group
	// inbox brings wake-ups and acknowledgements.
	inbox *store.Subscription

	lastBeat atomic.Pointer[beat]
	lastSent atomic.Int64 // of the heartbeat under way, or else the last
	changed  atomic.Int64 // when a server last failed or came back
	hurry    chan struct{}
	view     atomic.Pointer[View]
	keeper   atomic.Pointer[Keeper]

	journal journal
	backlog backlog
	acks    acks
	servers servers
	jobs    jobs

	// The rest belongs to the heartbeat's goroutine.
	joined   bool
	version  string
	builds   builds
	reported time.Duration
}

// beat is a heartbeat that has ended, with or without an answer.
type beat struct {
	sent time.Duration
	// next is closed when the following one has ended, and slow if that one's take-over lasts long.
	next, slow chan struct{}
}

func newBeat(sent time.Duration) *beat {
	return &beat{sent: sent, next: make(chan struct{}), slow: make(chan struct{})}
}

// View is what the last heartbeat said. It is never changed.
type View struct {
	// Disputed are the reads on which builds disagree.
	Disputed map[keys.Method]bool
	// builds are those on record.
	builds map[string]Manifest
	// kept are the families of which some process may keep local copies.
	kept        map[keys.Family]bool
	modes       map[string]store.ModeSetting
	defaultMode Mode
}

// New returns a fleet that can be told of changes, and is otherwise unusable until it is started.
func New(config Config) *Fleet {
	f := &Fleet{config: config, workers: workers.NewGroup(), hurry: make(chan struct{}, 1), builds: newBuilds()}
	f.lastBeat.Store(newBeat(0))
	f.view.Store(&View{defaultMode: config.Mode, kept: linkedKept()})
	return f
}

// attach subscribes to what other processes say to this one.
func (f *Fleet) attach(s store.Store) {
	space, process := f.config.Space, f.config.Process
	acks := space.AckChannel(process)
	f.store = s
	f.inbox = s.Subscribe("wake-ups", func(channel, message string) {
		if channel == acks {
			f.acks.receive(message)
		} else {
			f.config.Woken(message)
		}
	}, space.WakeChannel()+process, space.WakeChannel(), acks)
}

// Start subscribes and begins the heartbeat, in the background.
func (f *Fleet) Start(s store.Store) {
	f.attach(s)
	f.workers.Go(func() {
		for ctx := f.workers.Context(); ctx.Err() == nil; {
			f.beat()
			select {
			case <-time.After(beatInterval):
			case <-f.hurry:
			case <-ctx.Done():
			}
		}
	})
}

// beat is one heartbeat. Servers are vouched for last, so that no read gets ahead of the evictions
// that a dead writer left, or of the news that its method must not be cached.
func (f *Fleet) beat() {
	select {
	case <-f.hurry: // this heartbeat answers the request
	default:
	}
	sent := clock.Now()
	f.lastSent.Store(int64(sent))
	request := store.Beat{Lease: lease, Version: f.version, Take: recordsPerBeat, Starting: !f.joined}
	f.builds.describe(&request)
	f.describeServers(&request)
	f.describeJournal(&request)
	keeper := f.currentKeeper()
	if keeper != nil {
		request.Keeps, request.KeepFor = keeper.Families(), KeeperLease
	}
	if sent-f.reported > reportInterval {
		f.reported, request.Report = sent, f.config.Report()
	}

	pulse := f.store.Beat(request)

	f.journal.sent(request, pulse.Err)
	f.acks.noteRegister(pulse.Register)
	if pulse.Err == nil {
		f.joined = true
		f.followHome(pulse.Home)
		f.learn(pulse)
		last := f.lastBeat.Load()
		slow := time.AfterFunc(longTakeOver, func() { close(last.slow) })
		f.takeOver(pulse)
		slow.Stop()
	}
	f.checkServers(pulse.Servers, sent)
	if keeper != nil {
		keeper.Renewed(request.Keeps, pulse.Keeper, sent)
	}
	close(f.lastBeat.Swap(newBeat(sent)).next)
}

// learn brings the view up to date.
func (f *Fleet) learn(pulse store.Pulse) {
	if state := pulse.State; state != nil {
		f.version = state.Version
		view := *f.View()
		f.learnBuilds(&view, state.Manifests)
		view.modes = f.learnModes(state.Modes, view.modes)
		view.kept = learnKept(state.Kept, view.kept)
		f.view.Store(&view)
	}
	f.retireBuilds(pulse.LiveBuilds)
}

// View returns what the last heartbeat said.
func (f *Fleet) View() *View { return f.view.Load() }

// Await returns once the heartbeat is recent enough for a call that began at the given time, or ctx
// has ended. That is at once, except in a process that has just started, or was paused, or has seen
// a server fail or come back. If it gives up on a long take-over, no server is vouched for, and so
// reads go to the origin.
func (f *Fleet) Await(ctx context.Context, began time.Duration) {
	if last := f.lastBeat.Load(); began-last.sent >= beatOverdue || int64(last.sent) <= f.changed.Load() {
		f.awaitBeat(ctx, max(began-beatOverdue, min(began, time.Duration(f.changed.Load()))), true)
	}
}

// AwaitBeatAfter returns once a heartbeat that was sent after the given time has ended, or ctx has.
func (f *Fleet) AwaitBeatAfter(ctx context.Context, after time.Duration) {
	f.awaitBeat(ctx, after, false)
}

func (f *Fleet) awaitBeat(ctx context.Context, after time.Duration, impatient bool) {
	for last := f.lastBeat.Load(); last.sent <= after; last = f.lastBeat.Load() {
		if f.lastSent.Load() <= int64(after) {
			f.beatSoon()
		}
		var slow <-chan struct{}
		if impatient {
			slow = last.slow
		}
		select {
		case <-last.next:
		case <-slow:
			return
		case <-ctx.Done():
			return
		case <-f.workers.Context().Done():
			return
		}
	}
}

// Changed is told when a server has failed, has come back or has joined the cluster.
func (f *Fleet) Changed() {
	f.changed.Store(int64(clock.Now()))
	f.beatSoon()
}

func (f *Fleet) beatSoon() {
	select {
	case f.hurry <- struct{}{}:
	default:
	}
}

// Subscribed reports whether wake-ups are expected to arrive.
func (f *Fleet) Subscribed() bool { return f.inbox.Alive() }

// Close sends what is pending and lets running sweeps finish, until ctx ends. What is then left in
// the journal goes to another process.
func (f *Fleet) Close(ctx context.Context) error {
	err := f.drainBacklog(ctx)
	f.AwaitBeatAfter(ctx, clock.Now())
	f.jobs.wait(ctx)
	f.workers.Stop(ctx)
	if ctx.Err() == nil {
		f.store.Leave(f.builds.id)
	}
	return err
}
