package shape

import (
	"fmt"
	"strings"
)

const anyKind = "any"

// TagKind names the class of types that a Tag shape is written like: "integer" for an int32, a
// *UserID or a sql.NullInt64.
func (s *Shape) TagKind() string {
	switch {
	case s.Recursive:
	case s.Kind == Pointer:
		return s.Elem.TagKind()
	case s.Kind == Nullable:
		return s.Fields[0].Shape.TagKind()
	case s.Kind == Int || s.Kind == Uint || s.Kind == BigInt:
		return "integer"
	case s.Kind == Bytes || s.Kind == Marshaler && s.Marshal == "MarshalText":
		return "string"
	case s.Kind == ByteArray:
		return fmt.Sprintf("[%d]byte", s.Len)
	case s.Kind == Struct:
		var fields []string
		for _, field := range s.Fields {
			fields = append(fields, field.Shape.TagKind())
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	}
	return s.Describe()
}

// TagKindsMeet reports whether arguments of two kinds can be one tag. An any can hold every kind that has no parts.
func TagKindsMeet(a, b string) bool {
	return a == b || (a == anyKind || b == anyKind) && !strings.ContainsAny(a+b, "{(<")
}
