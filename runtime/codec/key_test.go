package codec

import (
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"
)

// Keys are shared between builds, so their text is pinned.
func TestKeyText(t *testing.T) {
	noon := time.Date(2024, 5, 6, 12, 0, 0, 5e8, time.UTC)
	for want, write := range map[string]func(*Key){
		":42:42:42:42": func(k *Key) { k.Int(42); k.Uint(42); k.String("42"); k.Float(42) },
		":a@example.com:a%3Ab%20%7B%7D%FF:''": func(k *Key) {
			k.String("a@example.com")
			k.String("a:b {}\xff")
			k.String("")
		},
		":!nil:'':%21nil": func(k *Key) { k.Blob(nil); k.Blob([]byte{}); k.String("!nil") },
		":-0:NaN:0.1:1e+21": func(k *Key) {
			k.Float(math.Copysign(0,
				-1))
			k.Float(math.NaN())
			k.Float(0.1)
			k.Float(1e21)
		},
		":(true,(1,2)):()": func(k *Key) {
			k.Open()
			k.Bool(true)
			k.Complex(1 + 2i)
			k.Close()
			k.Open()
			k.Close()
		},
		":30313233-3435-3637-3839-616263646566": func(k *Key) { k.Raw([]byte("0123456789abcdef")) },
		":00ff:-7:(bob,'')": func(k *Key) {
			k.Raw([]byte{0,
				255})
			k.BigInt(big.NewInt(-7))
			k.Userinfo(url.UserPassword("bob", ""))
		},
		":int(7):int64(7):7:!nil": func(k *Key) { k.Any(7); k.Any(int64(7)); k.AnyValue(uint8(7)); k.Any(nil) },
		":map(((a,list((!nil))),(b,string(x))))": func(k *Key) {
			k.Any(map[string]any{"b": "x", "a": []any{nil}})
		},
		":2024-05-06T120000.5Z:2024-05-06T120000.5Z": func(k *Key) {
			k.Time(noon)
			k.Instant(noon.In(time.FixedZone("", 60)))
		},
		":2024-05-06T120000.5Z-3600=X": func(k *Key) { k.Time(noon.In(time.FixedZone("X", -3600))) },
		":2024-05-06T120000.5Z+7200^Europe/Berlin": func(k *Key) {
			k.Time(noon.In(loadLocation(t,
				"Europe/Berlin")))
		},
	} {
		var k Key
		write(&k)
		if string(k.Bytes()) != want || k.Err() != nil {
			t.Errorf("got %s and %v, want %s", k.Bytes(), k.Err(), want)
		}
	}
}

func TestKeyLimit(t *testing.T) {
	var k Key
	k.String(strings.Repeat("a", MaxKeyBytes-1))
	if k.Err() != nil {
		t.Errorf("at the limit: %v", k.Err())
	}
	k.Reset()
	k.String(strings.Repeat(" ", MaxKeyBytes/2))
	k.String("more")
	if !errors.Is(k.Err(), ErrTooLarge) || len(k.Bytes()) > MaxKeyBytes+3 {
		t.Errorf("past the limit: %v after %d bytes", k.Err(), len(k.Bytes()))
	}
}

func TestTagsInAnAnyCompareByUnderlyingValue(t *testing.T) {
	type id int32
	type name string
	type uuid [16]byte
	type date time.Time
	type loop *loop
	var cycle loop
	cycle = &cycle
	var k Key
	for want, values := range map[string][]any{
		":7": {id(7), new(id(7)), sql.NullInt64{Int64: 7, Valid: true},
			big.NewInt(7), name("7"), json.RawMessage("7")},
		":!nil":                                 {(*id)(nil), sql.NullInt64{Int64: 7}},
		":00000000-0000-0000-0000-000000000007": {uuid{15: 7}, sql.Null[[16]byte]{V: uuid{15: 7}, Valid: true}},
		":1970-01-01T000000Z":                   {date(time.Unix(0, 0).In(time.FixedZone("", 60)))},
		":10.0.0.1":                             {netip.MustParseAddr("10.0.0.1")},
	} {
		for _, v := range values {
			k.Reset()
			k.AnyValue(v)
			if string(k.Bytes()) != want || k.Err() != nil {
				t.Errorf("%T gives %s and %v, want %s", v, k.Bytes(), k.Err(), want)
			}
		}
	}
	for want, write := range map[error]func(){
		ErrTooDeep:     func() { k.AnyValue(cycle) },
		ErrDynamicType: func() { k.AnyValue(struct{ A, B int }{}) },
	} {
		k.Reset()
		write()
		if !errors.Is(k.Err(), want) {
			t.Errorf("got %v, want %v", k.Err(), want)
		}
	}
	k.Reset()
	k.Any(id(7))
	if !errors.Is(k.Err(), ErrDynamicType) {
		t.Errorf("in an entry's key, a declared type gives %s", k.Bytes())
	}
}
