package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/lease"
	"github.com/cachegen/cachegen/runtime/internal/sender"
	"github.com/cachegen/cachegen/runtime/observe"
)

// fill is one call of the origin, from the locks to the store. Gets, batches, puts and refreshes all go through it. Its store may outlive
// its request.
type fill struct {
	cache    *Cache
	method   *method
	counters *counters
	epochs   []string
	// async stores without making the caller wait.
	async bool

	// mu keeps the renewal from the list of claims until it is final.
	mu      sync.Mutex
	claims  []claim
	inline  [1]claim
	renewal lease.Renewal

	// versions were read before the latest load began, or are known to be as good.
	versions map[string]string
	started  uint64

	// end is the store or the abandonment, whichever comes first.
	end sync.Once
}

func (r *Request) newFill(size int) *fill {
	f := &fill{cache: r.cache, method: r.method, counters: r.counters}
	if f.claims = f.inline[:0]; size > 1 {
		f.claims = make([]claim, 0, size)
	}
	for _, name := range r.method.ResultTagNames {
		f.epochs = append(f.epochs, r.cache.space.Epoch(name, r.scope))
	}
	return f
}

// renew extends the leases that are held, and reports whether there is reason to go on.
func (f *fill) renew() bool {
	var calls []*sender.Call
	f.mu.Lock()
	for n := range f.claims {
		if l := f.claims[n].lease; l != nil {
			calls = append(calls, l.Renew())
		}
	}
	f.mu.Unlock()
	f.cache.sender.Run(context.Background(), calls...)
	return len(calls) > 0
}

// load calls the origin on this goroutine, and stores what may be stored.
func (r *Request) load(ctx context.Context, f *fill) error {
	// The others take over as soon as this caller is cancelled, even if the origin does not notice.
	if ctx.Done() != nil {
		defer context.AfterFunc(ctx, func() { f.abandon(outcome{}) })()
	}
	returned := false
	defer func() {
		if !returned { // a panic or Goexit
			f.abandon(outcome{started: f.started})
		}
	}()
	err := r.loadAndSeal(ctx, f)
	returned = true

	switch {
	case ctx.Err() != nil:
		// An origin that was cut short may have returned part of its answer without an error.
		f.abandon(outcome{})
	case err != nil:
		f.abandon(outcome{started: f.started, failed: true})
	default:
		r.store(ctx, f)
	}
	return err
}

func (r *Request) loadAndSeal(ctx context.Context, f *fill) error {
	claims := f.all()
	release, err := r.cache.admitLoad(ctx)
	if err != nil {
		return err
	}
	defer release()

	f.started = r.cache.clock.Add(1)
	if err := r.ask(ctx, claims); err != nil {
		return err
	}
	again := r.seal(ctx, f, claims)
	if len(again) == 0 || ctx.Err() != nil {
		return nil
	}

	// An eviction raced with the load, and may have been for these rows. The versions just read are good for a second load.
	if r.ask(ctx, again) != nil {
		for _, c := range again {
			r.source.Accept(c.item, c.answer.Kind, c.answer.Payload) // the first answer still stands for this caller
		}
		return nil
	}
	r.Count(ctx, observe.RefusedStore, len(r.seal(ctx, f, again)))
	return nil
}

// ask calls the origin for the claims and encodes its answers.
func (r *Request) ask(ctx context.Context, claims []*claim) error {
	if err := r.callOrigin(ctx, itemsOf(claims)); err != nil {
		return err
	}
	for _, c := range claims {
		answer, ok := r.source.Encode(ctx, c.item)
		if c.answer = &answer; !ok || len(answer.ResultTags) > entry.MaxTags {
			c.answer = nil
			r.Count(ctx, observe.Uncacheable, 1)
		}
	}
	return nil
}

func (r *Request) callOrigin(ctx context.Context, items []int) error {
	began, failed := time.Now(), true
	// A cached read inside the load could bake in a stale value, or wait for this very lock.
	loadCtx := Bypass(ctx)
	if observer := r.cache.config.Observer; observer != nil {
		var end func(bool)
		loadCtx, end = observer.Load(loadCtx, r.counters.name)
		defer func() { end(failed) }()
	}
	defer func() {
		took := time.Since(began)
		if int64(took) > r.method.slowest.Load() {
			r.method.slowest.Store(int64(took))
		}
		r.cache.count(ctx, r.counters, observe.Load, 1, took)
		if failed {
			r.Count(ctx, observe.LoadError, 1)
		}
	}()
	err := r.source.Load(loadCtx, items)
	failed = err != nil && !errors.Is(err, ErrIrregular)
	return err
}

// admitLoad waits until fewer than MaxLoads loads are running. A caller whose context can never end waits MaxWait at most: it may be
// inside another load, through a method that has no context to say so.
func (c *Cache) admitLoad(ctx context.Context) (release func(), err error) {
	release = func() { <-c.loads }
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case c.loads <- struct{}{}:
		return release, nil
	default:
	}
	var giveUp <-chan time.Time
	if ctx.Done() == nil {
		giveUp = time.After(c.config.MaxWait)
	}
	select {
	case c.loads <- struct{}{}:
		return release, nil
	case <-giveUp:
		return func() {}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f *fill) all() []*claim {
	claims := make([]*claim, len(f.claims))
	for n := range claims {
		claims[n] = &f.claims[n]
	}
	return claims
}

func itemsOf(claims []*claim) []int {
	items := make([]int, len(claims))
	for n, c := range claims {
		items[n] = c.item
	}
	return items
}
