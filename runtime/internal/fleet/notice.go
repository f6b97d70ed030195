package fleet

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// A notice is the magic; its number in 16 digits, which Redis fills in; a random id; the name of
// the writing process; and the hash of each evicted key in 4 bytes.
const (
	noticeMagic  = "\x00ack"
	numberSize   = 16
	noticeIDSize = 8
	// ProcessSize is the length of a process's name.
	ProcessSize = 16
)

// Notice is a notice as a keeper gets it.
type Notice struct {
	Number uint64
	// Writer is the process that waits for the ID, followed by the keeper's name.
	Writer, ID string
	// Hashes are those of the evicted keys. With none, everything is evicted.
	Hashes []uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// HashOf is a key's hash in notices. It must be the same in every process and build.
func HashOf(key string) uint32 { return crc32.Checksum([]byte(key), castagnoli) }

func encodeNotice(process string, families []keys.Family, evicted []string) (id string, notice store.Notice) {
	tail := make([]byte, 0, noticeIDSize+ProcessSize+4*len(evicted))
	tail = binary.BigEndian.AppendUint64(tail, rand.Uint64())
	tail = append(tail, process...)
	for _, key := range evicted {
		tail = binary.BigEndian.AppendUint32(tail, HashOf(key))
	}
	notice = store.Notice{Families: families, Head: noticeMagic, Tail: string(tail)}
	return notice.Tail[:noticeIDSize], notice
}

// ParseNotice reports false for any other message.
func ParseNotice(message string) (n Notice, ok bool) {
	rest, ours := strings.CutPrefix(message, noticeMagic)
	if !ours || len(rest) < numberSize+noticeIDSize+ProcessSize || len(rest)%4 != 0 {
		return n, false
	}
	number, err := strconv.ParseUint(rest[:numberSize], 10, 64)
	rest = rest[numberSize:]
	n = Notice{Number: number, ID: rest[:noticeIDSize], Writer: rest[noticeIDSize:][:ProcessSize]}
	for rest = rest[noticeIDSize+ProcessSize:]; rest != ""; rest = rest[4:] {
		n.Hashes = append(n.Hashes, binary.BigEndian.Uint32([]byte(rest[:4])))
	}
	return n, err == nil
}
