package engine

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/cachegen/cachegen/runtime/internal/sender"
)

// bulkyKeys remembers, by hash, the keys whose entries were large when they were last read, so that they get a pipeline of their own.
// A wrong guess costs only time.
type bulkyKeys [1 << 13]atomic.Bool

var bulkySeed = maphash.MakeSeed()

func (b *bulkyKeys) of(key string) *atomic.Bool {
	return &b[maphash.String(bulkySeed, key)%uint64(len(b))]
}

// bulky reports whether one of the reads will probably bring a large entry. Methods that have never had one skip the hashing.
func (r *Request) bulky(reads []sender.Read) bool {
	if r.method.sawBulky.Load() {
		for i := range reads {
			if r.cache.bulkyKeys.of(reads[i].Key).Load() {
				return true
			}
		}
	}
	return false
}

func (r *Request) noteSize(key string, size int) {
	bulky := size >= sender.BulkySize
	if !r.method.sawBulky.Load() {
		if !bulky {
			return
		}
		r.method.sawBulky.Store(true)
	}
	if known := r.cache.bulkyKeys.of(key); known.Load() != bulky {
		known.Store(bulky)
	}
}
