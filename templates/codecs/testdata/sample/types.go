// Package sample gets a codec for each type that it declares, here and at random.
package sample

import (
	"database/sql"
	"encoding/json"
	"math/big"
	"net/netip"
	"net/url"
	"time"

	"github.com/cachegen/cachegen/foreign"
)

type (
	Pair[K comparable, V any] struct {
		Key   K
		value V
	}
	Tree[T any] struct {
		Value    T
		Children []*Tree[T]
	}
)

type (
	ID       int32
	Date     time.Time
	Huge     big.Int
	Wrapped  foreign.Binary
	TextPtr  *foreign.Text
	Anything interface{}
	Octet    byte
	NullID   = sql.Null[*uint8]

	Loop  *Loop
	Lists []Lists
	Maps  map[string]Maps
	Ping  struct{ Pong *Pong }
	Pong  struct {
		Ping  Ping
		Index map[ID][]Ping
	}

	Stamped struct {
		time.Time
		Note   string `json:"-"`
		secret []byte
	}
	Optional struct {
		A *string
		b *bool
		C *time.Time
		D *ID
		E *Date
		F **int
		G *[]int
		H *any
	}
	Rows  []Optional
	Empty struct {
		Marks    []struct{}
		Pointers []*struct{}
		Set      map[string]struct{}
		Unit     map[struct{}][0]int
		Grid     [2][0]func()
		_        [100]byte
		One      *struct{}
	}
	Standard struct {
		Null   sql.NullString
		When   sql.NullTime
		Any    sql.Null[[]byte]
		URL    *url.URL
		Addr   netip.Addr
		Big    *big.Int
		Raw    json.RawMessage
		Octets []Octet
		UUID   [16]byte
	}
	Keyed struct {
		ByAny   map[any]any
		ByFloat map[float64][]int
		ByTime  map[time.Time]*int
		ByPair  map[Pair[ID, string]]bool
	}
	Foreign struct {
		Unnameable foreign.Unnameable
		Promoted   *foreign.Promoted
		Chain      foreign.Chain
		Binaries   map[int]foreign.Binary
		Text       *foreign.Text
		Sealed     []foreign.Sealed
		Handle     **foreign.Handle
	}
	Größe = struct {
		Maß int `json:"a" db:"b"`
		*Optional
	}
	Forest = []Tree[Pair[string, Date]]
)
