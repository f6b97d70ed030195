package tables

import (
	"database/sql/driver"
	"math"
	"reflect"
	"strconv"

	"github.com/cachegen/cachegen/runtime/codec"
)

// A Value is the value of a column. The zero Value is absent: nil or NULL.
type Value struct {
	given  bool
	number int64
	text   string // folded
}

// maxText keeps a tag far below the size limit of a key. Longer strings are
// compared by their beginning.
const maxText = 512

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Int is the value of an integer.
func Int[T integer](n T) Value {
	if n > 0 && uint64(n) > math.MaxInt64 {
		return Text(strconv.FormatUint(uint64(n), 10))
	}
	return Value{given: true, number: int64(n)}
}

// Bool is the value of a boolean, which some databases keep as 0 or 1.
func Bool[T ~bool](b T) Value {
	if b {
		return Int(1)
	}
	return Int(0)
}

// Text is the value of a string. One that spells a UUID equals that UUID.
func Text[T ~string](s T) Value {
	text := string(s)
	if id, ok := parseUUID(text); ok {
		text = string(id[:])
	}
	text = fold(text)
	if text == "0" || text == nilUUID {
		return Int(0)
	}
	return Value{given: true, text: text[:min(len(text), maxText)]}
}

// Bytes is the value of a byte slice, for which nil is NULL.
func Bytes[T ~[]byte](b T) Value {
	if b == nil {
		return Value{}
	}
	return Text(string(b))
}

// UUID is the value of a UUID.
func UUID[T ~[16]byte](id T) Value { return Text(string(id[:])) }

// Driver is the value that the database is sent for v, as for a sql.NullInt64.
func Driver(v driver.Valuer) Value {
	sent, err := driver.DefaultParameterConverter.ConvertValue(v)
	if err != nil {
		return Value{}
	}
	switch sent := sent.(type) {
	case nil:
		return Value{}
	case int64:
		return Int(sent)
	case bool:
		return Bool(sent)
	case string:
		return Text(sent)
	case []byte:
		return Bytes(sent)
	}
	// Floats and times can be equal in the database and differ here.
	return Text("?")
}

// Filter is Driver for a read, on which the zero value of v means "any" even if
// it stands for something else in the database.
func Filter(v driver.Valuer) Value {
	if v == nil || reflect.ValueOf(v).IsZero() {
		return Value{}
	}
	return Driver(v)
}

func (v Value) blank() bool { return v.number == 0 && v.text == "" }

func (v Value) write(key *codec.Key) {
	switch {
	case v.number != 0:
		key.Int(v.number)
	case v.text != "":
		key.String(v.text)
	default:
		key.Nil()
	}
}
