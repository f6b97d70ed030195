package codec

import (
	"errors"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"unsafe"
)

func encode(t *testing.T, write func(*Encoder)) string {
	t.Helper()
	var e Encoder
	e.Reset(1 << 24)
	write(&e)
	if e.Err() != nil {
		t.Fatal(e.Err())
	}
	return string(e.Bytes())
}

func decode(data string, read func(*Decoder)) error {
	var d Decoder
	d.Reset(data)
	read(&d)
	return d.Finish()
}

func roundTrip(t *testing.T, v any) (got any) {
	t.Helper()
	if err := decode(encode(t, func(e *Encoder) { e.Any(v) }), func(d *Decoder) { got = d.Any() }); err != nil {
		t.Fatalf("%#v: %v", v, err)
	}
	return got
}

func TestFloatsKeepEveryBit(t *testing.T) {
	const signalling32, signalling64 = 0xff800001, 0x7ff0000000000001
	if got := math.Float32bits(roundTrip(t, math.Float32frombits(signalling32)).(float32)); got != signalling32 {
		t.Errorf("float32 came back as %x", got)
	}
	if got := math.Float64bits(roundTrip(t, math.Float64frombits(signalling64)).(float64)); got != signalling64 {
		t.Errorf("float64 came back as %x", got)
	}
}

func TestBigIntKeepsBothZeros(t *testing.T) {
	one := big.NewInt(1)
	for _, want := range []*big.Int{new(big.Int), new(big.Int).Sub(big.NewInt(2), one).SetInt64(0), big.NewInt(-7)} {
		got, clone := new(big.Int), *want
		err := decode(encode(t, func(e *Encoder) { e.BigInt(want) }), func(d *Decoder) { d.BigInt(got) })
		CloneBigInt(&clone)
		if err != nil || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(&clone, want) {
			t.Errorf("%#v: decoded %#v, cloned %#v, error %v", *want, *got, clone, err)
		}
	}
}

func TestEncoderLimit(t *testing.T) {
	var e Encoder
	e.Reset(4)
	e.String("abc")
	if e.Err() != nil {
		t.Errorf("at the limit: %v", e.Err())
	}
	for range 1000 {
		e.Int(math.MaxInt64)
		e.String("more")
	}
	if !errors.Is(e.Err(), ErrTooLarge) || len(e.Bytes()) > 14 {
		t.Errorf("past the limit: %v after %d bytes", e.Err(), len(e.Bytes()))
	}
	e.Reset(4)
	e.Bool(true)
	if e.Err() != nil || string(e.Bytes()) != "\x01" {
		t.Errorf("after Reset: %q, %v", e.Bytes(), e.Err())
	}
}

func TestErrorsHoldNoValues(t *testing.T) {
	type token string
	type writer interface {
		Any(any)
		Marshaled(func() ([]byte, error))
		Err() error
	}
	for name, test := range map[string]struct {
		write func(writer)
		want  error
	}{
		"dynamic type": {func(w writer) { w.Any([]any{token("hunter2")}) }, ErrDynamicType},
		"error": {func(w writer) {
			w.Marshaled(func() ([]byte, error) { return nil, errors.New("hunter2") })
		}, ErrMarshaler},
		"panic": {func(w writer) { w.Marshaled(func() ([]byte, error) { panic("hunter2") }) }, ErrMarshaler},
	} {
		for _, w := range []writer{&Encoder{limit: 100}, &Key{}} {
			test.write(w)
			w.Any(make(chan int)) // a later failure must not replace the first
			if err := w.Err(); !errors.Is(err, test.want) || strings.Contains(err.Error(), "hunter2") ||
				strings.Contains(err.Error(), "chan") {
				t.Errorf("%s in %T: %v", name, w, err)
			}
		}
	}
}

func TestCyclicAny(t *testing.T) {
	cycle := map[string]any{}
	cycle["a"], cycle["b"] = []any{cycle, cycle}, cycle
	e, k := Encoder{limit: 1 << 20}, Key{}
	e.Any(cycle)
	k.Any(cycle)
	if !errors.Is(e.Err(), ErrTooDeep) || !errors.Is(k.Err(), ErrTooDeep) {
		t.Errorf("encoder: %v; key: %v", e.Err(), k.Err())
	}
	clear(new(Copier).Any(cycle).(map[string]any))
	if len(cycle) != 2 {
		t.Error("the copy is the original")
	}
}

func TestMalformedInput(t *testing.T) {
	entries := func(d *Decoder) {
		var m map[any]bool
		for key, elem := range ReadMap(d, &m, 2) {
			*key, *elem = d.Any(), d.Bool()
		}
	}
	pointers := func(d *Decoder) { ReadPointers(d, new([]*int), 1) }
	for name, test := range map[string]struct {
		data string
		read func(*Decoder)
	}{
		"bool":                {"\x02", func(d *Decoder) { d.Bool() }},
		"padding":             {"\x01", (*Decoder).Pad},
		"endless varint":      {strings.Repeat("\x80", 10) + "\x01", func(d *Decoder) { d.Uint() }},
		"int too large":       {"\x80\x02", func(d *Decoder) { ReadInt(d, new(int8)) }},
		"uint too large":      {"\x80\x02", func(d *Decoder) { ReadUint(d, new(uint8)) }},
		"string past the end": {"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", func(d *Decoder) { _ = d.String() }},
		"count overflows": {"\x81\x80\x80\x80\x80\x80\x80\x80\x20",
			func(d *Decoder) { ReadSlice(d, new([]float64), 8) }},
		"pointee too large":  {"\x01", func(d *Decoder) { ReadPointer(d, new(*[1 << 30]byte), 1<<30) }},
		"more nils than all": {"\x02\x02\x00", pointers},
		"nils miscounted":    {"\x03\x01\x01\x01", pointers},
		"repeated key":       {"\x03\x00\x01\x00\x01", entries},
		"unhashable key":     {string([]byte{2, anyBytes, 1, 1}), entries},
		"dynamic type":       {"\xee", func(d *Decoder) { d.Any() }},
		"kind of time":       {"\x07\x00\x00\x00\x00\x00", func(d *Decoder) { d.Time() }},
		"nanoseconds":        {"\x11\x00\x00\x00\x00\xff\xff\xff\xff", func(d *Decoder) { d.Time() }},
		"sign":               {"\x03\x00", func(d *Decoder) { d.BigInt(new(big.Int)) }},
	} {
		if err := decode(test.data, test.read); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%s: %v", name, err)
		}
	}
	err := decode("\x01x", func(d *Decoder) { d.Marshaled(func([]byte) error { panic("bad input") }) })
	if !errors.Is(err, ErrMarshaler) {
		t.Errorf("panicking unmarshaler: %v", err)
	}
}

func TestStringsShareOnlySmallInput(t *testing.T) {
	for count, wantShared := range map[int]bool{100: true, 20_000: false} {
		want := make([]string, count)
		for i := range want {
			want[i] = strings.Repeat(string(rune('a'+i%26)), 1+i%17)
		}
		data := encode(t, func(e *Encoder) { e.Any(want) })
		var got []string
		allocations := testing.AllocsPerRun(1,
			func() { _ = decode(data, func(d *Decoder) { got = d.Any().([]string) }) })
		if !reflect.DeepEqual(got, want) || allocations > 12 {
			t.Errorf("%d strings: differ, or took %v allocations", count, allocations)
		}
		for _, s := range got {
			offset := uintptr(unsafe.Pointer(unsafe.StringData(s))) - uintptr(unsafe.Pointer(unsafe.StringData(data)))
			if shared := offset < uintptr(len(data)); shared != wantShared {
				t.Fatalf("%d strings: shared is %t", count, shared)
			}
		}
	}
}

func TestFailedCloneFailsTheCopy(t *testing.T) {
	for _, errs := range [][2]error{{}, {errors.New("encode"), nil}, {nil, errors.New("decode")}} {
		copier := func(dst, _ *[]int) {
			CloneWith(dst, func([]int) ([]byte, error) { return nil, errs[0] },
				func([]byte) ([]int, error) { return nil, errs[1] })
		}
		if ok := Try(func() { copier(new([]int), nil) }); ok != (errs == [2]error{}) {
			t.Errorf("with %v, Try returned %t", errs, ok)
		}
	}
}
