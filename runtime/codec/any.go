package codec

import (
	"encoding/json"
	"fmt"
	"time"
)

// The first byte of an `any` names its dynamic type. These numbers are stored: add to the end.
const (
	anyNil = iota
	anyBool
	anyString
	anyInt
	anyInt8
	anyInt16
	anyInt32
	anyInt64
	anyUint
	anyUint8
	anyUint16
	anyUint32
	anyUint64
	anyUintptr
	anyFloat32
	anyFloat64
	anyComplex64
	anyComplex128
	anyBytes
	anyTime
	anyDuration
	anyNumber
	anyStrings
	anyList
	anyMap
)

func dynamicTypeError(v any) error { return fmt.Errorf("%w: %T", ErrDynamicType, v) }

// Any writes v with its dynamic type, and fails for a type that it does not know.
func (e *Encoder) Any(v any) {
	switch v := v.(type) {
	case nil:
		e.byte(anyNil)
	case bool:
		e.byte(anyBool)
		e.Bool(v)
	case string:
		e.byte(anyString)
		e.String(v)
	case int:
		e.byte(anyInt)
		e.Int(int64(v))
	case int8:
		e.byte(anyInt8)
		e.Int(int64(v))
	case int16:
		e.byte(anyInt16)
		e.Int(int64(v))
	case int32:
		e.byte(anyInt32)
		e.Int(int64(v))
	case int64:
		e.byte(anyInt64)
		e.Int(v)
	case uint:
		e.byte(anyUint)
		e.Uint(uint64(v))
	case uint8:
		e.byte(anyUint8)
		e.Uint(uint64(v))
	case uint16:
		e.byte(anyUint16)
		e.Uint(uint64(v))
	case uint32:
		e.byte(anyUint32)
		e.Uint(uint64(v))
	case uint64:
		e.byte(anyUint64)
		e.Uint(v)
	case uintptr:
		e.byte(anyUintptr)
		e.Uint(uint64(v))
	case float32:
		e.byte(anyFloat32)
		e.Float32(v)
	case float64:
		e.byte(anyFloat64)
		e.Float64(v)
	case complex64:
		e.byte(anyComplex64)
		e.Complex64(v)
	case complex128:
		e.byte(anyComplex128)
		e.Complex128(v)
	case []byte:
		e.byte(anyBytes)
		e.Blob(v)
	case time.Time:
		e.byte(anyTime)
		e.Time(v)
	case time.Duration:
		e.byte(anyDuration)
		e.Int(int64(v))
	case json.Number:
		e.byte(anyNumber)
		e.String(string(v))
	case []string:
		e.byte(anyStrings)
		for i := range WriteSlice(e, v) {
			e.String(v[i])
		}
	case []any:
		e.byte(anyList)
		e.list(v)
	case map[string]any:
		e.byte(anyMap)
		e.object(v)
	default:
		if e.ok() {
			e.fail(dynamicTypeError(v))
		}
	}
}

func (e *Encoder) list(v []any) {
	if e.Enter() {
		for i := range WriteSlice(e, v) {
			e.Any(v[i])
		}
		e.Leave()
	}
}

func (e *Encoder) object(v map[string]any) {
	if e.Enter() {
		for key, elem := range WriteSortedMap(e, v) {
			e.String(key)
			e.Any(elem)
		}
		e.Leave()
	}
}

// Any reads what Encoder.Any wrote.
func (d *Decoder) Any() any {
	switch d.byte() {
	case anyNil:
		return nil
	case anyBool:
		return d.Bool()
	case anyString:
		return d.String()
	case anyInt:
		return read(d, ReadInt[int])
	case anyInt8:
		return read(d, ReadInt[int8])
	case anyInt16:
		return read(d, ReadInt[int16])
	case anyInt32:
		return read(d, ReadInt[int32])
	case anyInt64:
		return d.Int()
	case anyUint:
		return read(d, ReadUint[uint])
	case anyUint8:
		return read(d, ReadUint[uint8])
	case anyUint16:
		return read(d, ReadUint[uint16])
	case anyUint32:
		return read(d, ReadUint[uint32])
	case anyUint64:
		return d.Uint()
	case anyUintptr:
		return read(d, ReadUint[uintptr])
	case anyFloat32:
		return d.Float32()
	case anyFloat64:
		return d.Float64()
	case anyComplex64:
		return d.Complex64()
	case anyComplex128:
		return d.Complex128()
	case anyBytes:
		return d.Blob()
	case anyTime:
		return d.Time()
	case anyDuration:
		return time.Duration(d.Int())
	case anyNumber:
		return json.Number(d.String())
	case anyStrings:
		return d.strings()
	case anyList:
		return d.list()
	case anyMap:
		return d.object()
	default:
		d.pos = failed
		return nil
	}
}

func read[T any](d *Decoder, into func(*Decoder, *T)) (v T) {
	into(d, &v)
	return v
}

func (d *Decoder) strings() (v []string) {
	for i := range ReadSlice(d, &v, 1) {
		v[i] = d.String()
	}
	return v
}

func (d *Decoder) list() (v []any) {
	if d.Enter() {
		for i := range ReadSlice(d, &v, 1) {
			v[i] = d.Any()
		}
		d.Leave()
	}
	return v
}

func (d *Decoder) object() (v map[string]any) {
	if d.Enter() {
		for key, elem := range ReadMap(d, &v, 2) {
			*key = d.String()
			*elem = d.Any()
		}
		d.Leave()
	}
	return v
}

// Any returns a deep copy of v. A dynamic type that an Encoder would refuse is returned as it is.
func (c *Copier) Any(v any) any {
	switch v := v.(type) {
	case []byte:
		CloneSlice(&v)
		return v
	case []string:
		CloneSlice(&v)
		return v
	case []any:
		if c.Enter() {
			for i := range CloneSlice(&v) {
				v[i] = c.Any(v[i])
			}
			c.Leave()
		}
		return v
	case map[string]any:
		if c.Enter() {
			CloneMap(&v)
			for key, elem := range v {
				v[key] = c.Any(elem)
			}
			c.Leave()
		}
		return v
	}
	return v
}
