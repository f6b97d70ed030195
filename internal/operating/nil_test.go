package operating

import (
	"context"
	"errors"
	"testing"

	"github.com/cachegen/cachegen/runtime"
)

func TestNilCacheForwardsEveryCall(t *testing.T) {
	s, ctx := &service{t: t, origin: NewOrigin(rows, original)}, t.Context()
	p := process{CachedDocs: NewCachedDocs(s.origin, nil), service: s}
	for text, write := range map[string]func(text string) error{
		"saved": func(text string) error { return p.Save(ctx, 1, text) },
		"put":   func(text string) error { return p.Put(ctx, 1, text) },
		"in the wrapper's transaction": func(text string) error {
			return p.InTx(ctx, func(tx Docs) error { return tx.Save(ctx, 1, text) })
		},
		"in the cache's transaction": func(text string) error {
			return p.cache.Tx(ctx, func(ctx context.Context) error {
				return NewCachedDocs(s.origin, p.cache.In(ctx)).Save(ctx, 1, text)
			})
		},
	} {
		before := s.origin.Loads.Load()
		check(t, write(text))
		if s.origin.Loads.Load() != before {
			t.Errorf("%s: the write read the origin", text)
		}
		for method := range Getters(p) {
			p.expect(method, 1, text, 1)
			p.expect(method, 99, ErrMissing.Error(), 1)
		}
	}
	if ids, err := p.IDs(ctx); len(ids) != rows || err != nil {
		t.Errorf("IDs is %v, %v", ids, err)
	}
	if err := p.Edit(ctx, 2); err == nil {
		t.Error("a lock method ran without its lock")
	}
	p.expect("Get", 2, original, 1)

	check(t, errors.Join(
		p.EvictGet(ctx, 1), p.EvictTagDoc(ctx, 1), p.RebuildBloomScreened(ctx),
		p.cache.Flush(ctx), p.cache.FlushMethod(ctx, "operating.Docs.Get"),
		p.cache.FlushTag(ctx, runtime.Tag{Name: "doc", Args: []string{"1"}}),
		p.cache.SetMode(ctx, "", runtime.Off), p.cache.Close(),
	))
	if stats := p.cache.Stats(); len(stats.Methods) != 0 {
		t.Errorf("a nil cache counted %+v", stats)
	}
}
