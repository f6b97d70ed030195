package bloom

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/pipeline"
)

var (
	markScript   = pipeline.LoadScript(scripts, "header", "mark")
	keepScript   = pipeline.LoadScript(scripts, "header", "keep")
	uploadScript = pipeline.LoadScript(scripts, "upload")
	finishScript = pipeline.LoadScript(scripts, "header", "finish")
)

const (
	headerSize = 32
	markSize   = 14
	maxBits    = 1<<32 - 8*headerSize // a Redis string ends there
	uploadSize = 1 << 20
	uploadTTL  = time.Minute
)

// lister is the call of a method with a filter. It lists the calls that have a row.
type lister interface {
	List(ctx context.Context, next any, add func(cached.Call)) error
}

var (
	errInterrupted = errors.New("cachegen: the Bloom filter's build was interrupted by an eviction or another build")
	errLeak        = errors.New("cachegen: the Bloom filter's listing read a context value that is not in the key")
)

// build makes the filter if it is due and no other process is at it, or with force in any case.
//
// It marks a second key, lists the rows, merges them into that key, and renames it over the first if
// the mark has survived. Writes add to both keys after they commit. So a row is either committed
// before the listing starts, or added to the new filter.
func (f *Filter) build(ctx context.Context, r *engine.Request, force bool) error {
	at, markTTL := locate(r), r.Cache.Config.LockTTL
	bits, hashes := dimensions(f.Size, f.FPP)
	mark, period := rand.Text()[:markSize], pipeline.Millis(f.Period)
	if force {
		period = 0
	}
	header := fmt.Sprintf("bloom1%010d%02d%s", bits, hashes, mark)
	// A late duplicate would wipe what writes have added since.
	marked := markScript.Call(at.keys(), header, headerSize+bits/8, pipeline.Millis(markTTL), period).AtMostOnce()
	at.pipeline.Run(ctx, marked)
	if !marked.OK() {
		return marked.Err()
	}

	keep := func(ttl int64) { at.pipeline.Run(context.Background(), keepScript.Call(at.keys(), mark, ttl)) }
	defer keep(0)
	var renewal clock.Renewal
	renewal.Start(markTTL, func() bool {
		keep(pipeline.Millis(markTTL))
		return ctx.Err() == nil
	})
	defer renewal.Stop()

	listed := make([]byte, headerSize+bits/8)
	lacked, err := list(ctx, r, func(key []byte) {
		first, step := hashesOf(keys.MemberOf(key))
		for i := range hashes {
			bit := (first + i*step) % bits
			listed[headerSize+bit/8] |= 0x80 >> (bit % 8)
		}
	})
	if err != nil {
		return err
	}
	return f.publish(ctx, at, mark, listed, lacked)
}

// list calls the origin, and returns the context values that it asked for in vain.
func list(ctx context.Context, r *engine.Request, add func(key []byte)) (lacked string, err error) {
	// Rows that were written before the mark must have reached the replica that lists them.
	select {
	case <-time.After(r.Cache.Config.ReplicaLag):
	case <-ctx.Done():
	}
	watch := guard.NewWatch(ctx)
	inner, calls := engine.InLoad(watch), r.Source.(*cached.Calls)
	err = cached.Blank(calls.Answers[0].Call).(lister).List(inner, calls.Next, func(call cached.Call) {
		if key, ok := calls.KeyOf(inner, call); ok {
			add(key)
		}
	})
	finding := r.Guard().Judge(watch, r.Source.Vouch)
	if finding.Leak != "" {
		r.ReportLeak(ctx, finding.Leak)
		return "", errLeak
	}
	// A listing that was cut short by its context may not say so.
	return finding.Lacked, errors.Join(err, ctx.Err())
}

func (f *Filter) publish(ctx context.Context, at location, mark string, listed []byte, lacked string) error {
	keys := at.keys(at.next+":"+mark, at.lacked)
	for part := range slices.Chunk(listed, uploadSize) {
		upload := uploadScript.Call(keys[:3], part, pipeline.Millis(uploadTTL)).AtMostOnce()
		at.pipeline.Run(ctx, upload)
		if err := upload.Err(); err != nil {
			return err
		}
	}
	finish := finishScript.Call(keys, mark, 2*pipeline.Millis(f.Period), lacked)
	at.pipeline.Run(ctx, finish)
	if finish.Err() == nil && !finish.OK() {
		return errInterrupted
	}
	return finish.Err()
}

// dimensions returns a whole number of bytes' worth of bits, and the number of hashes, that admit at
// most fpp of the missing rows.
func dimensions(size int, fpp float64) (bits, hashes uint64) {
	k := min(max(math.Round(-math.Log2(fpp)), 1), 30)
	m := -k * float64(size) / math.Log(1-math.Pow(fpp, 1/k))
	return uint64(min(max(m, 64), maxBits)+7) / 8 * 8, uint64(k)
}
