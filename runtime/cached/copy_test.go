package cached_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/codec"
)

func TestCallersOwnTheirCopiesWhenACodecFails(t *testing.T) {
	var failure error
	copies := 0
	read := cached.NewRead(cached.ReadSpec[struct{}, []byte]{
		Policy: cached.Policy{Name: "pkg.Repo.Blob", TTL: time.Minute, Local: time.Minute},
		Load:   func(context.Context, cached.AnyOrigin, struct{}) ([]byte, error) { return []byte("row"), nil },
		Encode: func(e *codec.Encoder, v *[]byte) { e.String(string(*v)) },
		Decode: func(d *codec.Decoder, v *[]byte) { *v = []byte(d.String()) },
		Copy: func(dst, src *[]byte) {
			*dst, copies = *src, copies+1
			codec.CloneWith(dst, func(v []byte) ([]byte, error) { return v, failure }, func(data []byte) ([]byte, error) { return data, nil })
		},
	})
	origin := cached.NewOrigin(struct{}{}, newCache(t, redistest.Addr(t)))
	readAndSpoil := func() bool {
		got, err := read.Get(t.Context(), &origin, struct{}{})
		if string(got) != "row" || err != nil {
			t.Fatalf("got %q, %v", got, err)
		}
		clear(got)
		return copies >= 3
	}
	redistest.Eventually(t, 10*time.Second, "local copies", readAndSpoil)
	for _, failure = range []error{errors.New("no"), nil} {
		for range 3 {
			readAndSpoil()
		}
	}
}
