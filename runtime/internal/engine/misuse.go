package engine

import (
	"context"

	"github.com/cachegen/cachegen/runtime/observe"
)

// misuse reports a mistake that only the user can put right, once for each method and problem.
func (c *Cache) misuse(of *counters, problem, remedy string) {
	if _, reported := of.reported.LoadOrStore(problem, true); reported {
		return
	}
	if c.Config.Misuse != nil {
		c.Config.Misuse("cachegen: " + of.name + ": " + problem + "; " + remedy)
		return
	}
	c.Config.Logger.Warn("cachegen: "+problem, "method", of.name, "remedy", remedy)
}

// ReportLeak reports that the origin found a context value of this type, which nothing vouches for.
func (r *Request) ReportLeak(ctx context.Context, valueType string) {
	r.Count(ctx, observe.ContextLeak, 1)
	r.Cache.misuse(r.counters,
		"the origin read a "+valueType+" from its context, which is not in the key, so such calls are not cached",
		"if the result depends on that value, read it in key= or scope=; if not, read it in ignore=")
}

func (r *Request) reportFilledArguments(ctx context.Context) {
	r.method.fillsArguments.Store(true)
	r.Count(ctx, observe.FilledArgument, 1)
	r.Cache.misuse(r.counters,
		"the origin changed an argument, which a hit would not do, so the method is not cached",
		"return that value as a result, or mark the method //cache:pass")
}

func (c *Cache) reportUntoldTx(ctx context.Context, of *counters) {
	c.count(ctx, of, observe.Event{Kind: observe.UntoldTransaction, Count: 1})
	c.misuse(of,
		"a write ran in a transaction that the cache was not told of; it is evicted again for a minute, "+
			"but old rows can be served in between",
		"begin and commit inside Cache.Tx, and make the wrapper with Cache.In")
}
