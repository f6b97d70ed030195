// Package entry is the format of a cached entry in Redis. It is a stored format: docs/architecture.md describes it.
package entry

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"unsafe"

	"github.com/klauspost/compress/s2"
)

const (
	// MaxPayload is the size of the largest encoded result that is cached.
	MaxPayload = 8 << 20
	// MaxTags is the most tags that one entry may have.
	MaxTags = 50_000
	// VersionSize is the length of a tag's version.
	VersionSize = 9

	formatVersion = 1
	checksumAt    = 5
	flagsAt       = 9
	headerSize    = 10
	nonceSize     = 8
	// Below this size, decompressing costs a hit more time than the smaller reply saves.
	compressFrom = 32 << 10
)

// Kind says what the origin answered.
type Kind byte

// The kinds, as stored in the low bits of the flags.
const (
	Value  Kind = iota
	Null        // a nil pointer or a not-found error
	Absent      // left out of a batch, which says nothing of what the getter would return
)

const (
	kindMask   = 3
	lingers    = 1 << 2
	timed      = 1 << 3
	tagged     = 1 << 4
	compressed = 1 << 5
)

// Entry is a cached answer, and what must still hold for it to be served.
type Entry struct {
	Kind    Kind
	Payload string
	// FreshUntil is when the ttl ends, in Unix milliseconds, or zero if only Redis keeps the time.
	FreshUntil int64
	// Lingers is set if the entry stays in Redis after FreshUntil.
	Lingers bool
	// Versions are those of the tags that a reader knows from its arguments, in order, end to end.
	Versions   string
	ResultTags []Tag
}

// Tag is a version key and the version that it held before the load.
type Tag struct{ Key, Version string }

// Marshal returns the entry as it is stored at key.
func (e *Entry) Marshal(key string, fingerprint uint64) string {
	b := make([]byte, headerSize, headerSize+32+len(e.Versions)+len(e.Payload))
	b[0] = formatVersion
	binary.BigEndian.PutUint32(b[1:], uint32(fingerprint>>32))
	flags := byte(e.Kind)
	if e.Lingers {
		flags |= lingers
		b = binary.BigEndian.AppendUint64(b, rand.Uint64())
	}
	if e.FreshUntil != 0 {
		flags |= timed
		b = binary.AppendUvarint(b, uint64(e.FreshUntil))
	}
	if e.Versions != "" || len(e.ResultTags) > 0 {
		flags |= tagged
		b = AppendText(b, e.Versions)
		b = binary.AppendUvarint(b, uint64(len(e.ResultTags)))
		for _, tag := range e.ResultTags {
			b = append(AppendText(b, tag.Key), tag.Version...)
		}
	}
	payload := bytesOf(e.Payload)
	if len(payload) >= compressFrom {
		if packed := s2.Encode(nil, payload); len(packed) <= len(payload)/2 {
			flags |= compressed
			payload = packed
		}
	}
	b = append(b, payload...)
	b[flagsAt] = flags
	binary.BigEndian.PutUint32(b[checksumAt:], checksum(key, fingerprint, b[flagsAt:]))
	return stringOf(b)
}

// Unmarshal reads what is stored at key. It reports false for anything but an intact entry of this key, format and fingerprint.
func (e *Entry) Unmarshal(key string, fingerprint uint64, stored string) bool {
	b := bytesOf(stored)
	if len(b) < headerSize || b[0] != formatVersion ||
		binary.BigEndian.Uint32(b[1:]) != uint32(fingerprint>>32) ||
		binary.BigEndian.Uint32(b[checksumAt:]) != checksum(key, fingerprint, b[flagsAt:]) {
		return false
	}
	flags := b[flagsAt]
	*e = Entry{Kind: Kind(flags & kindMask), Lingers: flags&lingers != 0}
	r := Reader{Rest: stored[headerSize:]}
	if e.Lingers {
		r.take(nonceSize)
	}
	if flags&timed != 0 {
		e.FreshUntil = int64(r.Uint())
	}
	if flags&tagged != 0 {
		e.Versions = r.Text()
		count := r.Uint()
		if count > uint64(len(r.Rest)/VersionSize) {
			return false
		}
		e.ResultTags = make([]Tag, count)
		for i := range e.ResultTags {
			e.ResultTags[i] = Tag{Key: r.Text(), Version: r.take(VersionSize)}
		}
	}
	e.Payload = r.Rest
	if r.Failed || e.Kind > Absent {
		return false
	}
	return flags&compressed == 0 || e.decompress()
}

func (e *Entry) decompress() bool {
	if size, err := s2.DecodedLen(bytesOf(e.Payload)); err != nil || size > MaxPayload {
		return false
	}
	payload, err := s2.Decode(nil, bytesOf(e.Payload))
	e.Payload = stringOf(payload)
	return err == nil
}

// Fence returns the start of a stored entry that lingers. It ends with a nonce, so no other entry starts with it.
func Fence(stored string) string { return stored[:headerSize+nonceSize] }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum also covers the key, so that an entry copied to another key is a miss, and the half of the fingerprint that is not stored.
func checksum(key string, fingerprint uint64, body []byte) uint32 {
	return crc32.Update(crc32.Update(uint32(fingerprint), castagnoli, bytesOf(key)), castagnoli, body)
}

// bytesOf is for reading only.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// stringOf takes over b.
func stringOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
