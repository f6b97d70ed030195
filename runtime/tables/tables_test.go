package tables_test

import (
	"database/sql"
	"database/sql/driver"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/tables"
)

func written(t *testing.T, values ...tables.Value) string {
	t.Helper()
	var key codec.Key
	tables.Write(&key, values...)
	if err := key.Err(); err != nil {
		t.Fatal(err)
	}
	return string(key.Bytes())
}

// status is an enum whose zero value has a name in the database.
type status int

func (s status) Value() (driver.Value, error) { return []string{"draft", "live"}[s], nil }

func TestEqualValuesShareAForm(t *testing.T) {
	id := [16]byte{0xa0, 0xee, 0xbc, 0x99, 0x9c, 0x0b, 0x4e, 0xf8, 0xbb, 0x6d, 0x6b, 0xb9, 0xbd, 0x38, 0x0a, 0x11}
	long := strings.Repeat("x", 4*codec.MaxKeyBytes)
	groups := [][]tables.Value{
		{tables.Int(7), tables.Int(uint8(7)), tables.Driver(sql.NullInt32{Int32: 7, Valid: true})},
		{tables.Int(-7), tables.Driver(sql.Null[int]{V: -7, Valid: true})},
		{tables.Int(uint64(math.MaxUint64))},
		{tables.Int(-1)},
		{tables.Bool(true), tables.Driver(sql.NullBool{Bool: true, Valid: true})},
		{
			tables.Text("zoe"), tables.Text("ZOE  "), tables.Text("Zoë"), tables.Text("zoe\u0308 "), tables.Bytes([]byte("zoe")),
		},
		{tables.Text(" zoe")},
		{tables.Text("Straße"), tables.Text("STRASSE")},
		{tables.Text("ΟΔΟΣ"), tables.Text("οδός")},
		{tables.Text("Łódź"), tables.Text("lodz")},
		{tables.Text("İı"), tables.Text("II")},
		{tables.Text("draft"), tables.Driver(status(0))},
		{tables.Text("live"), tables.Filter(status(1))},
		{tables.Text(long), tables.Text(strings.ToUpper(long))},
		{
			tables.UUID(id),
			tables.Bytes(id[:]),
			tables.Text("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
			tables.Text("A0EEBC999C0B4EF8BB6D6BB9BD380A11"),
			tables.Text("{a0ee-bc99-9c0b-4ef8-bb6d-6bb9-bd38-0a11}"),
		},
		{
			{}, tables.Int(0), tables.Text(""), tables.Text("  "), tables.Text("0 "),
			tables.Bool(false), tables.UUID([16]byte{}),
			tables.Text("00000000-0000-0000-0000-000000000000"), tables.Driver(sql.NullString{}),
			tables.Driver((*status)(nil)), tables.Filter(status(0)),
		},
	}
	seen := map[string]int{}
	for i, group := range groups {
		want := written(t, group[0])
		if other, taken := seen[want]; taken {
			t.Errorf("groups %d and %d are both written %s", other, i, want)
		}
		seen[want] = i
		for j, value := range group {
			if got := written(t, value); got != want {
				t.Errorf("value %d of group %d is written %s, want %s", j, i, got, want)
			}
		}
	}
}

func TestOnlyNullIsNotGiven(t *testing.T) {
	if !tables.Given(tables.Int(0), tables.Text(""), tables.Bytes([]byte{})) {
		t.Error("a zero value is not given")
	}
	for i, absent := range []tables.Value{{}, tables.Driver(sql.NullInt64{}), tables.Bytes([]byte(nil))} {
		if tables.Given(tables.Int(1), absent) {
			t.Errorf("absent value %d is given", i)
		}
	}
}

func TestEvictReachesReadsThatLeftBlanks(t *testing.T) {
	var keys []*codec.Key
	start := func(string) *codec.Key {
		keys = append(keys, &codec.Key{})
		return keys[len(keys)-1]
	}
	tables.Evict(start, "books.where", tables.Int(1), tables.Int(0), tables.Text("a"))
	var got []string
	for _, key := range keys {
		got = append(got, string(key.Bytes()))
	}
	want := []string{":1:!nil:a", ":!nil:!nil:a", ":1:!nil:!nil", ":!nil:!nil:!nil"}
	if !slices.Equal(got, want) {
		t.Errorf("evicted %q, want %q", got, want)
	}
}
