package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cachegen/cachegen/internal/redistest"
)

type bounds struct{ min, max int }

// story has each scene's figure, without the wrapper and with it.
var story = map[string][2]bounds{
	"Expiry":      {{0, 10}, {50, 70}},
	"Stampede":    {{callers, callers}, {1, 1}},
	"Missing row": {{lookups, lookups}, {1, 1}},
	"Random ids":  {{lookups, lookups}, {0, lookups * 3 / 100}},
	"Fresh read":  {{15, 15}, {15, 15}},
	"Flash sale":  {{items + 1, buyers}, {items, items}},
}

func checkStory(t *testing.T, redisURL string) {
	t.Helper()
	var out strings.Builder
	if err := run(t.Context(), &out, redisURL); err != nil {
		t.Fatal(err)
	}
	t.Log("\n" + out.String())
	if !regexp.MustCompile(`(?m)^Shadow mode .*  \$15 +\$15, 1 mismatch$`).MatchString(out.String()) {
		t.Error("shadow mode must give the new price, and find one mismatch")
	}
	for scene, wants := range story {
		figures := regexp.MustCompile(`(?m)^` + scene + ` .*  \$?(\d+)[a-z ]*  \$?(\d+)[a-z ]*$`).FindStringSubmatch(out.String())
		if figures == nil {
			t.Errorf("no line for %s", scene)
			continue
		}
		for i, want := range wants {
			if got, _ := strconv.Atoi(figures[i+1]); got < want.min || got > want.max {
				t.Errorf("%s, column %d: got %d, want %d to %d", scene, i+1, got, want.min, want.max)
			}
		}
	}
}

func TestEmbeddedRedis(t *testing.T) { checkStory(t, "") }

func TestTwiceOnSomebodysRedis(t *testing.T) {
	addr := redistest.Addr(t)
	client := redistest.Connect(t, addr)
	theirs := []string{"cachegen-demo:Product:1", "session", "shop:main.Catalog.Product~aaaaaa:1"}
	for _, key := range theirs {
		if err := client.Set(t.Context(), key, "theirs", 0).Err(); err != nil {
			t.Fatal(err)
		}
	}
	for range 2 {
		checkStory(t, "redis://"+addr)
		if keys := slices.Sorted(slices.Values(client.Keys(t.Context(), "*").Val())); !slices.Equal(keys, theirs) {
			t.Errorf("Redis has the keys %q, want %q", keys, theirs)
		}
	}
}

func TestBadRedisURL(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, "not a URL"); err == nil || !strings.Contains(err.Error(), "REDIS_URL") {
		t.Errorf("got %v, want an error that names REDIS_URL", err)
	}
}
