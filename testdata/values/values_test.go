package values

import (
	"encoding/hex"
	"encoding/json"
	"math/big"
	"net/netip"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/templates/codecs/codectest"
)

var (
	rowCodec      = codectest.Codec[*Row]{Encode: encodeRowPtr, Decode: decodeRowPtr}
	rowsCodec     = codectest.Codec[[]*Row]{Encode: encodeRowPtrSlice, Decode: decodeRowPtrSlice, Copy: copyRowPtrSlice, Key: keyRowPtrSlice}
	documentCodec = codectest.Codec[Document]{Encode: encodeDocument, Decode: decodeDocument, Copy: copyDocument, Key: keyDocument}

	created = time.Unix(0x65000000, 0).UTC()
)

func row() *Row {
	return &Row{
		ID: 300, OrgID: -1, Name: "Ada", Email: "ada@example.com", Active: true, Score: 1.5,
		Labels: []string{"a", ""}, CreatedAt: created.Add(time.Microsecond),
	}
}

func rows() []*Row {
	all := make([]*Row, 100)
	for i := range all {
		all[i] = row()
		all[i].DeletedAt, all[i].hash = new(created), []byte("0123456789")
	}
	return all
}

func TestProperties(t *testing.T) {
	rowsCodec.Check(t)
	documentCodec.Check(t)
}

// pin checks both directions against lines of hexadecimal with comments. If it fails, entries in users' Redis would
// be misread: change the entry format's version along with it, and docs/values.md.
func pin[T any](t *testing.T, c codectest.Codec[T], v T, listing string) {
	t.Helper()
	var want string
	for line := range strings.Lines(listing) {
		digits, _, _ := strings.Cut(line, "//")
		want += strings.Join(strings.Fields(digits), "")
	}
	data := c.Marshal(t, &v)
	if got := hex.EncodeToString(data); got != want {
		t.Fatalf("\n got %s\nwant %s", got, want)
	}
	if got, err := c.Unmarshal(data); err != nil || !reflect.DeepEqual(*got, v) {
		t.Errorf("decoded %+v, %v", *got, err)
	}
}

func TestRowFormat(t *testing.T) {
	pin(t, rowCodec, row(), `
		01                                 // not nil
		d804                               // ID
		01                                 // OrgID
		03 416461                          // Name
		0f 616461406578616d706c652e636f6d  // Email
		01                                 // Active
		000000000000f83f                   // Score
		03 0161 00                         // Labels
		11 00000065 e8030000               // CreatedAt
		00                                 // DeletedAt
		00                                 // hash
	`)
}

func TestDocumentFormat(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	old := time.Local
	time.Local = time.FixedZone("here", -3600)
	defer func() { time.Local = old }()

	pin(t, documentCodec, Document{
		Count: 128, Ratio: 1, Wave: 2i, Digest: [2]byte{0xab, 0xcd}, Corner: [2]int8{1, -2}, Marks: make([]struct{}, 2),
		Index:    map[string]*bool{"b": nil, "a": new(false)},
		Children: []*Document{nil, {}},
		Extra: []any{
			nil, true, "s", 1, int8(1), int16(1), int32(1), int64(1), uint(1), uint8(1), uint16(1), uint32(1), uint64(1), uintptr(1),
			float32(0), 0.0, complex64(0), 0i, []byte{7}, time.Time{}, time.Nanosecond, json.Number("1"), []string{}, map[string]any(nil),
		},
		Big:  *big.NewInt(-256),
		User: url.UserPassword("u", "p"),
		Addr: netip.MustParseAddr("192.0.2.1"),
		Times: []time.Time{
			{}, time.Unix(-1, 0).UTC(), created.Local(), created.In(time.FixedZone("x", 1)), created.In(berlin), created.In(berlin),
		},
		Max: new(0),
	}, `
		8001 0000803f 0000000000000040     // Count, Ratio, Wave
		abcd 0203                          // Digest, Corner
		03 00 00                           // Marks
		03 0161 0100 0162 00               // Index
		03 01 00 01                        // Children: two, one of them nil, namely the first
		00 00000000 0000000000000000 0000 0000 00 00 00 00 00 00 00 00 00 00 // the second
		17 19                              // Extra: a list of 24
		00 0101 020173 0302 0402 0502 0602 0702 0801 0901 0a01 0b01 0c01 0d01
		0e00000000 0f0000000000000000 100000000000000000 1100000000000000000000000000000000
		120207 1300 1402 150131 1601 1800
		02 02 0100                         // Big
		01 0175 01 0170                    // User
		01 04 c0000201                     // Addr
		07                                 // Times
		00                                 //   zero
		09 ffffffffffffffff                //   UTC, before 1970
		02 00000065 0f                     //   Local
		03 00000065 06 0178                //   fixed
		04 00000065 20 0d4575726f70652f4265726c696e // named
		05 00000065 20                     //   named, as before
		00 0100                            // Min, Max
	`)
}

func TestAllocations(t *testing.T) {
	one, many := row(), rows()
	for name, test := range map[string]struct {
		run  func()
		want float64
	}{
		"decode a row":    {decoding(t, rowCodec, one), 2}, // the row and its labels
		"decode 100 rows": {decoding(t, rowsCodec, many), 8}, // pointers, rows, and a slab with its header for each of three fields
		"encode 100 rows": {encoding(rowsCodec, many), 0},
		"key of 100 rows": {keying(rowsCodec, many), 0},
	} {
		if got := testing.AllocsPerRun(20, test.run); got > test.want {
			t.Errorf("%s: %v allocations, want %v", name, got, test.want)
		}
	}
}

func decoding[T any](t testing.TB, c codectest.Codec[T], v T) func() {
	data := string(c.Marshal(t, &v))
	var d codec.Decoder
	var zero, got T
	return func() {
		got = zero
		d.Reset(data)
		c.Decode(&d, &got)
		if err := d.Finish(); err != nil {
			t.Fatal(err)
		}
	}
}

func encoding[T any](c codectest.Codec[T], v T) func() {
	var e codec.Encoder
	return func() {
		e.Reset(1 << 20)
		c.Encode(&e, &v)
	}
}

func keying[T any](c codectest.Codec[T], v T) func() {
	var k codec.Key
	return func() {
		k.Reset()
		c.Key(&k, v)
	}
}

func BenchmarkCodecs(b *testing.B) {
	for _, bench := range []struct {
		name string
		run  func()
	}{
		{"EncodeRow", encoding(rowCodec, row())},
		{"DecodeRow", decoding(b, rowCodec, row())},
		{"Encode100Rows", encoding(rowsCodec, rows())},
		{"Decode100Rows", decoding(b, rowsCodec, rows())},
	} {
		b.Run(bench.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				bench.run()
			}
		})
	}
}

func fuzz[T any](f *testing.F, c codectest.Codec[T]) {
	for seed := range uint64(10) {
		f.Add(c.Marshal(f, codectest.Random[T](seed, 0)))
	}
	f.Fuzz(c.CheckBounded)
}

func FuzzDecodeRows(f *testing.F)     { fuzz(f, rowsCodec) }
func FuzzDecodeDocument(f *testing.F) { fuzz(f, documentCodec) }
