package codec

// The stored form of a value. It is a stored format, whose bytes testdata/values pins.
//
// A value is stored without names or types. The entry around it has a fingerprint of the result
// types, so a build whose structs differ sees a miss. A varint is that of encoding/binary. A count
// is a varint: 0 for nil, otherwise the length plus one. Fixed-size numbers are little-endian.
//
//	boolean         0 or 1
//	integer         a varint, zigzag if the type is signed
//	float, complex  the IEEE 754 bits, in 4 or 8 bytes for each part
//	string          its length as a varint, then its bytes
//	struct, array   the fields or elements in order; the bytes of a byte array as they are
//	pointer         0 for nil, or 1 and the value
//	slice           a count, then the elements; the bytes of a []byte as they are
//	map             a count, then each key and element, sorted if the keys are integers or strings
//	[]*T            a count; unless it is empty, the number of nils as a varint; if there are any,
//	                a 0 or 1 for each element; then the values
//	big.Int         0 for one without digits; otherwise 1, or 2 if negative, then the big-endian
//	                magnitude as a string
//	url.Userinfo    the name as a string, then the password as a pointer to one
//	*time.Location  0 for nil, or 1 and the time 2^30 seconds after the epoch in it
//
// An element or entry with no content, such as struct{}, is a 0.
//
// The output of a marshaler, a codec or a protobuf message is stored as a string. Messages, codecs
// of pointers and interfaces, and marshalers that are comparable and hold no float are written like
// a pointer, with 0 for the zero value.
//
// An any is a byte for its type, then the value. From 0, the types are: nil, bool, string, int to
// int64, uint to uint64, uintptr, the floats, the complex types, []byte, time.Time, time.Duration,
// json.Number, []string, []any and map[string]any.
//
// The zero time is a 0. Any other time is:
//
//  1. A byte for the zone: 1 UTC, 2 Local, 3 fixed, 4 named, 5 named like the last named one. It has
//     8 added for wide seconds, and 16 for nanoseconds.
//  2. Unix seconds, in 4 unsigned bytes, or in 8 signed ones if wide.
//  3. Nanoseconds in 4 bytes, unless there are none.
//  4. Except in UTC, the offset as a zigzag varint: twice its quarter hours or, if that is not exact,
//     twice its seconds plus one.
//  5. For 3 and 4, the zone's name as a string.
