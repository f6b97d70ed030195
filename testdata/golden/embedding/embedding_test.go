package embedding

import (
	"context"
	"io/fs"
	"testing"
	"time"

	"github.com/cachegen/cachegen/testdata/golden/embedding/base"
	"github.com/cachegen/cachegen/testdata/golden/rig"
)

type origin struct {
	Times
	rig.Calls
}

var failures = map[string]error{"base": base.ErrMissing, "fs": fs.ErrNotExist, "own": ErrMissing}

func (o *origin) Find(_ context.Context, code string) (time.Time, error) {
	o.Note(code)
	return time.Time{}, failures[code]
}

func (o *origin) Store(context.Context, string, time.Time) error { return nil }

func (o *origin) Audit(context.Context, any) (base.Audit, error) {
	return base.Audit{By: o.Note("Audit")}, nil
}

func TestEmbeddedDirectivesKeepTheirOwnScope(t *testing.T) {
	o := &origin{}
	times := NewCachedTimes(o, rig.Cache(t))
	read := func() {
		for _, code := range []string{"found", "FOUND", "base", "fs", "own"} {
			_, err := times.Find(t.Context(), code)
			rig.Equal(t, err, failures[code])
		}
		rig.Must(times.Audit(t.Context(), nil))
	}
	read()
	o.Expect(t, "found", "base", "fs", "own", "Audit")
	rig.Equal(t, times.Store(t.Context(), "Fs", time.Time{}), nil)
	read()
	o.Expect(t, "fs", "own", "Audit")
}
