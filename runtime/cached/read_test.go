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
	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/codec"
)

// These tests write their specs by hand, to stand for several builds of one method.

type (
	origin = func(id int64) (string, error)
	spec   = cached.ReadSpec[int64, string]
)

func newRead(change func(*spec)) *cached.Read[int64, string] {
	s := spec{
		Policy: cached.Policy{Name: "pkg.Repo.Get", TTL: time.Minute, NullTTL: time.Minute},
		Load:   cached.Loader(func(_ context.Context, next origin, id int64) (string, error) { return next(id) }),
		Key:    func(_ context.Context, key *codec.Key, id int64) { key.Int(id) },
		Encode: func(e *codec.Encoder, s *string) { e.String(*s) },
		Decode: func(d *codec.Decoder, s *string) { *s = d.String() },
	}
	change(&s)
	return cached.NewRead(s)
}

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
	type build struct {
		read   *cached.Read[int64, string]
		origin cached.Origin[origin]
	}
	builds := make(map[string]build)
	// The fingerprints differ only in the half that is not stored.
	for name, fingerprint := range map[string]uint64{"old": 1, "new": 2} {
		builds[name] = build{
			newRead(func(s *spec) { s.Policy.Fingerprint = fingerprint }),
			cached.NewOrigin(func(int64) (string, error) { return name + " " + row, nil }, newCache(t, addr)),
		}
	}
	for _, step := range [][2]string{{"old", "new"}, {"new", "old"}, {"old", "old"}, {"new", "new"}} {
		reader, writer := builds[step[0]], builds[step[1]]
		for range 2 {
			if got, err := reader.read.Get(t.Context(), &reader.origin, 1); err != nil || got != step[0]+" "+row {
				t.Fatalf("the %s build read %q, %v, for the row %q", step[0], got, err, row)
			}
			row += "!"
			if err := writer.origin.Evict(t.Context(), cached.Write{Targets: func(t *cached.Targets) { writer.read.Evict(t, 1) }}); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := reader.read.Get(t.Context(), &reader.origin, 1); err != nil {
			t.Fatal(err)
		}
		if got, _ := writer.read.Get(t.Context(), &writer.origin, 1); got != step[1]+" "+row {
			t.Fatalf("the %s build read %q", step[1], got)
		}
	}
}

func TestFilterSurvivesADeployThatChangesItsSize(t *testing.T) {
	rows := map[int64]bool{1: true}
	next := cached.NewOrigin(func(id int64) (string, error) {
		if !rows[id] {
			t.Errorf("the missing id %d was admitted", id)
		}
		return "", nil
	}, newCache(t, redistest.Addr(t)))
	var builds []*cached.Read[int64, string]
	for _, size := range []int{1000, 50_000} {
		builds = append(builds, newRead(func(s *spec) {
			s.NotFound = []error{fs.ErrNotExist}
			s.Bloom = &cached.Bloom[int64]{Size: size, FPP: 0.01, Rebuild: time.Hour, List: func(_ context.Context, _ cached.AnyOrigin, add func(int64)) error {
				for id := range rows {
					add(id)
				}
				return nil
			}}
		}))
	}
	for i, builder := range builds {
		other, id := builds[1-i], int64(10+i)
		err := builder.RebuildBloom(t.Context(), &next)
		rows[id] = true
		err = errors.Join(err, next.Evict(t.Context(), cached.Write{Targets: func(t *cached.Targets) { other.Evict(t, id) }}))
		_, written := builder.Get(t.Context(), &next, id)
		_, listed := other.Get(t.Context(), &next, 1)
		_, missing := other.Get(t.Context(), &next, 99)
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
	sentinels := func(s *spec) { s.NotFound = []error{fs.ErrNotExist, fs.ErrInvalid} }
	predicate := func(s *spec) {
		s.IsNotFound = func(err error) bool { _, ok := errors.AsType[*missingError](err); return ok }
		s.Rebuild = func(_ context.Context, id int64) error { return &missingError{id} }
	}
	for name, c := range map[string]struct {
		change func(*spec)
		err    error
		loads  int
	}{
		"bare":              {sentinels, fs.ErrInvalid, 1},
		"wrapped":           {sentinels, fmt.Errorf("user 7: %w", fs.ErrNotExist), 1},
		"both sentinels":    {sentinels, uncomparable{fs.ErrNotExist, fs.ErrInvalid}, 1},
		"another error":     {sentinels, fs.ErrPermission, 2},
		"nullttl=0":         {func(s *spec) { sentinels(s); s.Policy.NullTTL = 0 }, fs.ErrInvalid, 2},
		"predicate":         {predicate, &missingError{7}, 1},
		"wrapped predicate": {predicate, fmt.Errorf("query: %w", &missingError{7}), 1},
	} {
		t.Run(name, func(t *testing.T) {
			loads, read := 0, newRead(c.change)
			next := cached.NewOrigin(func(int64) (string, error) { loads++; return "a default", c.err }, newCache(t, redistest.Addr(t)))
			describe := func(value string, err error) string {
				missing, _ := errors.AsType[*missingError](err)
				return fmt.Sprintln(value, err, errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrInvalid), missing,
					err == fs.ErrInvalid) //nolint:errorlint // == must hold where it did for the origin's
			}
			for range 2 {
				if got, want := describe(read.Get(t.Context(), &next, 7)), describe("a default", c.err); got != want {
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
	read := newRead(func(s *spec) { s.Policy.NoError = true })
	next := cached.NewOrigin(func(int64) (string, error) { return "row", nil }, newCache(t, redistest.Addr(t)))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if got, _ := read.Get(cancelled, &next, 1); got != "row" {
		t.Errorf("got %q", got)
	}
}
