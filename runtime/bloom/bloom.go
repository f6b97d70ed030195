// Package bloom is the bloom= option: a Bloom filter in Redis that never refuses a row which was
// listed or added. Generated code imports it where a directive needs it; nothing else should.
package bloom

import (
	"context"
	"embed"
	"errors"
	"math"
	"time"

	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/guard"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/pipeline"
	"github.com/cachegen/cachegen/runtime/internal/store"
	"github.com/cachegen/cachegen/runtime/internal/tasks"
)

//go:embed lua
var scripts embed.FS

var (
	checkScript = pipeline.LoadScript(scripts, "header", "check")
	addScript   = pipeline.LoadScript(scripts, "header", "add")
)

func init() {
	store.AddToFilter = func(filter, next string, member uint64) *pipeline.Call {
		first, step := hashesOf(member)
		return addScript.Call([]string{filter, next}, first, step)
	}
}

// A listing may take this long.
const buildLimit = 30 * time.Minute

// Filter is a method's bloom options.
type Filter struct {
	// Size and FPP are the expected number of rows, and the share of missing ones to admit.
	Size int
	FPP  float64
	// Period is the age at which a filter is rebuilt. At twice that age it expires.
	Period time.Duration
}

func hashesOf(member uint64) (first, step uint64) { return member >> 32, member & math.MaxUint32 }

// location is where one method's filter is, in one scope.
type location struct {
	pipeline *pipeline.Pipeline
	// current is the filter in use, and next the one being built.
	current, next string
	// lacked has the context values that the listing asked for in vain: see package guard.
	lacked string
}

func locate(r *engine.Request) location {
	space := r.Cache.Space
	key := space.Bloom(r.Method().Key, r.Scope)
	return location{r.Cache.Store.(*store.Redis).Pipeline, key, space.NextFilter(key), space.Side(key, "lacked")}
}

func (l location) keys(more ...string) []string { return append([]string{l.current, l.next}, more...) }

// Check implements engine.Filter. Without a reply or a filter, nothing is refused.
func (f *Filter) Check(ctx context.Context, r *engine.Request, items []*engine.Item) {
	at := locate(r)
	if r.Cache.Fleet.Pending(at.current) || !at.pipeline.ServerOf(at.current).Trusted(r.Began) {
		return
	}
	checks := make([]*pipeline.Call, len(items))
	for i, item := range items {
		first, step := hashesOf(keys.MemberOf([]byte(item.Key)))
		checks[i] = checkScript.Call(at.keys(at.lacked), first, step, pipeline.Millis(f.Period))
	}
	at.pipeline.Run(ctx, checks...)

	buildDue := false
	for i, check := range checks {
		if reply := check.Texts(); len(reply) == 3 {
			buildDue = buildDue || reply[0] != ""
			items[i].Refused = reply[1] != "" && r.Guard().Admits(ctx, reply[2]) == guard.Shared
		}
	}
	if buildDue && engine.Extension(r.Cache, newBuilds).Reserve([]string{at.current}) != nil {
		f.buildInBackground(ctx, r, items[0], at.current)
	}
}

func (f *Filter) buildInBackground(ctx context.Context, r *engine.Request, item *engine.Item, key string) {
	detached, ctx := r.Detach(ctx, []*engine.Item{item})
	engine.Extension(r.Cache, newBuilds).Start(ctx, tasks.Task{
		Method: r.Method().Name, Keys: []string{key}, Limit: buildLimit,
		Run: func(ctx context.Context) tasks.Result {
			if f.build(ctx, detached, false) != nil {
				return tasks.Failed
			}
			return tasks.Skipped // whoever built it, the filter needs no look for a while
		},
	})
}

// builds are one cache's. They do not compete with refreshes, so that neither starves the other.
type builds struct{ *tasks.Runner }

func newBuilds(c *engine.Cache) builds { return builds{tasks.NewRunner(c, "building a Bloom filter")} }

// Rebuild builds a method's filter now, on the caller's goroutine. The call has no arguments.
func Rebuild(ctx context.Context, read *cached.Read, binding *cached.Binding, call cached.Call) error {
	q, err := read.NewRequest(ctx, binding)
	if q == nil {
		return err
	}
	defer q.Recycle()
	if binding.InTransaction(ctx) {
		return errors.New("cachegen: a Bloom filter cannot be built inside a transaction, " +
			"which does not see all committed rows")
	}
	q.Request.Begin(ctx, read.Name)
	q.Answers = append(q.Answers, cached.Answer{Call: call})
	return read.Bloom.(*Filter).build(ctx, &q.Request, true)
}
