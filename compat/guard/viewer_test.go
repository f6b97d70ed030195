package guard

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime/runtimetest"
)

// filtered shows each viewer a row of their own, and a job without a viewer everything.
var filtered = answer(func(ctx context.Context) (string, error) {
	switch name := viewerOf(ctx); name {
	case "":
		return "everything", nil
	case "stranger":
		return "", sql.ErrNoRows
	case "banned":
		return "", errors.New("forbidden")
	default:
		return "for " + name, nil
	}
})

func TestEachViewerGetsTheirOwnAnswer(t *testing.T) {
	viewers := []string{"alice", "bob", "stranger", "banned", ""}
	for name, read := range getters {
		for first := range viewers {
			t.Run(fmt.Sprintf("%s/first %q", name, viewers[first]), func(t *testing.T) {
				addr := redistest.Addr(t)
				// The second process has not learnt what the origin asks for when it meets the first one's entries.
				for _, s := range []*service{newService(t, addr), newService(t, addr)} {
					for i := range 2 * len(viewers) {
						ctx := t.Context()
						if viewer := viewers[(first+i)%len(viewers)]; viewer != "" {
							ctx = as(ctx, viewer)
						}
						read.want(ctx, t, s.wrap(filtered), read.text(ctx, origin{filtered}))
					}
					first++
				}
			})
		}
	}
}

func TestLeakIsLoggedOnceWithItsTypeAndRemedies(t *testing.T) {
	s := newService(t, redistest.Addr(t))
	for range 300 {
		get.want(as(t.Context(), "alice"), t, s.wrap(filtered), "for alice")
	}
	lines := s.logged("guard.Notes.Get")
	if len(lines) != 1 {
		t.Fatalf("logged %q, want one line", lines)
	}
	for _, want := range []string{"guard.viewer", "key=", "ignore="} {
		if !strings.Contains(lines[0], want) {
			t.Errorf("the line lacks %q: %s", want, lines[0])
		}
	}
	if strings.Contains(lines[0], "alice") {
		t.Errorf("the line has the value: %s", lines[0])
	}
}

func TestViewersWhoWaitForOneLoadDoNotShareIt(t *testing.T) {
	const callers = 12
	s := newService(t, redistest.Addr(t))
	release := make(chan struct{})
	notes := s.wrap(answer(func(ctx context.Context) (string, error) {
		<-release
		return filtered(ctx)
	}))
	var crowd sync.WaitGroup
	defer crowd.Wait()
	defer close(release)
	for i := range callers {
		ctx := as(t.Context(), []string{"banned", "alice", "bob"}[i%3])
		crowd.Go(func() {
			if got, want := get.text(ctx, notes), get.text(ctx, origin{filtered}); got != want {
				t.Errorf("%s read %q, want %q", viewerOf(ctx), got, want)
			}
		})
	}
	eventually(t, "all to miss", func() bool { return s.cache.Stats().Methods["guard.Notes.Get"].Misses == callers })
}

func TestEntryOfAJobServesOtherJobs(t *testing.T) {
	s := newService(t, redistest.Addr(t))
	notes := s.wrap(filtered)
	get.want(t.Context(), t, notes, "everything")
	get.want(as(t.Context(), "alice"), t, notes, "for alice")
	get.want(t.Context(), t, notes, "everything")
	get.want(t.Context(), t, notes, "everything")
	if s.hits("Notes.Get") == 0 {
		t.Error("asking in vain switched the cache off")
	}
}

func TestCachingResumesWhenTheOriginStopsAsking(t *testing.T) {
	s, ctx := newService(t, redistest.Addr(t)), as(t.Context(), "alice")
	var asks atomic.Bool
	asks.Store(true)
	notes := s.wrap(answer(func(ctx context.Context) (string, error) {
		if asks.Swap(false) {
			return filtered(ctx)
		}
		return "public", nil
	}))
	get.want(ctx, t, notes, "for alice")
	eventually(t, "a trial load", func() bool {
		get.want(ctx, t, notes, "public")
		return s.hits("Notes.Get") > 0
	})
}

func TestViewerRecipe(t *testing.T) {
	s, visible := newService(t, redistest.Addr(t)), getter(Notes.Visible)
	edition := 1
	notes := s.wrap(answer(func(ctx context.Context) (string, error) {
		return fmt.Sprint(viewerOf(ctx), edition), nil
	}))
	alice, bob := as(t.Context(), "alice"), as(t.Context(), "bob")
	for range 2 {
		visible.want(alice, t, notes, "alice1")
		visible.want(bob, t, notes, "bob1")
	}
	edition++
	check(t, notes.Set(alice, 1, ""))
	visible.want(bob, t, notes, "bob2")
	if hits, log := s.hits("Notes.Visible"), s.logged("guard.Notes"); hits != 2 || len(log) > 0 {
		t.Errorf("%d hits, and the log %q", hits, log)
	}
}

func TestIgnoreVouchesForWhatItReads(t *testing.T) {
	logging := answer(func(ctx context.Context) (string, error) {
		requestIDOf(ctx)
		return "public", nil
	})
	for name, c := range map[string]struct {
		method string
		read   getter
		origin answer
		hits   uint64
	}{
		"no ignore=":             {"Get", Notes.Get, logging, 0},
		"the value that it read": {"Logged", Notes.Logged, logging, 2},
		"another value":          {"Logged", Notes.Logged, filtered, 0},
		"the whole context":      {"Trusted", Notes.Trusted, filtered, 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := newService(t, redistest.Addr(t))
			for i := range 3 {
				ctx := context.WithValue(as(t.Context(), "alice"), requestIDKey{}, fmt.Sprint(i))
				must(c.read(s.wrap(c.origin), ctx, 1))
			}
			if hits := s.hits("Notes." + c.method); hits != c.hits {
				t.Errorf("%d hits, want %d", hits, c.hits)
			}
		})
	}
}

// failures stands in for a test that is expected to fail.
type failures struct {
	testing.TB
	count atomic.Int64
}

func (f *failures) Errorf(string, ...any) { f.count.Add(1) }
func (f *failures) Error(...any)          { f.count.Add(1) }

func TestLeakFailsAUnitTest(t *testing.T) {
	unit := &failures{}
	t.Run("with a leak", func(t *testing.T) {
		unit.TB = t
		get.want(as(t.Context(), "alice"), t, NewCachedNotes(origin{filtered}, runtimetest.New(unit)), "for alice")
	})
	if unit.count.Load() == 0 {
		t.Error("the unit test passed")
	}
}
