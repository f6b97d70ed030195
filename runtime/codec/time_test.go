package codec

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func loadLocation(t *testing.T, name string) *time.Location {
	t.Helper()
	location, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return location
}

func setLocal(t *testing.T, name string) {
	t.Helper()
	old := time.Local
	time.Local = loadLocation(t, name)
	t.Cleanup(func() { time.Local = old })
}

func TestTimesAreDeepEqual(t *testing.T) {
	now := time.Now()
	parsed, err := time.Parse(time.RFC3339, "2024-05-06T07:08:09+05:45")
	if err != nil {
		t.Fatal(err)
	}
	berlin := loadLocation(t, "Europe/Berlin")
	for _, want := range []time.Time{
		{}, time.Time{}.Local(), now, now.UTC(), parsed, now.In(berlin), now.In(loadLocation(t, "Etc/UTC")),
		time.Date(1850, 1, 1, 0, 0, 0, 0, berlin), // local mean time, 53 minutes and 28 seconds ahead
		now.In(time.FixedZone("UTC", 0)), now.In(time.FixedZone(strings.Repeat("long", 50), -1)),
		time.Unix(1<<62, 999999999), time.Unix(-1<<62, 0).UTC(),
	} {
		if got := roundTrip(t, want); !reflect.DeepEqual(got, want.Round(0)) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
}

func TestOffsetSurvivesOtherZoneRules(t *testing.T) {
	setLocal(t, "Asia/Tokyo")
	now := time.Now()
	data := encode(t, func(e *Encoder) {
		e.Time(now.Local())
		e.Time(now.In(loadLocation(t, "Asia/Kolkata")))
	})
	setLocal(t, "America/Lima")
	for _, name := range []string{"Mars/Olympus", "Europe/Paris"} { // one unknown here, one with other rules
		var local, named time.Time
		renamed := strings.Replace(data, "Asia/Kolkata", name, 1)
		if err := decode(renamed, func(d *Decoder) { local, named = d.Time(), d.Time() }); err != nil {
			t.Fatal(err)
		}
		if !local.Equal(now) || local.Format("-07:00") != "+09:00" {
			t.Errorf("local time came back as %v", local)
		}
		if !named.Equal(now) || named.Format("-07:00") != "+05:30" || named.Location().String() != name {
			t.Errorf("time in %s came back as %v", name, named)
		}
	}
}

func TestZoneLookupsAreBounded(t *testing.T) {
	var d Decoder
	for i := range 3 * maxZones {
		if d.location(zoneKey{name: fmt.Sprint("Nowhere/", i), named: true}) != nil {
			t.Fatal("found a zone that does not exist")
		}
		d.location(zoneKey{offset: i})
	}
	if d.unknownZones != maxUnknownZones || len(zones.locations) > maxZones {
		t.Errorf("%d failed lookups, %d zones kept", d.unknownZones, len(zones.locations))
	}
}
