package exact

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/cachegen/cachegen/runtime/runtimetest"
	"github.com/cachegen/cachegen/testdata/golden/exact/vendored"
)

type origin struct{ loads int }

func (o *origin) PerDay(day time.Time) (map[time.Time]int, error) {
	o.loads++
	return map[time.Time]int{day: 7}, nil
}

func (o *origin) PerSlot(day time.Time) (map[Slot]int, error) {
	o.loads++
	return map[Slot]int{{1, day}: 7}, nil
}

func (o *origin) Zone(zone *time.Location) (*time.Location, error) {
	o.loads++
	return zone, nil
}

var prices = []vendored.Amount{vendored.New(150, ""), vendored.New(150, "on sale")}

func (o *origin) Price(id int) (vendored.Amount, error) {
	o.loads++
	return prices[id], nil
}

func (o *origin) Describe(amount vendored.Amount) (json.RawMessage, error) {
	return fmt.Append(nil, amount), nil
}

func (o *origin) Echo(secret vendored.Secret) (string, error) { return fmt.Sprint(secret), nil }

func (o *origin) Secret() (vendored.Secret, error) { return vendored.NewSecret("a"), nil }

// twice runs a read two times, and checks how often that reached the origin.
func twice(t *testing.T, name any, cached bool, read func(*CachedStore) bool) {
	t.Helper()
	o := new(origin)
	store := NewCachedStore(o, runtimetest.New(t))
	if !read(store) || !read(store) {
		t.Errorf("%v: a wrong result", name)
	}
	if (o.loads == 1) != cached {
		t.Errorf("%v: %d loads", name, o.loads)
	}
}

func load(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestTimesAsMapKeysCanBeLookedUp(t *testing.T) {
	noon := time.Unix(1735732800, 0)
	for day, cached := range map[time.Time]bool{
		noon.UTC(): true, noon.Local(): true, time.Now(): false,
		noon.In(load(t, "Europe/Berlin")): false, noon.In(time.FixedZone("CST", 8*3600)): false,
	} {
		twice(t, day, cached, func(store *CachedStore) bool {
			counts, _ := store.PerDay(day)
			return counts[day] == 7
		})
		twice(t, day, cached, func(store *CachedStore) bool {
			counts, _ := store.PerSlot(day)
			return counts[Slot{1, day}] == 7
		})
	}
}

func TestLocations(t *testing.T) {
	// The smallest zone file: no changes of offset, and one offset of an hour, called X.
	header := "TZif" + strings.Repeat("\x00", 32) + "\x00\x00\x00\x01\x00\x00\x00\x02"
	impostor, err := time.LoadLocationFromTZData("Europe/Berlin", []byte(header+"\x00\x00\x0e\x10\x00\x00X\x00"))
	if err != nil {
		t.Fatal(err)
	}
	for zone, cached := range map[*time.Location]bool{
		nil: true, time.UTC: true, time.Local: true, time.FixedZone("CST", 8*3600): true,
		load(t, "Europe/Berlin"): true, load(t, "Etc/GMT+5"): true, impostor: false,
	} {
		twice(t, zone, cached, func(store *CachedStore) bool {
			got, _ := store.Zone(zone)
			return reflect.DeepEqual(got, zone)
		})
	}
}

func TestJSONIsUsedOnlyWhereItIsExact(t *testing.T) {
	store := NewCachedStore(new(origin), runtimetest.New(t))
	for id, cached := range []bool{true, false} {
		twice(t, id, cached, func(store *CachedStore) bool {
			price, _ := store.Price(id)
			return price == prices[id]
		})
		if text, _ := store.Describe(prices[id]); string(text) != fmt.Sprint(prices[id]) {
			t.Errorf("%v is described as %s", prices[id], text)
		}
	}
}

func TestAMarshalerThatRedactsIsNotTrusted(t *testing.T) {
	store := NewCachedStore(new(origin), runtimetest.New(t))
	for _, text := range []string{"a", "b"} {
		if got, _ := store.Echo(vendored.NewSecret(text)); got != "{"+text+"}" {
			t.Errorf("the key of %s gave %s", text, got)
		}
		if got, _ := store.Secret(); got != vendored.NewSecret("a") {
			t.Errorf("the result is %v", got)
		}
	}
}
