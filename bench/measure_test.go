package main

import (
	"reflect"
	"slices"
	"testing"

	"github.com/cachegen/cachegen/bench/users"
)

func TestRatioIsToTheBestOtherContender(t *testing.T) {
	figures := []figure{{"cachegen", 6}, {"low", 2}, {"high", 12}, {"middle", 4}}
	for _, c := range []struct {
		lowerIsBetter bool
		best          string
		ratio         float64
	}{{false, "high", 0.5}, {true, "low", 1.0 / 3}} {
		r := row{comparison: comparison{figures: figures, lowerIsBetter: c.lowerIsBetter}}
		if r.best().name != c.best || r.ratio() != c.ratio {
			t.Errorf("got %vx to %s, want %vx to %s", r.ratio(), r.best().name, c.ratio, c.best)
		}
	}
}

func TestRoundsRotateAndTheMedianCounts(t *testing.T) {
	samples := []float64{1, 10, 90, 2, 900, 20}
	var order []int
	got := interleave(3, []string{"a", "b"}, func(contender int) float64 {
		order = append(order, contender)
		return samples[len(order)-1]
	})
	if !slices.Equal(order, []int{0, 1, 1, 0, 0, 1}) || !slices.Equal(got, []figure{{"a", 2}, {"b", 20}}) {
		t.Errorf("the turns %v gave %v", order, got)
	}
}

func TestEveryPeerCachesAndDecodes(t *testing.T) {
	r := &rig{ctx: t.Context()}
	defer r.cleanUp()
	want := users.Document{Body: "text"}
	for _, p := range redisPeers[users.Document](r, single(r)) {
		loads := 0
		for range 2 {
			got, err := p.get(r.ctx, p.prefix+"1", func() (*users.Document, error) { loads++; return new(want), nil })
			if err != nil || !reflect.DeepEqual(got, &want) || loads != 1 {
				t.Errorf("%s gave %v, %v, after %d loads", p.name, got, err, loads)
			}
		}
	}
}
