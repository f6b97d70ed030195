package fleet

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/cachegen/cachegen/runtime/internal/keys"
)

type reads = map[keys.Method]uint64

func TestDisputes(t *testing.T) {
	before := Manifest{"Users": reads{"Get": 1, "List": 2}, "Orders": reads{"Order": 3}}
	for name, c := range map[string]struct {
		other Manifest
		want  []keys.Method
	}{
		"the same wrappers":       {before, nil},
		"a program without one":   {Manifest{"Orders": reads{"Order": 3}}, nil},
		"a new wrapper":           {Manifest{"Carts": reads{"Cart": 4}}, nil},
		"another digest":          {Manifest{"Users": reads{"Get": 9, "List": 2}}, []keys.Method{"Get"}},
		"a read more":             {Manifest{"Orders": reads{"Order": 3, "Open": 5}}, []keys.Method{"Open"}},
		"a read less":             {Manifest{"Users": reads{"Get": 1}}, []keys.Method{"List"}},
		"a writer of an old form": {Manifest{"Import": reads{"Get": 9}}, []keys.Method{"Get"}},
	} {
		got := slices.Sorted(maps.Keys(Disputes(map[string]Manifest{"a": before, "b": c.other})))
		if !slices.Equal(got, c.want) {
			t.Errorf("beside %s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestGoneBuildKeepsOnlyWhatNoLiveOneSpeaksFor(t *testing.T) {
	job := Manifest{"Reports": reads{"Total": 7}}
	builds := map[string]Manifest{
		"live":    {"Users": reads{"Get": 2}},
		"old":     {"Users": reads{"Get": 1}, "Mail": reads{"Template": 4}},
		"job":     job,
		"command": {},
	}
	got := remaindersOf(builds, []string{"live"}, Disputes(builds))
	if want := (map[string]Manifest{"old": {"Mail": reads{"Template": 4}}, "command": {}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
