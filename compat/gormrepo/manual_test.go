package gormrepo

import (
	"errors"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"gorm.io/gorm"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/observe"
	"github.com/cachegen/cachegen/runtime/runtimetest"
)

// The manual quotes these tests.

const patience = 10 * time.Second

func createAndReadTwice(t *testing.T, authors Authors) {
	t.Helper()
	ada := &Author{Email: "ada@example.com"}
	err := authors.Save(t.Context(), ada)
	for range 2 {
		_, readErr := authors.ByID(t.Context(), ada.ID)
		err = errors.Join(err, readErr)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func statsOfByID(cache *runtime.Cache) observe.MethodStats {
	return cache.Stats().Methods["gormrepo.Authors.ByID"]
}

func TestWiring(t *testing.T) {
	var client redis.UniversalClient = redistest.Client(t)
	origin := store{openDatabase(t)}

	cache, err := runtime.New(client, "library") // a go-redis client, and a prefix for all keys
	if err != nil {
		t.Fatal(err)
	}
	defer cache.Close()
	var authors Authors = NewCachedAuthors(origin, cache)

	createAndReadTwice(t, authors)
	redistest.Eventually(t, patience, "a hit", func() bool {
		_, err := authors.ByID(t.Context(), 1)
		return err == nil && statsOfByID(cache).Hits > 0
	})
}

func TestAudit(t *testing.T) {
	origin := store{openDatabase(t)}
	cache := runtimetest.New(t, runtimetest.Audit(t))
	authors := NewCachedAuthors(origin, cache)

	createAndReadTwice(t, authors)
	if err := authors.Delete(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	if _, err := authors.ByID(t.Context(), 1); !errors.Is(err, gorm.ErrRecordNotFound) {
		t.Errorf("after the delete, got %v", err)
	}
}

func TestShadow(t *testing.T) {
	client := redistest.Client(t)
	cache, err := runtime.New(client, "library", runtime.WithMode(runtime.Shadow))
	if err != nil {
		t.Fatal(err)
	}
	defer cache.Close()

	authors := NewCachedAuthors(store{openDatabase(t)}, cache)
	createAndReadTwice(t, authors)
	redistest.Eventually(t, patience, "a hit in the shadow", func() bool {
		_, err := authors.ByID(t.Context(), 1)
		return err == nil && statsOfByID(cache).ShadowHits > 0
	})
	if hits := statsOfByID(cache).Hits; hits != 0 {
		t.Errorf("%d reads were answered from the cache", hits)
	}
}
