package main

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/internal/integration"
	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

type countingOrigin struct {
	integration.Rows
	loads int
}

func (o *countingOrigin) Tagged(_ context.Context, id int64) (*integration.Row, error) {
	o.loads++
	return &integration.Row{ID: id}, nil
}

func TestFlush(t *testing.T) {
	for name, start := range map[string]func(*testing.T) (redis.UniversalClient, string){
		"single": func(t *testing.T) (redis.UniversalClient, string) {
			client := redistest.Client(t)
			return client, client.Options().Addr
		},
		"cluster": func(t *testing.T) (redis.UniversalClient, string) {
			cluster := redistest.StartCluster(t)
			return cluster.Connect(), cluster.Primaries[0].Addr
		},
	} {
		t.Run(name, func(t *testing.T) {
			client, addr := start(t)
			cache, err := runtime.New(client, "shop", runtime.WithTimeout(10*time.Second))
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = cache.Close() }()
			origin := &countingOrigin{}
			rows := integration.NewCachedRows(origin, cache)
			reloads := func() int {
				origin.loads = 0
				for id := range int64(40) {
					if _, err := rows.Tagged(t.Context(), id/2); err != nil { // the second read waits for the first one's store
						t.Fatal(err)
					}
				}
				return origin.loads
			}
			reloads()
			for args, want := range map[string]int{
				"-all": 20, "-method integration.Rows.Tagged": 20, "-method integration.Rows.Get": 0, "-tag row": 20, "-tag row 7": 1, "-tag row -scope acme 7": 0,
			} {
				var out strings.Builder
				status := run(strings.Fields("flush -namespace shop -redis redis://"+addr+" "+args), &out, &out)
				if got := reloads(); status != exitOK || out.Len() > 0 || got != want {
					t.Errorf("flush %s: status %d, %q, and %d reloads; want %d", args, status, &out, got, want)
				}
			}
		})
	}
}

func TestFlushRefusesBadUsage(t *testing.T) {
	t.Setenv("REDIS_URL", "")
	for args, want := range map[string]string{
		"-namespace shop -all":                                 "give -redis",
		"-redis x -all":                                        "give -namespace",
		"-redis x -namespace shop":                             "exactly one of",
		"-redis x -namespace shop -all -tag row":               "exactly one of",
		"-redis x -namespace shop -all 7":                      "only -tag takes",
		"-redis x -namespace shop -tag row -scope acme":        "-scope needs",
		"-redis redis://:hunter2@[broken -namespace shop -all": "not of the form",
	} {
		var out strings.Builder
		if status := run(strings.Fields("flush "+args), &out, &out); status != exitUsage || !strings.Contains(out.String(), want) || strings.Contains(out.String(), "hunter2") {
			t.Errorf("flush %s: status %d, %q", args, status, &out)
		}
	}
}
