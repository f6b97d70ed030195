package operating

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/observe"
)

var inShadow = runtime.WithMode(runtime.Shadow)

// Every entry, local copy and Bloom filter is out of date here, and no caller may notice.
func TestShadowAnswersFromTheOrigin(t *testing.T) {
	p := newService(t).start()
	const unborn = rows + 1
	check(t, p.RebuildBloomScreened(t.Context()))
	for method := range Getters(p) {
		p.read(method, 1)
		p.read(method, 1)
		p.read(method, unborn)
	}
	check(t, p.origin.Save(t.Context(), 1, "changed"))
	check(t, p.origin.Save(t.Context(), unborn, "born"))
	p.expect("Local", 1, original, 0)
	p.expect("Screened", unborn, ErrMissing.Error(), 0)

	check(t, p.cache.SetMode(t.Context(), "", runtime.Shadow))
	for method := range Getters(p) {
		for id, want := range map[int64]string{1: "changed", unborn: "born", unborn + 2: ErrMissing.Error()} {
			if got, _ := p.read(method, id); got != want {
				t.Errorf("%s(%d) is %q, want %q", method, id, got, want)
			}
		}
	}
}

func TestShadowPassesErrorsOn(t *testing.T) {
	p := newService(t).start(inShadow)
	for method := range Getters(p) {
		p.expect(method, 1, original, 1)
	}
	failure := errors.New("the database is down")
	p.origin.OnLoad(func(context.Context) error { return failure })
	for method, get := range Getters(p) {
		for _, id := range []int64{1, 3} { // one is stored, and one is not
			before := p.origin.Loads.Load()
			doc, err := get(t.Context(), id)
			//nolint:errorlint // it must be the very error
			if loads := p.origin.Loads.Load() - before; doc != nil || err != failure || loads != 1 {
				t.Errorf("%s(%d) is %v, %v after %d loads", method, id, doc, err, loads)
			}
		}
	}
}

func TestShadowKeepsABatchAsTheOriginReturnsIt(t *testing.T) {
	p := newService(t).start(inShadow)
	for _, ids := range [][]int64{{2, 5}, {2, 5}, {1, 5, 99, 2}, {5, 2, 5}, {99}, {}, nil} {
		wantRows, _ := p.origin.Many(t.Context(), ids)
		wantIndex, _ := p.origin.Index(t.Context(), ids)
		before := p.origin.Loads.Load()
		gotRows, rowsErr := p.Many(t.Context(), ids)
		gotIndex, indexErr := p.Index(t.Context(), ids)
		check(t, errors.Join(rowsErr, indexErr))
		loads := p.origin.Loads.Load() - before
		if !reflect.DeepEqual(gotRows, wantRows) || !reflect.DeepEqual(gotIndex, wantIndex) || loads != 2 {
			t.Errorf("ids %v: got %v and %v after %d loads, want %v and %v",
				ids, gotRows, gotIndex, loads, wantRows, wantIndex)
		}
	}
}

func TestShadowWaitsForNoOtherLoad(t *testing.T) {
	s := newService(t)
	options := []runtime.Option{inShadow, runtime.WithMaxLoads(1), runtime.WithMaxWait(time.Hour)}
	holder, other := s.start(options...), s.start(options...)
	defer holder.holdLoad("Get", 1)()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for _, p := range []process{holder, other} {
		for _, method := range []string{"Get", "Many"} {
			if _, err := Getters(p)[method](ctx, 1); err != nil || ctx.Err() != nil || p.stats(method).LockWaits > 0 {
				t.Errorf("%s waited: %v, %+v", method, err, p.stats(method))
			}
		}
	}
}

// The same calls are made in shadow and for real, and the hit rates must agree.
func TestShadowForetellsTheHitRate(t *testing.T) {
	for _, method := range []string{"Get", "Tagged", "Found", "Local", "Stale", "Screened", "Many", "Index"} {
		t.Run(method, func(t *testing.T) {
			s := newService(t)
			play := func(p process) observe.MethodStats {
				check(t, p.cache.Flush(t.Context()))
				check(t, p.RebuildBloomScreened(t.Context()))
				for _, id := range []int64{1, 2, 1, 99, 99, 1} {
					p.read(method, id)
				}
				check(t, p.Save(t.Context(), 2, "new"))
				time.Sleep(3 * time.Millisecond) // past the ttl of Stale
				p.read(method, 1)
				p.read(method, 2)
				check(t, p.cache.Close()) // or a refresh could outlive it
				return p.stats(method)
			}
			shadow, on := play(s.start(inShadow)), play(s.start())
			if shadow.ShadowHits != on.Hits+on.LocalHits || shadow.Misses != on.Misses || shadow.Hits != 0 ||
				shadow.BloomRefusals != on.BloomRefusals || shadow.ShadowHits < 3 {
				t.Errorf("in shadow: %+v\non: %+v", shadow, on)
			}
		})
	}
}

func TestShadowCountsTheTimeSaved(t *testing.T) {
	p := newService(t).start(inShadow)
	const loadTime = 100 * time.Millisecond
	p.origin.OnLoad(func(context.Context) error {
		time.Sleep(loadTime)
		return nil
	})
	p.read("Get", 1)
	if saved := p.stats("Get").ShadowTimeSaved; saved != 0 {
		t.Errorf("a miss saved %v", saved)
	}
	began := time.Now()
	redistest.Eventually(t, patience, "hits to save the time of two loads", func() bool {
		p.read("Get", 1)
		return p.stats("Get").ShadowTimeSaved > 2*loadTime
	})
	if saved, took := p.stats("Get").ShadowTimeSaved, time.Since(began); saved > took {
		t.Errorf("reads that took %v are said to save %v", took, saved)
	}
}

func TestShadowSaysWhenTheOriginIsQuicker(t *testing.T) {
	p := newService(t).start(inShadow)
	redistest.Eventually(t, patience, "Redis to have lost against a map in memory", func() bool {
		p.read("Get", 1)
		return p.stats("Get").ShadowTimeSaved < 0
	})
}

func TestShadowFindsOnlyTheForgottenEviction(t *testing.T) {
	methods := []string{"Get", "Tagged", "Found", "Local", "Stale", "Index"}
	p := newService(t).start(inShadow)
	readAll := func() {
		for _, method := range methods {
			for id := range int64(4) {
				p.read(method, id)
			}
		}
	}
	readAll()
	check(t, p.origin.Save(t.Context(), 1, "forgotten"))
	check(t, p.Save(t.Context(), 2, "evicted"))
	time.Sleep(3 * time.Millisecond) // past the ttl of Stale, whose entries may now differ
	readAll()
	readAll()
	check(t, p.cache.Close()) // waits until the mismatches are confirmed

	later := p.start()
	for _, method := range methods {
		want := uint64(1)
		if method == "Stale" {
			want = 0
		}
		if got := p.stats(method).ShadowMismatches; got != want {
			t.Errorf("%s has %d mismatches, want %d", method, got, want)
		}
		if text, _ := later.read(method, 1); text != "forgotten" {
			t.Errorf("%s is %q once it is switched on", method, text)
		}
	}
}

// A popular entry is found wrong by many reads before the first of them has been confirmed.
func TestShadowReportsEachWrongEntryOnce(t *testing.T) {
	s := newService(t)
	network := redistest.NewProxy(t, s.server.Addr)
	p := s.startAt(network.Addr, inShadow)
	const popular, rare = 1, 2
	for _, id := range []int64{popular, rare} {
		p.read("Get", id)
		check(t, s.origin.Save(t.Context(), id, "forgotten"))
	}
	for range 1100 { // more than may wait to be confirmed
		p.read("Get", popular)
	}
	p.read("Get", rare)
	network.SetDelay(50 * time.Millisecond) // so that a second confirmation would overlap the first
	check(t, p.cache.Close())

	if got := p.stats("Get").ShadowMismatches; got != 2 {
		t.Errorf("%d mismatches, want 2", got)
	}
	later := s.start()
	for _, id := range []int64{popular, rare} {
		if text, _ := later.read("Get", id); text != "forgotten" {
			t.Errorf("row %d is %q once it is switched on", id, text)
		}
	}
}

func TestShadowFindsARowThatTheBloomFilterLacks(t *testing.T) {
	var reported []observe.Mismatch
	report := func(m observe.Mismatch) { reported = append(reported, m) }
	p := newService(t).start(inShadow, runtime.WithAudit(0, report))
	const forgotten, added, missing = rows + 1, rows + 2, rows + 3
	check(t, p.RebuildBloomScreened(t.Context()))
	check(t, p.origin.Save(t.Context(), forgotten, "forgotten"))
	check(t, p.Save(t.Context(), added, "added"))
	p.expect("Screened", forgotten, "forgotten", 1)
	p.expect("Screened", added, "added", 1)
	p.expect("Screened", missing, ErrMissing.Error(), 1)
	check(t, p.cache.Close()) // waits until the mismatch is confirmed

	if stats := p.stats("Screened"); stats.ShadowMismatches != 1 || stats.Stores != 1 {
		t.Errorf("want one mismatch, and nothing stored for what the filter refused: %+v", stats)
	}
	if len(reported) != 1 || !strings.HasSuffix(reported[0].Key, fmt.Sprint(":", forgotten)) {
		t.Errorf("WithAudit's function got %v", reported)
	}
	p.start().expect("Screened", forgotten, "forgotten", 1)
}
