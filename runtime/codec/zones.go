package codec

import (
	"strings"
	"sync"
	"time"
)

const (
	maxZones    = 2048 // the time zone database has about 600
	maxZoneName = 64
	// maxUnknownZones is how many names one value may look up in vain. Each costs several system calls.
	maxUnknownZones = 4
)

type zoneKey struct {
	name   string
	offset int  // of a fixed zone
	named  bool // from the time zone database
}

type zone struct {
	key      zoneKey
	location *time.Location // nil for a name that this machine lacks
}

// zones spares each decoded time a read of the time zone database, or the allocations of a fixed zone.
var zones = struct {
	sync.RWMutex
	locations map[zoneKey]*time.Location
}{locations: map[zoneKey]*time.Location{}}

// location returns the zone for key, or nil if it is a named one that this machine lacks.
func (d *Decoder) location(key zoneKey) *time.Location {
	if d.lastZone.location != nil && d.lastZone.key == key {
		return d.lastZone.location
	}
	if len(key.name) > maxZoneName {
		if key.named {
			return nil
		}
		return time.FixedZone(strings.Clone(key.name), key.offset)
	}
	zones.RLock()
	location, known := zones.locations[key]
	zones.RUnlock()
	if !known {
		if key.named && d.unknownZones >= maxUnknownZones {
			return nil
		}
		location = loadZone(key)
		if location == nil {
			d.unknownZones++
		}
	}
	if location != nil {
		// The name is taken from the location, since the key's is part of the input.
		d.lastZone = zone{zoneKey{location.String(), key.offset, key.named}, location}
	}
	return location
}

func loadZone(key zoneKey) *time.Location {
	key.name = strings.Clone(key.name)
	var location *time.Location
	if !key.named {
		location = time.FixedZone(key.name, key.offset)
	} else if loaded, err := time.LoadLocation(key.name); err == nil {
		location = loaded
	}
	zones.Lock()
	defer zones.Unlock()
	if len(zones.locations) >= maxZones {
		clear(zones.locations)
	}
	zones.locations[key] = location
	return location
}
