// Package http has names that clash with each other and with those that
// generated code would choose.
package http

import (
	stdcontext "context"
	std "net/http"
	stdtime "time"

	"github.com/cachegen/cachegen/testdata/golden/names/go-odd"
	routes "github.com/cachegen/cachegen/testdata/golden/names/http"
	"github.com/cachegen/cachegen/testdata/golden/names/v1"
)

//cache:import gone "github.com/cachegen/cachegen/testdata/golden/names/other/http"

type s struct{ N int }

var (
	runtime, cache, codec, next, v, e, d = 1, 2, 3, 4, 5, 6, 7
	namesImports, encodeS                = 8, 9
)

//cache:wrap notfound=gone.ErrGone
type Names interface {
	//cache:get
	Imports(ctx stdcontext.Context, header std.Header, route routes.Route) (core.Pod, error)

	//cache:get tags=t(key, ret, err) ttl=2m
	Locals(c stdcontext.Context, context, time, err, key, ret, args, ctx, tags string) (stdtime.Time, string, error)

	//cache:get key=pagination.Size,s.N,len,string,nil,min
	Shadows(pagination pagination.Page, s s, len, string, nil, min int) (*s, error)

	//cache:get key=pagination.Clamp(size)
	Clamped(size int) (pagination.Page, error)

	//cache:lock l(locks)
	//cache:evict t(write, targets, err) Shadows(pagination.Page{Size: c}, s{N: c}, 1, 2, 3, each(each2))
	Write(c int, write, targets, err, locks string, each2 []int) (int, error)

	//cache:batch id
	Batch(id []int, batch, load, by string) (map[int]s, error)
}
