package cached_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/local"
)

// blobCall is the call of a read whose result has a codec.
type blobCall struct {
	failure error
	copied  bool
	ret     []byte
}

func (c *blobCall) Load(context.Context, any) error { c.ret = []byte("row"); return nil }
func (c *blobCall) Key(context.Context, *codec.Key) {}
func (c *blobCall) Encode(e *codec.Encoder)         { e.String(string(c.ret)) }
func (c *blobCall) Decode(d *codec.Decoder)         { c.ret = []byte(d.String()) }

func (c *blobCall) CopyResults(from cached.Call) {
	c.ret, c.copied = from.(*blobCall).ret, true
	encode := func(v []byte) ([]byte, error) { return v, c.failure }
	codec.CloneWith(&c.ret, encode, func(data []byte) ([]byte, error) { return data, nil })
}

func TestCallersOwnTheirCopiesWhenACodecFails(t *testing.T) {
	read := cached.NewRead(&cached.Policy{Name: "pkg.Repo.Blob", TTL: time.Minute, Local: local.For(time.Minute)})
	binding := cached.Bind(struct{}{}, newCache(t, redistest.Addr(t)))
	for _, failure := range []error{nil, errors.New("no"), errors.New("no"), nil} {
		redistest.Eventually(t, 10*time.Second, "a local copy", func() bool {
			call := &blobCall{failure: failure}
			if err := read.Get(t.Context(), &binding, call); string(call.ret) != "row" || err != nil {
				t.Fatalf("got %q, %v", call.ret, err)
			}
			clear(call.ret)
			return call.copied
		})
	}
}
