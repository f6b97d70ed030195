package syntax

import (
	"fmt"
	"hash/fnv"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Checksum adds a tree to a sum. Comments, layout and line endings do not count.
func Checksum(sum uint64, root Message) uint64 {
	hash := fnv.New64a()
	text := fmt.Append(nil, sum)
	Inspect(root, func(message Message) bool {
		fields := reflect.ValueOf(message).Elem()
		text = append(text, fields.Type().Name()...)
		for _, i := range significantFields(fields.Type()) {
			field := fields.Field(i)
			if field.IsZero() {
				continue
			}
			text = append(text, fields.Type().Field(i).Name...)
			switch field.Kind() {
			case reflect.String:
				text = strconv.AppendQuote(text, strings.ReplaceAll(field.String(), "\r\n", "\n"))
			case reflect.Int32:
				text = strconv.AppendInt(text, field.Int(), 10)
			case reflect.Slice:
				text = strconv.AppendInt(text, int64(field.Len()), 10)
			default:
			}
		}
		return true
	})
	hash.Write(text)
	return hash.Sum64()
}

// These fields say where in the text something is, or which parser read it.
var incidental = regexp.MustCompile(`Location$|List(Start|End)$|^StmtLen$|^Version$`)

var significant sync.Map // of reflect.Type to []int

func significantFields(message reflect.Type) []int {
	if indexes, ok := significant.Load(message); ok {
		return indexes.([]int)
	}
	var indexes []int
	for field := range message.Fields() {
		if field.IsExported() && !incidental.MatchString(field.Name) {
			indexes = append(indexes, field.Index[0])
		}
	}
	significant.Store(message, indexes)
	return indexes
}
