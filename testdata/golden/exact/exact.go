// Package exact has types of which only some values can be kept exactly.
package exact

import (
	"encoding/json"
	"time"

	"github.com/cachegen/cachegen/testdata/golden/exact/vendored"
)

type Slot struct {
	Room int
	Day  any
}

//cache:wrap
type Store interface {
	//cache:get local=1m
	PerDay(day time.Time) (map[time.Time]int, error)
	//cache:get
	PerSlot(day time.Time) (map[Slot]int, error)
	//cache:get
	Zone(zone *time.Location) (*time.Location, error)
	//cache:get
	Price(id int) (vendored.Amount, error)
	//cache:get
	Echo(secret vendored.Secret) (string, error)
	//cache:get
	Secret() (vendored.Secret, error)
	//cache:get
	Describe(amount vendored.Amount) (json.RawMessage, error)
}
