package codecs_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A typeMaker writes the source of random types T0, T1 and so on, for package sample.
type typeMaker struct {
	*rand.Rand
	count, current int
}

var (
	keyTypes = strings.Fields("bool string int int8 uint16 uint64 float64 ID [2]ID [3]byte struct{} " +
		"Pair[int,string] netip.Addr any")
	leafTypes = append(strings.Fields(`int16 int32 int64 uint uint8 uint32 uintptr float32 complex64 complex128
		[]byte [16]byte
		time.Time time.Duration Date big.Int Huge url.Userinfo sql.NullInt64
		json.RawMessage Anything Octet TextPtr Wrapped Loop
		foreign.Binary foreign.Text foreign.Sealed *foreign.Handle foreign.Promoted`), keyTypes...)
)

func randomTypes(seed uint64, count int) string {
	m := typeMaker{Rand: rand.New(rand.NewPCG(seed, 0)), count: count}
	source := `package sample
import ("database/sql"; "encoding/json"; "math/big"; "net/netip"; "net/url"; "time"
	"github.com/cachegen/cachegen/foreign")
var _ struct{ a sql.NullBool; b json.Number; c big.Int; d netip.Addr; e url.URL; f time.Time; g foreign.Text }
`
	for m.current = range count {
		body := m.structType(3, false)
		if m.IntN(3) == 0 {
			body = m.anyType(3, false)
		}
		source += fmt.Sprintf("type T%d %s\n", m.current, body)
	}
	return source
}

// anyType may refer to any declared type where it is behind a pointer, slice or map, and otherwise to earlier ones.
func (m *typeMaker) anyType(depth int, indirect bool) string {
	if depth == 0 {
		return leafTypes[m.IntN(len(leafTypes))]
	}
	switch m.IntN(12) {
	case 0, 1:
		return "*" + m.anyType(depth-1, true)
	case 2:
		return "[]" + m.anyType(depth-1, true)
	case 3:
		return "[]*" + m.anyType(depth-1, true)
	case 4:
		return "map[" + keyTypes[m.IntN(len(keyTypes))] + "]" + m.anyType(depth-1, true)
	case 5:
		return fmt.Sprintf("[%d]%s", m.IntN(3), m.anyType(depth-1, indirect))
	case 6:
		return m.structType(depth-1, indirect)
	case 7:
		return []string{"Tree[", "sql.Null[", "Pair[ID, "}[m.IntN(3)] + m.anyType(depth-1, false) + "]"
	case 8, 9:
		if indirect {
			return fmt.Sprintf("T%d", min(m.current+m.IntN(2), m.count-1))
		}
		if m.current > 0 {
			return fmt.Sprintf("T%d", m.IntN(m.current))
		}
	}
	return m.anyType(0, indirect)
}

func (m *typeMaker) structType(depth int, indirect bool) string {
	var fields []string
	for i := range m.IntN(6) {
		name, tag := []string{"F", "f"}[m.IntN(2)], []string{"", "`json:\"-\"`"}[m.IntN(2)]
		fields = append(fields, fmt.Sprintf("%s%d %s %s", name, i, m.anyType(depth, indirect), tag))
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}
