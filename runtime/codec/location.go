package codec

import (
	"slices"
	"time"
)

// A *time.Location is written as the time that has it at this instant.
var locationProbe = time.Unix(1<<30, 0)

// rulesEnd is as far as two locations are compared. Their last rules repeat forever.
var rulesEnd = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)

// Location writes a location by its name, or by its offset if it is fixed.
func (e *Encoder) Location(location *time.Location) {
	if !e.Present(location != nil) {
		return
	}
	probe := locationProbe.In(location)
	if kind, name, _ := zoneOf(probe); kind == timeNamed && location != e.checkedZone {
		if !sameRules(location, namedZone(name)) {
			e.fail(ErrZone)
		}
		e.checkedZone = location
	}
	e.Time(probe)
}

// Location reads what Encoder.Location wrote.
func (d *Decoder) Location() *time.Location {
	if !d.Bool() {
		return nil
	}
	storedFixed := d.pos < uint(len(d.data)) && d.data[d.pos]&timeKind == timeFixed
	location := d.Time().Location()
	if storedFixed || location == time.UTC || location == time.Local {
		return location
	}
	// For a zone that this machine lacks, Time gives a fixed one, which is right for one instant only.
	if location != d.location(zoneKey{name: location.String(), named: true}) {
		d.fail(ErrZone)
	}
	return location
}

// Location writes a location as one part.
func (k *Key) Location(location *time.Location) {
	if k.Present(location != nil) {
		k.Time(locationProbe.In(location))
	}
}

func namedZone(name string) *time.Location {
	var d Decoder
	return d.location(zoneKey{name: name, named: true})
}

// sameRules reports whether two locations agree from one change of offset to the next.
func sameRules(a, b *time.Location) bool {
	if a == b || b == nil {
		return a == b
	}
	for t := (time.Time{}); t.Before(rulesEnd); {
		nameA, offsetA := t.In(a).Zone()
		nameB, offsetB := t.In(b).Zone()
		_, endA := t.In(a).ZoneBounds()
		_, endB := t.In(b).ZoneBounds()
		if nameA != nameB || offsetA != offsetB || endA.IsZero() != endB.IsZero() {
			return false
		}
		if endA.IsZero() {
			break
		}
		// A stretch may be split in one and whole in the other, so step to the nearer end.
		// At the turn of some years ZoneBounds gives no later end, hence the hour.
		next := slices.MinFunc([]time.Time{endA, endB}, time.Time.Compare)
		t = slices.MaxFunc([]time.Time{next, t.Add(time.Hour)}, time.Time.Compare)
	}
	return true
}
