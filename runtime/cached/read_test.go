package cached_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/bloom"
	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/codec"
)

// These tests write by hand what the generator would, to stand for several builds of one method.

// origin answers by id, and lists the ids that exist.
type origin struct {
	get func(id int64) (string, error)
	ids map[int64]bool
}

type getCall struct {
	id  int64
	ret string
}

func (c *getCall) Load(_ context.Context, next any) (err error) {
	c.ret, err = next.(origin).get(c.id)
	return err
}

func (c *getCall) Key(_ context.Context, key *codec.Key) { key.Int(c.id) }
func (c *getCall) Encode(e *codec.Encoder)               { e.String(c.ret) }
func (c *getCall) Decode(d *codec.Decoder)               { c.ret = d.String() }

func (c *getCall) List(_ context.Context, next any, add func(cached.Call)) error {
	for id := range next.(origin).ids {
		add(&getCall{id: id})
	}
	return nil
}

// rebuiltCall is that of a read with rebuild=.
type rebuiltCall struct{ getCall }

func (c *rebuiltCall) Rebuild(context.Context) error { return &missingError{c.id} }

// wrapper is one build's side of the method.
type wrapper struct {
	read    *cached.Read
	binding cached.Binding
	policy  cached.Policy
}

func newWrapper(next origin, cache *runtime.Cache, change func(*cached.Policy)) *wrapper {
	w := &wrapper{binding: cached.Bind(next, cache)}
	w.policy = cached.Policy{Name: "pkg.Repo.Get", TTL: time.Minute, NullTTL: time.Minute}
	change(&w.policy)
	w.read = cached.NewRead(&w.policy)
	return w
}

func (w *wrapper) get(ctx context.Context, id int64) (string, error) {
	rebuilt := &rebuiltCall{getCall{id: id}}
	var call cached.Call = &rebuilt.getCall
	if w.policy.IsNotFound != nil {
		call = rebuilt
	}
	err := w.read.Get(ctx, &w.binding, call)
	return rebuilt.ret, err
}

func (w *wrapper) evict(ctx context.Context, id int64) error {
	return w.binding.Evict(ctx, cached.Write{Targets: func(t *cached.Targets) { w.read.Evict(t, &getCall{id: id}) }})
}

func notFound(sentinels ...error) func() []error { return func() []error { return sentinels } }

func newCache(t *testing.T, addr string) *runtime.Cache {
	cache, err := runtime.New(redistest.Connect(t, addr), "t", runtime.WithTimeout(10*time.Second))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cache.Close() })
	return cache
}

func TestBuildsWithDifferentResultsShareARedis(t *testing.T) {
	addr, row := redistest.Addr(t), "first"
	builds := make(map[string]*wrapper)
	// The fingerprints differ only in the half that is not stored.
	for name, fingerprint := range map[string]uint64{"old": 1, "new": 2} {
		next := origin{get: func(int64) (string, error) { return name + " " + row, nil }}
		builds[name] = newWrapper(next, newCache(t, addr), func(p *cached.Policy) { p.Fingerprint = fingerprint })
	}
	for _, step := range [][2]string{{"old", "new"}, {"new", "old"}, {"old", "old"}, {"new", "new"}} {
		reader, writer := builds[step[0]], builds[step[1]]
		for range 2 {
			if got, err := reader.get(t.Context(), 1); err != nil || got != step[0]+" "+row {
				t.Fatalf("the %s build read %q, %v, for the row %q", step[0], got, err, row)
			}
			row += "!"
			if err := writer.evict(t.Context(), 1); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := reader.get(t.Context(), 1); err != nil {
			t.Fatal(err)
		}
		if got, _ := writer.get(t.Context(), 1); got != step[1]+" "+row {
			t.Fatalf("the %s build read %q", step[1], got)
		}
	}
}

func TestFilterSurvivesADeployThatChangesItsSize(t *testing.T) {
	rows := map[int64]bool{1: true}
	next := origin{ids: rows, get: func(id int64) (string, error) {
		if !rows[id] {
			t.Errorf("the missing id %d was admitted", id)
		}
		return "", nil
	}}
	cache := newCache(t, redistest.Addr(t))
	var builds []*wrapper
	for _, size := range []int{1000, 50_000} {
		builds = append(builds, newWrapper(next, cache, func(p *cached.Policy) {
			p.NotFound = notFound(fs.ErrNotExist)
			p.Bloom = &bloom.Filter{Size: size, FPP: 0.01, Period: time.Hour}
		}))
	}
	for i, builder := range builds {
		other, id := builds[1-i], int64(10+i)
		err := bloom.Rebuild(t.Context(), builder.read, &builder.binding, &getCall{})
		rows[id] = true
		err = errors.Join(err, other.evict(t.Context(), id))
		_, written := builder.get(t.Context(), id)
		_, listed := other.get(t.Context(), 1)
		_, missing := other.get(t.Context(), 99)
		if err := errors.Join(err, written, listed); err != nil || !errors.Is(missing, fs.ErrNotExist) {
			t.Errorf("with the filter of build %d: %v; for a missing id: %v", i, err, missing)
		}
	}
}

type missingError struct{ id int64 }

func (e *missingError) Error() string { return fmt.Sprint("no row ", e.id) }

// uncomparable makes == panic.
type uncomparable []error

func (u uncomparable) Error() string   { return "several" }
func (u uncomparable) Unwrap() []error { return u }

func TestCachedNotFoundIsLikeTheOrigins(t *testing.T) {
	sentinels := func(p *cached.Policy) { p.NotFound = notFound(fs.ErrNotExist, fs.ErrInvalid) }
	predicate := func(p *cached.Policy) {
		p.IsNotFound = func(err error) bool { _, ok := errors.AsType[*missingError](err); return ok }
	}
	for name, c := range map[string]struct {
		change func(*cached.Policy)
		err    error
		loads  int
	}{
		"bare":              {sentinels, fs.ErrInvalid, 1},
		"wrapped":           {sentinels, fmt.Errorf("user 7: %w", fs.ErrNotExist), 1},
		"both sentinels":    {sentinels, uncomparable{fs.ErrNotExist, fs.ErrInvalid}, 1},
		"another error":     {sentinels, fs.ErrPermission, 2},
		"nullttl=0":         {func(p *cached.Policy) { sentinels(p); p.NullTTL = 0 }, fs.ErrInvalid, 2},
		"predicate":         {predicate, &missingError{7}, 1},
		"wrapped predicate": {predicate, fmt.Errorf("query: %w", &missingError{7}), 1},
	} {
		t.Run(name, func(t *testing.T) {
			loads := 0
			next := origin{get: func(int64) (string, error) { loads++; return "a default", c.err }}
			w := newWrapper(next, newCache(t, redistest.Addr(t)), c.change)
			describe := func(value string, err error) string {
				missing, _ := errors.AsType[*missingError](err)
				return fmt.Sprintln(value, err, errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrInvalid), missing,
					err == fs.ErrInvalid) //nolint:errorlint // == must hold where it did for the origin's
			}
			for range 2 {
				if got, want := describe(w.get(t.Context(), 7)), describe("a default", c.err); got != want {
					t.Errorf("got %s, want %s", got, want)
				}
			}
			if loads != c.loads {
				t.Errorf("%d loads, want %d", loads, c.loads)
			}
		})
	}
}

func TestMethodWithoutAnErrorIsAnsweredDespiteItsContext(t *testing.T) {
	next := origin{get: func(int64) (string, error) { return "row", nil }}
	w := newWrapper(next, newCache(t, redistest.Addr(t)), func(p *cached.Policy) { p.NoError = true })
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if got, _ := w.get(cancelled, 1); got != "row" {
		t.Errorf("got %q", got)
	}
}
