package main

import (
	"context"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachegen/cachegen/bench/users"
	"github.com/cachegen/cachegen/runtime"
)

func newRig(t *testing.T) *rig {
	r := &rig{ctx: t.Context()}
	t.Cleanup(r.cleanUp)
	return r
}

func TestRowGivesTheRatioToTheBestComparablePeer(t *testing.T) {
	figures := []figure{
		{name: "cachegen", samples: []float64{6, 12, 6, 6, 6}, reads: 100},
		{name: "low", samples: []float64{2, 2, 2, 2, 2}},
		{name: "high", samples: []float64{12, 24, 6, 12, 24}, reads: 1000, stale: 5},
		{name: "local", samples: []float64{9e3, 9e3, 9e3, 9e3, 9e3}, aside: true},
	}
	for lowerIsBetter, want := range map[bool]string{
		false: "high: 12.0/s, 0.50% stale | 0.50x",
		true:  "low: 2.00/s | 0.33x",
	} {
		var got strings.Builder
		c := comparison{figures: figures, unit: "/s", lowerIsBetter: lowerIsBetter}
		byScenario{}.print(&got, row{"Work", c})
		want = "| Work | 6.00/s, none stale | " + want + " | local: 9.00k/s |\n"
		if got.String() != want {
			t.Errorf("got  %swant %s", &got, want)
		}
	}
}

func TestRatiosAreTakenWithinRounds(t *testing.T) {
	c := comparison{figures: []figure{{samples: []float64{50, 4, 30, 2, 10}}}}
	got := c.ratioTo(figure{samples: []float64{10, 1, 10, 1, 10}})
	if got.String() != "3.0x (2.0–4.0)" {
		t.Errorf("got %v", got)
	}
}

func TestRoundsRotate(t *testing.T) {
	var turns float64
	got := interleave(3, []string{"a", "b"}, func(int) float64 {
		turns++
		return turns
	})
	want := []figure{{name: "a", samples: []float64{1, 4, 5}}, {name: "b", samples: []float64{2, 3, 6}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestStaleReadsAreCounted(t *testing.T) {
	for _, m := range []mix{{writes: 0.5}, {writes: 0.5, batch: 5, transaction: 2}} {
		staleReads := func(readFrom, writeTo *users.Origin) int64 {
			repo := byKey.on(readFrom, nil)
			repo.update = byKey.on(writeTo, nil).update
			svc := &service{mix: m, processes: []repository{repo}}
			by := &caller{t.Context(), 0, rand.New(rand.NewPCG(1, 1))}
			for range 1000 {
				if err := svc.call(by); err != nil {
					t.Fatal(err)
				}
			}
			return svc.stale.Load()
		}
		origin, neverUpdated := &users.Origin{}, &users.Origin{}
		if n := staleReads(origin, origin); n != 0 {
			t.Errorf("%+v: %d reads of the origin itself counted as stale", m, n)
		}
		if n := staleReads(neverUpdated, origin); n == 0 {
			t.Errorf("%+v: no read of an old copy counted as stale", m)
		}
	}
}

func TestEveryEntrantCachesAndEvicts(t *testing.T) {
	r := newRig(t)
	s := single(r)
	byMGET := entrant{name: "MGET", open: func(r *rig, s site, namespace string, o *users.Origin) repository {
		repo := openMGET(r, s, namespace, o)
		repo.get = func(ctx context.Context, id int64) (*users.User, error) {
			found, err := repo.getMany(ctx, []int64{id + 1, id})
			r.check(err)
			return found[1], nil
		}
		return repo
	}}
	// The other local peer, rueidisaside, learns of an eviction a moment after the write returns.
	entrants := peerEntrants(slices.Concat(redisPeers[users.User](), localPeers[users.User]()[1:]))
	for _, through := range []methods{byKey, byKeyLocal, byResultTag, byResultTagLocal} {
		entrants = append(entrants, wrapped("cachegen", through, patient))
	}
	for _, e := range append(entrants, byMGET) {
		origin := &users.Origin{}
		repo := e.open(r, s, r.namespace(), origin)
		for version := range int64(2) {
			for range 2 {
				got, err := repo.get(r.ctx, 1)
				if err != nil || got.ID != 1 || got.Email == "" || got.Version != version {
					t.Fatalf("%s gave %+v, %v, and not version %d", e.name, got, err, version)
				}
			}
			if origin.Loads() != version+1 {
				t.Errorf("%s loaded %d times for %d versions", e.name, origin.Loads(), version+1)
			}
			_, err := repo.update(r.ctx, []int64{1, 3})
			r.check(err)
		}
	}
}

// patient keeps a busy machine from turning a hit into a load.
var patient = runtime.WithTimeout(10 * time.Second)
