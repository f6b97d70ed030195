// Package codectest checks generated codecs against an independent model built on reflection. It is for tests only.
package codectest

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cachegen/cachegen/runtime/codec"
)

// Codec is the generated functions for one type. Copy is nil when assignment copies.
type Codec[T any] struct {
	Encode func(*codec.Encoder, *T)
	Decode func(*codec.Decoder, *T)
	Copy   func(dst, src *T)
	Key    func(*codec.Key, T)
}

const samples = 25

// Check tests every property of c on seeded random values.
func (c Codec[T]) Check(t *testing.T) {
	t.Helper()
	for seed := range uint64(samples) {
		c.checkRoundTrip(t, seed)
		c.checkCopy(t, seed)
		c.checkDamage(t, seed)
	}
	c.checkKeys(t)
}

// Marshal returns the stored form of v.
func (c Codec[T]) Marshal(t testing.TB, v *T) []byte {
	t.Helper()
	var e codec.Encoder
	e.Reset(1 << 24)
	c.Encode(&e, v)
	if e.Err() != nil {
		t.Fatalf("encoding: %v", e.Err())
	}
	return e.Bytes()
}

// Unmarshal reads what Marshal returned.
func (c Codec[T]) Unmarshal(data []byte) (*T, error) {
	var d codec.Decoder
	v := new(T)
	d.Reset(string(data))
	c.Decode(&d, v)
	return v, d.Finish()
}

func (c Codec[T]) checkRoundTrip(t *testing.T, seed uint64) {
	t.Helper()
	want := Random[T](seed, 0)
	got, err := c.Unmarshal(c.Marshal(t, want))
	if err != nil {
		t.Fatalf("seed %d: decoding %s: %v", seed, Dump(want), err)
	}
	wipeSpare(got)
	checkEqual(t, "decoded", seed, got)
}

func checkEqual[T any](t *testing.T, what string, seed uint64, got *T) {
	t.Helper()
	want := Random[T](seed, 0)
	if Dump(got) != Dump(want) {
		t.Fatalf("seed %d: %s\n got %s\nwant %s", seed, what, Dump(got), Dump(want))
	}
	// With a NaN, or a time as a map's key, DeepEqual can fail for an exact copy.
	if !strings.Contains(Dump(want), "NaN") && !hasTimeKeys(want) && !reflect.DeepEqual(got, want) {
		t.Fatalf("seed %d: %s is not DeepEqual\n got %#v\nwant %#v", seed, what, *got, *want)
	}
}

func hasTimeKeys[T any](v *T) (found bool) {
	visit(reflect.ValueOf(v).Elem(), func(v reflect.Value) {
		if v.Kind() == reflect.Map {
			for key := range v.Seq() {
				found = found || strings.Contains(dump(addressable(key)), "time(")
			}
		}
	})
	return found
}

func (c Codec[T]) checkCopy(t *testing.T, seed uint64) {
	t.Helper()
	original := Random[T](seed, 0)
	clone := *original
	if c.Copy != nil && !codec.Try(func() { c.Copy(&clone, original) }) {
		t.Fatalf("seed %d: the copy failed", seed)
	}
	checkEqual(t, "copy", seed, &clone)
	Wipe(&clone)
	checkEqual(t, "original, after its copy was wiped", seed, original)
}

func (c Codec[T]) checkKeys(t *testing.T) {
	t.Helper()
	valueOf, keyOf := map[string]string{}, map[string]string{}
	var k codec.Key
	for seed := range uint64(samples) {
		for _, twist := range []int{0, 0, 1, 2, 3, 5, 8, 13} {
			v := Random[T](seed, twist)
			k.Reset()
			c.Key(&k, *v)
			key, value := string(k.Bytes()), Dump(v)
			unfit := func(r rune) bool { return r <= ' ' || r > '}' || strings.ContainsRune("{}#:", r) }
			if k.Err() != nil || !strings.HasPrefix(key, ":") || strings.ContainsFunc(key[1:], unfit) {
				t.Fatalf("%s gives the key %q and the error %v", value, key, k.Err())
			}
			if other, ok := valueOf[key]; ok && other != value {
				t.Fatalf("the key %s stands for both\n%s\n%s", key, value, other)
			}
			if other, ok := keyOf[value]; ok && other != key {
				t.Fatalf("%s has two keys\n%s\n%s", value, key, other)
			}
			valueOf[key], keyOf[value] = value, key
		}
	}
}

func (c Codec[T]) checkDamage(t *testing.T, seed uint64) {
	t.Helper()
	data := c.Marshal(t, Random[T](seed, 0))
	if _, err := c.Unmarshal(append(bytes.Clone(data), 0)); err == nil {
		t.Fatalf("seed %d: a byte after the value went unnoticed", seed)
	}
	if len(data) == 0 {
		return
	}
	random := rand.New(rand.NewPCG(seed, 2))
	if _, err := c.Unmarshal(data[:random.IntN(len(data))]); err == nil {
		t.Fatalf("seed %d: a truncated value went unnoticed", seed)
	}
	at := random.IntN(len(data))
	for _, damage := range [][]byte{{byte(random.Uint32())}, {0xff, 0xff, 0xff, 0x07}} {
		c.CheckBounded(t, slices.Concat(data[:at], damage, data[at+1:]))
	}
}

// CheckBounded decodes arbitrary data, which must neither panic nor allocate out of proportion.
func (c Codec[T]) CheckBounded(t *testing.T, data []byte) {
	t.Helper()
	const fixed, perByte = 256 << 10, 1 << 10 // the first covers loading a few time zones
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	v, err := c.Unmarshal(data)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(fixed+perByte*len(data)) {
		t.Fatalf("decoding %d bytes allocated %d: %x", len(data), allocated, data)
	}
	if err == nil {
		if _, err := c.Unmarshal(c.Marshal(t, v)); err != nil {
			t.Fatalf("%x decodes to a value that does not survive a second trip: %v", data, err)
		}
	}
}
