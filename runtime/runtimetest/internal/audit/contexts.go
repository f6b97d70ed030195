package audit

import (
	"context"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
)

// contexts has those that the test has used. Two are equivalent if they agree on every value that a
// wrapper or an origin has asked for.
type contexts struct {
	recent []*seenContext
	// values gives each context value a number.
	values []any

	mu    sync.Mutex
	asked []any
}

// seenContext has the values of a context of the test's, without its cancellation.
type seenContext struct {
	context.Context
	original context.Context
	// signature covers the first `signed` keys that were asked for.
	signature string
	signed    int
}

var noContext = &seenContext{Context: context.Background(), original: context.Background()}

const (
	maxContexts      = 64
	maxOtherContexts = 3
	maxAskedKeys     = 64
)

func (cs *contexts) add(ctx context.Context) *seenContext {
	seen := &seenContext{Context: context.WithoutCancel(ctx), original: ctx}
	if at := slices.IndexFunc(cs.recent, func(old *seenContext) bool { return same(old.original, ctx) }); at >= 0 {
		seen = cs.recent[at]
		cs.recent = slices.Delete(cs.recent, at, at+1)
	}
	cs.recent = slices.Insert(cs.recent[:min(len(cs.recent), maxContexts)], 0, seen)
	return seen
}

// withoutBypass returns the latest context, to stand in for one on which reads skip the cache.
func (cs *contexts) withoutBypass() context.Context {
	if len(cs.recent) == 0 {
		return context.Background()
	}
	return cs.recent[0].original
}

// same is ==, without its panic for values that cannot be compared.
func same(a, b any) bool {
	if a == nil || reflect.ValueOf(a).Comparable() {
		return a == b
	}
	return reflect.DeepEqual(a, b)
}

// signature is equal for equivalent contexts.
func (cs *contexts) signature(ctx *seenContext) string {
	if ctx == noContext {
		return ""
	}
	cs.mu.Lock()
	asked := cs.asked
	cs.mu.Unlock()
	for ; ctx.signed < len(asked); ctx.signed++ {
		value := ctx.Value(asked[ctx.signed])
		if value == nil {
			continue
		}
		number := slices.IndexFunc(cs.values, func(old any) bool { return same(old, value) })
		if number < 0 {
			number, cs.values = len(cs.values), append(cs.values, value)
		}
		ctx.signature += strconv.Itoa(ctx.signed) + "=" + strconv.Itoa(number) + " "
	}
	return ctx.signature
}

// others returns the latest contexts that differ from ctx and from each other.
func (cs *contexts) others(ctx *seenContext) (others []*seenContext) {
	signatures := []string{cs.signature(ctx)}
	for _, other := range cs.recent {
		if signature := cs.signature(other); len(others) < maxOtherContexts && !slices.Contains(signatures, signature) {
			others, signatures = append(others, other), append(signatures, signature)
		}
	}
	return others
}

// keyRecorder is a context that notes the keys that one call asks for.
type keyRecorder struct {
	context.Context
	all   *contexts
	found atomic.Bool
}

func (s *keyRecorder) Value(key any) any {
	value := s.Context.Value(key)
	if value != nil {
		s.found.Store(true)
	}
	s.all.mu.Lock()
	defer s.all.mu.Unlock()
	known := slices.ContainsFunc(s.all.asked, func(old any) bool { return same(old, key) })
	if !known && len(s.all.asked) < maxAskedKeys {
		s.all.asked = append(s.all.asked, key)
	}
	return value
}
