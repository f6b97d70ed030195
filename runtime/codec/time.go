package codec

import (
	"math"
	"strconv"
	"time"
)

// The first byte of a time is one of these kinds, plus the flags below.
const (
	timeZero = iota
	timeUTC
	timeLocal
	timeFixed
	timeNamed
	timeSameName // the zone of the value's previous timeNamed

	timeKind  = 0x07
	timeWide  = 0x08 // the seconds take eight bytes, not four
	timeNanos = 0x10 // nanoseconds follow
)

// Nearly every offset is a whole number of these, and then takes one or two bytes.
const quarterHour = 15 * 60

// zoneOf classifies the location of t.
func zoneOf(t time.Time) (kind byte, name string, offset int) {
	location := t.Location()
	if location == time.UTC {
		return timeUTC, "", 0
	}
	abbreviation, offset := t.Zone()
	if location == time.Local {
		return timeLocal, "Local", offset
	}
	name = location.String()
	if start, end := t.ZoneBounds(); name == abbreviation && start.IsZero() && end.IsZero() {
		return timeFixed, name, offset
	}
	return timeNamed, name, offset
}

// isPortable reports whether a decoded copy of t would be == t, as a map key must
// be. That compares the monotonic reading and the address of the location, and
// only UTC and Local have one address in every part of a program.
func isPortable(t time.Time) bool {
	bare := t.Round(0)
	return t == bare.UTC() || t == bare.Local() //nolint:staticcheck // == is what a map uses
}

// MapKey says whether what follows is the key of a map.
func (e *Encoder) MapKey(inKey bool) { e.inMapKey = inKey }

// MapKey says whether what follows is the key of a map.
func (d *Decoder) MapKey(inKey bool) { d.inMapKey = inKey }

// Time writes the instant and zone of t, but not its monotonic reading.
func (e *Encoder) Time(t time.Time) {
	if e.inMapKey && !isPortable(t) {
		e.fail(ErrTimeKey)
	}
	kind, name, offset := zoneOf(t)
	if kind == timeUTC && t.IsZero() {
		e.byte(timeZero)
		return
	}
	if kind == timeNamed {
		if name == e.zone {
			kind = timeSameName
		}
		e.zone = name
	}
	header, seconds, nanos := kind, t.Unix(), t.Nanosecond()
	if nanos != 0 {
		header |= timeNanos
	}
	if seconds < 0 || seconds > math.MaxUint32 {
		e.byte(header | timeWide)
		e.fixed64(uint64(seconds))
	} else {
		e.byte(header)
		e.fixed32(uint32(seconds))
	}
	if nanos != 0 {
		e.fixed32(uint32(nanos))
	}
	if kind == timeUTC {
		return
	}
	if offset%quarterHour == 0 {
		e.Int(int64(offset/quarterHour) << 1)
	} else {
		e.Int(int64(offset)<<1 | 1)
	}
	if kind == timeFixed || kind == timeNamed {
		e.String(name)
	}
}

// Time reads what Encoder.Time wrote.
func (d *Decoder) Time() time.Time {
	header := d.byte()
	if header == timeZero {
		return time.Time{}
	}
	var seconds, nanos int64
	if header&timeWide != 0 {
		seconds = int64(d.fixed64())
	} else {
		seconds = int64(d.fixed32())
	}
	if header&timeNanos != 0 {
		nanos = int64(d.fixed32())
	}
	if nanos >= 1e9 || header&^(timeKind|timeWide|timeNanos) != 0 {
		d.pos = failed
	}
	t := time.Unix(seconds, nanos)
	if header&timeKind == timeUTC {
		return t.UTC()
	}
	t = d.inZone(t, header&timeKind)
	if d.inMapKey && !isPortable(t) {
		d.fail(ErrTimeKey)
	}
	return t
}

// inZone reads a zone and moves t into it. Where this machine's rules give another offset, the stored offset wins.
func (d *Decoder) inZone(t time.Time, kind byte) time.Time {
	stored := d.Int()
	offset := int(stored >> 1)
	if stored&1 == 0 {
		offset *= quarterHour
	}
	var name string
	var rules *time.Location
	switch kind {
	case timeLocal:
		rules = time.Local
	case timeFixed:
		name = d.take(d.Uint())
	case timeNamed:
		d.zoneName = d.take(d.Uint())
		fallthrough
	case timeSameName:
		name = d.zoneName
		rules = d.location(zoneKey{name: name, named: true})
	default:
		d.pos = failed
	}
	if rules != nil {
		t = t.In(rules)
		if _, here := t.Zone(); here == offset {
			return t
		}
	}
	if kind != timeFixed && len(name) > maxZoneName {
		name = "" // or each of a run of short references would copy it
	}
	return t.In(d.location(zoneKey{name: name, offset: offset}))
}

// Time writes the instant and zone of t as one part.
func (k *Key) Time(t time.Time) {
	kind, name, offset := zoneOf(t)
	if !k.part(len(name)) {
		return
	}
	k.buf = t.UTC().AppendFormat(k.buf, "2006-01-02T150405.999999999Z")
	if kind == timeUTC {
		return
	}
	if offset >= 0 {
		k.buf = append(k.buf, '+')
	}
	k.buf = strconv.AppendInt(k.buf, int64(offset), 10)
	if kind == timeFixed {
		k.buf = append(k.buf, '=')
	} else {
		k.buf = append(k.buf, '^')
	}
	k.buf = appendEscaped(k.buf, name)
}

// Instant writes t without its zone, for tags and locks.
func (k *Key) Instant(t time.Time) { k.Time(t.UTC()) }
