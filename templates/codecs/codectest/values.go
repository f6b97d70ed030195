package codectest

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"net/url"
	"reflect"
	"strings"
	"time"
	_ "time/tzdata" // the named zones below must load on any machine
)

// A filler makes random values from few, awkward parts, so that near collisions are common.
type filler struct {
	random *rand.Rand
	twist  int  // which draw to change; two fillers that differ only in this make neighbouring values
	budget int  // of pointers, slices and maps
	inKey  bool // of a map, where a time with any other zone is not stored
}

// Random returns the value that seed stands for. A positive twist changes one choice in it.
func Random[T any](seed uint64, twist int) *T {
	v := new(T)
	f := filler{random: rand.New(rand.NewPCG(seed, 1)), twist: twist, budget: 60}
	f.fill(reflect.ValueOf(v).Elem())
	return v
}

func pick[T any](f *filler, choices ...T) T {
	n := f.random.Uint32()
	f.twist--
	if f.twist == 0 {
		n++
	}
	return choices[n%uint32(len(choices))]
}

func (f *filler) float() float64 {
	return pick(f, 0, math.Copysign(0, -1), 1, -1.5, 0.1, 1e30, math.NaN(), math.Inf(-1), math.SmallestNonzeroFloat32)
}

func (f *filler) text() string {
	return pick(f, "", "a", "1", "a,a", "a:a", "(", ")", "()", "!nil", "''", "%2C", ",", "{a}", "a b\n",
		"\xff\x00", "żółw", strings.Repeat("x", 200))
}

var locations = []*time.Location{
	time.UTC, time.Local, time.FixedZone("", 3600), time.FixedZone("", 0), time.FixedZone("odd:)", -1234),
	time.FixedZone("Europe/Berlin", 3600), mustLoad("Europe/Berlin"), mustLoad("Asia/Kathmandu"), mustLoad("Etc/GMT+5"),
}

func mustLoad(name string) *time.Location {
	location, err := time.LoadLocation(name)
	if err != nil {
		panic(err)
	}
	return location
}

func (f *filler) time() time.Time {
	seconds := pick(f, time.Time{}.Unix(), 0, -1, 1700000000, 1720000000, 1<<32, 1<<40)
	t := time.Unix(seconds, pick[int64](f, 0, 1, 999999999))
	if f.inKey {
		return t.In(pick(f, time.UTC, time.Local))
	}
	return t.In(pick(f, locations...))
}

// makers are for the types whose hidden fields have invariants.
var makers = map[reflect.Type]func(*filler) any{
	reflect.TypeFor[time.Time](): func(f *filler) any { return f.time() },
	reflect.TypeFor[big.Int](): func(f *filler) any {
		n := big.NewInt(pick[int64](f, 0, 1, -1, 255, math.MinInt64))
		return *n.Lsh(n, pick[uint](f, 0, 70, 2000))
	},
	reflect.TypeFor[url.Userinfo](): func(f *filler) any {
		return *pick(f, url.User(f.text()), url.UserPassword(f.text(), f.text()))
	},
	reflect.TypeFor[netip.Addr](): func(f *filler) any {
		return pick(f, netip.Addr{}, netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("::ffff:192.0.2.1"),
			netip.MustParseAddr("fe80::1%eth0"))
	},
}

var dynamicValues = []any{
	false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), uintptr(0),
	float32(0), 0.0, complex64(0), 0i, time.Time{}, time.Second, json.Number(""),
	[]byte{}, []string{}, []any{}, map[string]any{}, []any{}, map[string]any{}, nil,
}

// open lets reflection set a field that is not exported.
func open(v reflect.Value) reflect.Value {
	return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
}

// special returns the type in makers that t is, or is declared over.
func special(t reflect.Type) reflect.Type {
	for known := range makers {
		if t.ConvertibleTo(known) {
			return known
		}
	}
	return nil
}

// length returns -1 for nil.
func (f *filler) length() int {
	f.budget--
	if f.budget < 0 {
		return -1
	}
	return pick(f, -1, 0, 1, 1, 2, 2, 3, 9)
}

func (f *filler) fill(v reflect.Value) {
	t := v.Type()
	if known := special(t); known != nil {
		v.Set(reflect.ValueOf(makers[known](f)).Convert(t))
		return
	}
	switch {
	case v.CanInt():
		v.SetInt(pick[int64](f, 0, 1, -1, 64, 300, math.MinInt64>>(64-t.Bits()), math.MaxInt64>>(64-t.Bits())))
	case v.CanUint():
		v.SetUint(pick[uint64](f, 0, 1, 44, 128, math.MaxUint64))
	case v.CanFloat():
		v.SetFloat(f.float())
	case v.CanComplex():
		v.SetComplex(complex(f.float(), f.float()))
	}
	switch t.Kind() {
	case reflect.Bool:
		v.SetBool(pick(f, false, true))
	case reflect.String:
		v.SetString(f.text())
	case reflect.Pointer:
		if f.length() > 0 {
			v.Set(reflect.New(t.Elem()))
			f.fill(v.Elem())
		}
	case reflect.Slice, reflect.Array:
		if t.Kind() == reflect.Slice {
			if n := f.length(); n >= 0 {
				v.Set(reflect.MakeSlice(t, n, n+1))
			}
		}
		for i := range v.Len() {
			f.fill(v.Index(i))
		}
	case reflect.Map:
		f.fillMap(v)
	case reflect.Struct:
		for i := range t.NumField() {
			if t.Field(i).Name != "_" {
				f.fill(open(v.Field(i)))
			}
		}
	case reflect.Interface:
		if dynamic := pick(f, dynamicValues...); dynamic != nil {
			v.Set(f.make(reflect.TypeOf(dynamic)))
		}
	}
}

func (f *filler) fillMap(v reflect.Value) {
	n := f.length()
	if n < 0 {
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for range n {
		f.inKey = true
		key := f.make(v.Type().Key())
		f.inKey = false
		if key.Comparable() {
			v.SetMapIndex(key, f.make(v.Type().Elem()))
		}
	}
}

func (f *filler) make(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	f.fill(v)
	return v
}
