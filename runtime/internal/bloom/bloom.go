// Package bloom is a Bloom filter in Redis that never refuses a member that was listed or added.
//
// A build marks a second key, lists the members, merges them into that key and renames it over the first, if the mark survived. Writes
// add to both keys after they commit. So a row is either committed before the listing starts, or added to the new filter.
package bloom

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	_ "embed" // the scripts
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/lease"
	"github.com/cachegen/cachegen/runtime/internal/sender"
)

var (
	//go:embed header.lua
	headerLua string
	//go:embed check.lua
	checkLua string
	//go:embed add.lua
	addLua string
	//go:embed mark.lua
	markLua string
	//go:embed keep.lua
	keepLua string
	//go:embed upload.lua
	uploadLua string
	//go:embed finish.lua
	finishLua string

	checkScript  = sender.NewScript(headerLua + checkLua)
	addScript    = sender.NewScript(headerLua + addLua)
	markScript   = sender.NewScript(headerLua + markLua)
	keepScript   = sender.NewScript(headerLua + keepLua)
	uploadScript = sender.NewScript(uploadLua)
	finishScript = sender.NewScript(headerLua + finishLua)
)

const (
	headerSize = 32
	markSize   = 14
	maxBits    = 1<<32 - 8*headerSize // a Redis string ends there
	uploadSize = 1 << 20
	uploadTTL  = time.Minute
)

// ErrInterrupted means that a filter was deleted, or another build was started, while it was being built.
var ErrInterrupted = errors.New("the Bloom filter's build was interrupted by an eviction or another build")

// Member is the two hashes of an entry's key. It is never zero.
type Member uint64

func (m Member) first() uint64 { return uint64(m) >> 32 }
func (m Member) step() uint64  { return uint64(m) & math.MaxUint32 }

// MemberOf hashes an entry's key.
func MemberOf(key []byte) Member {
	sum := sha256.Sum256(key)
	return Member(binary.BigEndian.Uint64(sum[:]) | 1)
}

// Filter names the filter in use and the one being built.
type Filter struct{ Key, Next string }

// At returns the filter that is kept at key.
func At(space keys.Space, key string) Filter { return Filter{Key: key, Next: space.Side(key, "next")} }

func (f Filter) keys(more ...string) []string { return append([]string{f.Key, f.Next}, more...) }

// Add returns a call that adds m to whichever filters exist.
func (f Filter) Add(m Member) *sender.Call { return addScript.Call(f.keys(), m.first(), m.step()) }

// Check returns a call whose reply is for [Verdict].
func (f Filter) Check(m Member, period time.Duration) *sender.Call {
	return checkScript.Call(f.keys(), m.first(), m.step(), sender.Millis(period))
}

// Verdict reads the reply to Check. Without a reply or a filter, nothing is absent.
func Verdict(check *sender.Call) (absent, buildDue bool) {
	return check.Int()&1 != 0, check.Int()&2 != 0
}

// Build is one build of a filter.
type Build struct {
	Filter Filter
	// Size and FPP are the expected number of members, and the share of others to admit.
	Size int
	FPP  float64
	// Period is the age at which a filter is rebuilt. At twice that age it expires.
	Period time.Duration
	// Force builds even if the filter is not due or another process is building it.
	Force bool
	// MarkTTL is how long a dead builder holds up the others.
	MarkTTL time.Duration
	List    func(add func(Member)) error
}

// Run builds the filter, unless another process sees to it.
func (b Build) Run(ctx context.Context, s *sender.Sender) error {
	bits, hashes := dimensions(b.Size, b.FPP)
	mark, period := rand.Text()[:markSize], sender.Millis(b.Period)
	if b.Force {
		period = 0
	}
	header := fmt.Sprintf("bloom1%010d%02d%s", bits, hashes, mark)
	// A late duplicate would wipe what writes have added since.
	marked := markScript.Call(b.Filter.keys(), header, headerSize+bits/8, sender.Millis(b.MarkTTL), period).AtMostOnce()
	if s.Run(ctx, marked); !marked.OK() {
		return marked.Err()
	}

	keep := func(ttl int64) { s.Run(context.Background(), keepScript.Call(b.Filter.keys(), mark, ttl)) }
	defer keep(0)
	var renewal lease.Renewal
	renewal.Start(b.MarkTTL, func() bool {
		keep(sender.Millis(b.MarkTTL))
		return ctx.Err() == nil
	})
	defer renewal.Stop()

	listed := make([]byte, headerSize+bits/8)
	err := b.List(func(m Member) {
		for i := range hashes {
			at := (m.first() + i*m.step()) % bits
			listed[headerSize+at/8] |= 0x80 >> (at % 8)
		}
	})
	// A listing that was cut short by its context may not say so.
	if err := errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	return b.publish(ctx, s, mark, listed)
}

func (b Build) publish(ctx context.Context, s *sender.Sender, mark string, listed []byte) error {
	keys := b.Filter.keys(b.Filter.Next + ":" + mark)
	for part := range slices.Chunk(listed, uploadSize) {
		upload := uploadScript.Call(keys, string(part), sender.Millis(uploadTTL)).AtMostOnce()
		if s.Run(ctx, upload); upload.Err() != nil {
			return upload.Err()
		}
	}
	finish := finishScript.Call(keys, mark, 2*sender.Millis(b.Period))
	if s.Run(ctx, finish); finish.Err() == nil && !finish.OK() {
		return ErrInterrupted
	}
	return finish.Err()
}

// dimensions returns a whole number of bytes' worth of bits, and the number of hashes, that admit at most fpp of strangers.
func dimensions(size int, fpp float64) (bits, hashes uint64) {
	k := min(max(math.Round(-math.Log2(fpp)), 1), 30)
	m := -k * float64(size) / math.Log(1-math.Pow(fpp, 1/k))
	return uint64(min(max(m, 64), maxBits)+7) / 8 * 8, uint64(k)
}
