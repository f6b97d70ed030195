package workload

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// These are strings that stand for other SQL types, as an override can make them.
type (
	// UUID is written in either case.
	UUID string
	// Decimal is written with any number of trailing zeros.
	Decimal string
	// Mood is an enum.
	Mood string
)

// There are so few values that reads and writes often meet. Many of the strings are
// equal under one type or collation and different under another.
const integers = 5

var stringsOf = map[reflect.Type][]string{
	reflect.TypeFor[string]():  {"a", "a", "A", "a  ", "a-", "b", "c", "é", "É", ""},
	reflect.TypeFor[Decimal](): {"1", "1.0", "1.00", "2", "2.0", "0"},
	reflect.TypeFor[Mood]():    {"sad", "ok", "glad"},
}

// fill sets a value at random. One nullable value in six is NULL.
func fill(random *rand.Rand, value reflect.Value) {
	null := random.IntN(6) == 0
	n := random.IntN(integers)
	switch target := value.Addr().Interface().(type) {
	case *pgtype.UUID:
		*target = pgtype.UUID{Bytes: [16]byte{0: 0xab, 15: byte(n)}, Valid: !null || n > 1}
		return
	case *UUID:
		*target = UUID(fmt.Sprint("ab000000-0000-0000-0000-00000000000", n))
		if random.IntN(2) == 0 {
			*target = UUID(strings.ToUpper(string(*target)))
		}
		return
	}
	switch value.Kind() {
	case reflect.Bool:
		value.SetBool(n%2 == 0)
	case reflect.Int32, reflect.Int64:
		value.SetInt(int64(n))
	case reflect.String:
		choices := stringsOf[value.Type()]
		value.SetString(choices[random.IntN(len(choices))])
	case reflect.Pointer:
		if !null {
			value.Set(reflect.New(value.Type().Elem()))
			fill(random, value.Elem())
		}
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), n%3, n%3))
		for i := range value.Len() {
			fill(random, value.Index(i))
		}
	case reflect.Struct:
		for i := range value.NumField() {
			fill(random, value.Field(i))
		}
		if valid := value.FieldByName("Valid"); valid.IsValid() {
			valid.SetBool(!null)
		}
	default:
		panic("no values for " + value.Type().String())
	}
}
