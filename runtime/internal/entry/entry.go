// Package entry is the format of a cached entry in Redis. It is a stored format, which
// docs/architecture.md describes.
package entry

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
)

const (
	// MaxPayload is the size of the largest encoded result that is cached.
	MaxPayload = 8 << 20
	// MaxTags is the most tags that one entry may have.
	MaxTags = 50_000
	// VersionSize is the length of a tag's version.
	VersionSize = 9

	// The first byte of an entry is its format. Only an entry that needs more than the plain format
	// has another, so that builds which know no other still share most entries.
	plainFormat     = 1
	extendedFormat  = 2
	encryptedFormat = 3

	checksumAt = 5
	flagsAt    = 9
	headerSize = 10
	nonceSize  = 8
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
	expires    = 1 << 6
	guarded    = 1 << 7
)

// Entry is a cached answer, and what must still hold for it to be served.
type Entry struct {
	Kind    Kind
	Payload string
	// FreshUntil is when the ttl ends, in Unix milliseconds, or zero if only Redis keeps the time.
	FreshUntil int64
	// Lingers is set if the entry stays in Redis after FreshUntil.
	Lingers bool
	// Expires is the time of until=, in Unix milliseconds, or zero.
	Expires int64
	// Lacked names the context values that the origin asked for in vain: see package guard.
	Lacked string
	// Versions are those of the tags that a reader knows from its arguments, in order, end to end.
	Versions   string
	ResultTags []Tag
}

// Tag is a version key and the version that it held before the load.
type Tag struct{ Key, Version string }

// marshal returns the entry as it is stored at key, before any encryption.
func (e *Entry) marshal(key string, fingerprint uint64) []byte {
	b := make([]byte, headerSize, headerSize+32+len(e.Versions)+64*len(e.ResultTags)+len(e.Payload))
	flags := byte(e.Kind)
	if e.Lingers {
		flags |= lingers
		b = binary.BigEndian.AppendUint64(b, rand.Uint64())
	}
	if e.FreshUntil != 0 {
		flags |= timed
		b = binary.AppendUvarint(b, uint64(e.FreshUntil))
	}
	if e.Expires != 0 {
		flags |= expires
		b = binary.AppendUvarint(b, uint64(e.Expires))
	}
	if e.Lacked != "" {
		flags |= guarded
		b = AppendText(b, e.Lacked)
	}
	if e.Versions != "" || len(e.ResultTags) > 0 {
		flags |= tagged
		b = AppendText(b, e.Versions)
		b = binary.AppendUvarint(b, uint64(len(e.ResultTags)))
		for _, tag := range e.ResultTags {
			b = append(AppendText(b, tag.Key), tag.Version...)
		}
	}
	start := len(b)
	b = append(b, e.Payload...)
	if len(e.Payload) >= compressFrom {
		if packed := s2.Encode(nil, b[start:]); len(packed) <= len(e.Payload)/2 {
			flags |= compressed
			b = append(b[:start], packed...)
		}
	}

	b[0] = formatOf(flags)
	b[flagsAt] = flags
	binary.BigEndian.PutUint32(b[1:], uint32(fingerprint>>32))
	sum := crc32.Update(checksum(uint32(fingerprint), key), castagnoli, b[flagsAt:])
	binary.BigEndian.PutUint32(b[checksumAt:], sum)
	return b
}

func formatOf(flags byte) byte {
	if flags&(expires|guarded) != 0 {
		return extendedFormat
	}
	return plainFormat
}

// unmarshal reports false for anything but an intact entry of this key, format and fingerprint.
func (e *Entry) unmarshal(key string, fingerprint uint64, stored string) bool {
	if len(stored) < headerSize {
		return false
	}
	header := []byte(stored[:headerSize])
	flags := header[flagsAt]
	if header[0] != formatOf(flags) ||
		binary.BigEndian.Uint32(header[1:]) != uint32(fingerprint>>32) ||
		binary.BigEndian.Uint32(header[checksumAt:]) != checksum(uint32(fingerprint), key, stored[flagsAt:]) {
		return false
	}
	return e.parse(stored)
}

// Encrypted reports whether what is stored at an entry's key is sealed.
func Encrypted(stored string) bool { return stored != "" && stored[0] == encryptedFormat }

// Inspect reads an entry without checking it, for an operator who does not know its fingerprint.
func Inspect(stored string) (e Entry, ok bool) {
	ok = len(stored) >= headerSize && stored[0] == formatOf(stored[flagsAt]) && e.parse(stored)
	return e, ok
}

func (e *Entry) parse(stored string) bool {
	flags := stored[flagsAt]
	*e = Entry{Kind: Kind(flags & kindMask), Lingers: flags&lingers != 0}
	r := Reader{Rest: stored[headerSize:]}
	if e.Lingers {
		r.take(nonceSize)
	}
	if flags&timed != 0 {
		e.FreshUntil = int64(r.Uint())
	}
	if flags&expires != 0 {
		e.Expires = int64(r.Uint())
	}
	if flags&guarded != 0 {
		e.Lacked = r.Text()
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

// scratch has the buffers in which entries are decompressed and decrypted, so that only the result is allocated.
var scratch = sync.Pool{New: func() any { return new([]byte) }}

func (e *Entry) decompress() bool {
	packed := scratch.Get().(*[]byte)
	defer scratch.Put(packed)
	*packed = append((*packed)[:0], e.Payload...)
	size, err := s2.DecodedLen(*packed)
	if err != nil || size > MaxPayload {
		return false
	}
	*packed = slices.Grow(*packed, size)
	payload, err := s2.Decode((*packed)[len(*packed):], *packed)
	e.Payload = string(payload)
	return err == nil
}

// Fence returns the start of a stored entry that lingers. It holds a nonce, so no other entry starts with it.
func Fence(stored string) string { return stored[:headerSize+nonceSize] }

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	// buffers spare checksum an allocation, since package crc32 takes no strings.
	buffers = sync.Pool{New: func() any { return new([8 << 10]byte) }}
)

// checksum continues a CRC over the texts. An entry's also covers its key, so that one copied to
// another key is a miss, and starts from the half of the fingerprint that is not stored.
func checksum(sum uint32, texts ...string) uint32 {
	buffer := buffers.Get().(*[8 << 10]byte)
	defer buffers.Put(buffer)
	for _, text := range texts {
		for text != "" {
			n := copy(buffer[:], text)
			sum = crc32.Update(sum, castagnoli, buffer[:n])
			text = text[n:]
		}
	}
	return sum
}
