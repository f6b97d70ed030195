package codec

// This file serves types that bring their own encoding: marshalers, protobuf messages and codec functions. That code
// is not ours, so a panic in it is a failure like any other.

func marshalSafely(marshal func() ([]byte, error)) (data []byte, failure error) {
	failure = ErrMarshaler
	defer func() { _ = recover() }()
	data, err := marshal()
	if err == nil || err == ErrInexact { //nolint:errorlint // one that wraps it may quote a value
		return data, err
	}
	return nil, ErrMarshaler
}

func unmarshalSafely(unmarshal func([]byte) error, data []byte) (ok bool) {
	defer func() { _ = recover() }()
	return unmarshal(data) == nil
}

// IsZero reports whether v is its type's zero value, which many marshalers reject or bring back changed.
func IsZero[T comparable](v T) bool {
	var zero T
	return v == zero
}

// Marshaled writes what marshal returns.
func (e *Encoder) Marshaled(marshal func() ([]byte, error)) {
	if !e.ok() {
		return
	}
	data, err := marshalSafely(marshal)
	if err != nil {
		e.fail(err)
	}
	e.Uint(uint64(len(data)))
	e.Raw(data)
}

// Marshaled hands what Encoder.Marshaled wrote to unmarshal, which may keep it.
func (d *Decoder) Marshaled(unmarshal func([]byte) error) {
	data := d.take(d.Uint())
	if d.ok() && !unmarshalSafely(unmarshal, d.bytes(data)) {
		d.fail(ErrMarshaler)
	}
}

// Marshaled writes what marshal returns as one part.
func (k *Key) Marshaled(marshal func() ([]byte, error)) {
	if !k.ok() {
		return
	}
	data, err := marshalSafely(marshal)
	if err != nil {
		k.fail(err)
	}
	writeText(k, data)
}

// CloneMarshaled rebuilds *p through marshal and unmarshal, which are its methods. If they fail, so does Try.
func CloneMarshaled[T any](p *T, marshal func() ([]byte, error), unmarshal func([]byte) error) {
	data, err := marshalSafely(marshal)
	if err != nil {
		panic(copyFailure{})
	}
	CloneSlice(&data) // marshal may return the value's own memory, and unmarshal may keep it
	var zero T
	*p = zero
	if !unmarshalSafely(unmarshal, data) {
		panic(copyFailure{})
	}
}

// WriteWith writes v through the encoding function of a codec directive.
func WriteWith[T any](e *Encoder, v T, encode func(T) ([]byte, error)) {
	e.Marshaled(func() ([]byte, error) { return encode(v) })
}

// ReadWith reads *p through the decoding function of a codec directive.
func ReadWith[T any](d *Decoder, p *T, decode func([]byte) (T, error)) {
	d.Marshaled(func(data []byte) (err error) {
		*p, err = decode(data)
		return err
	})
}

// KeyWith writes v as one part through the encoding function of a codec directive.
func KeyWith[T any](k *Key, v T, encode func(T) ([]byte, error)) {
	k.Marshaled(func() ([]byte, error) { return encode(v) })
}

// CloneWith rebuilds *p through the functions of a codec directive. If they fail, so does Try.
func CloneWith[T any](p *T, encode func(T) ([]byte, error), decode func([]byte) (T, error)) {
	CloneMarshaled(p, func() ([]byte, error) { return encode(*p) }, func(data []byte) (err error) {
		*p, err = decode(data)
		return err
	})
}

// CloneMessage replaces the protobuf message *p with a copy. clone is proto.Clone, which this package must not import.
func CloneMessage[P ~*T, T, Message any](p *P, clone func(Message) Message) {
	if *p != nil {
		*p = any(clone(any((*T)(*p)).(Message))).(*T)
	}
}
