package cached

import (
	"context"
	"reflect"
	"slices"

	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/observe"
)

// call is the typed side of an engine.Request. Calls are pooled, so that a hit allocates little more than its result.
type call[A, R any] struct {
	read    *Read[A, R]
	request engine.Requester
	cache   engine.Engine
	origin  AnyOrigin
	scope   keys.Scope
	// batch loads the items in place of the getter.
	batch batchLoader[R]

	args    []A // by item, like answers
	answers []answer[R]
	tagKeys []string
	// firstWith finds the first of a batch's ids that has a key.
	firstWith map[string]int

	scratch keyScratch
	tags    Tags
	encoder codec.Encoder
	decoder codec.Decoder
	copied  R
}

// answer is what the origin said for one item.
type answer[R any] struct {
	kind  entry.Kind
	value R
	// omitted tells an id that a batch left out from one that it mapped to nil.
	omitted bool
	// A loaded answer has the origin's own error. A decoded one has what is needed to make that again.
	loaded   bool
	err      error
	notFound notFound
}

func (c *call[A, R]) begin(ctx context.Context, origin AnyOrigin, name string, scope keys.Scope) bool {
	bound := origin.bound()
	c.cache, c.origin, c.scope = bound.cache, origin, scope
	return c.request.Begin(ctx, bound.cache, &c.read.method, name, c, scope) && bound.tx == nil
}

func (c *call[A, R]) allowed(ctx context.Context, args A) bool {
	return c.read.spec.If == nil || c.read.spec.If(ctx, args)
}

func (c *call[A, R]) entryKey(ctx context.Context, args A) ([]byte, bool) {
	return c.read.entryKey(ctx, &c.scratch, c.cache.Space(), c.scope, args)
}

// add makes an item, or reports false if one of its tags cannot be built: nothing could evict it.
func (c *call[A, R]) add(ctx context.Context, key string, args A) bool {
	first := len(c.tagKeys)
	if c.read.spec.Policy.Grouped {
		c.tagKeys = append(c.tagKeys, c.cache.Space().Group(c.read.method.Stem, c.scope))
	}
	if c.read.spec.Tags != nil {
		c.tags.begin(c.cache.Space(), c.scope, c.tagKeys)
		c.read.spec.Tags(ctx, &c.tags, args)
		var ok bool
		if c.tagKeys, ok = c.tags.end(); !ok || len(c.tagKeys)-first > entry.MaxTags {
			return false
		}
	}
	slices.Sort(c.tagKeys[first:]) // versions are matched by position, and each(aMap) has no order
	c.request.Add(key, slices.Clip(c.tagKeys[first:]))
	c.args, c.answers = append(c.args, args), append(c.answers, answer[R]{})
	return true
}

// A call that grew past these is left to the garbage collector.
const (
	maxPooledItems = 1024
	maxPooledBytes = 256 << 10
)

func (c *call[A, R]) recycle() {
	if max(cap(c.args), cap(c.tagKeys), len(c.firstWith)) > maxPooledItems || cap(c.encoder.Bytes())+cap(c.scratch.args.Bytes()) > maxPooledBytes {
		return
	}
	c.request.End()
	clear(c.args)
	clear(c.answers)
	clear(c.tagKeys)
	clear(c.firstWith)
	c.cache, c.origin, c.batch, c.args, c.answers, c.tagKeys = nil, nil, nil, c.args[:0], c.answers[:0], c.tagKeys[:0]
	c.read.calls.Put(c)
}

// Load implements engine.Source.
func (c *call[A, R]) Load(ctx context.Context, items []int) error {
	if c.batch != nil {
		return c.batch.load(ctx, items, c.answers)
	}
	spec := &c.read.spec
	value, err := spec.Load(ctx, c.origin, c.args[0])
	a := answer[R]{value: value, loaded: true, err: err}
	var failure error
	if err != nil {
		a.kind = entry.Null
		if a.notFound = c.read.classify(err); a.notFound.matches == 0 {
			failure = err
		}
	} else if c.read.isNil(value) {
		a.kind = entry.Null
	}
	c.answers[0] = a
	return failure
}

// Encode implements engine.Source.
func (c *call[A, R]) Encode(ctx context.Context, item int) (engine.Answer, bool) {
	a, spec := &c.answers[item], &c.read.spec
	encoded := engine.Answer{Kind: a.kind}
	if a.omitted {
		return encoded, true
	}
	c.encoder.Reset(entry.MaxPayload)
	if spec.Encode(&c.encoder, &a.value); c.encoder.Err() != nil {
		return encoded, false
	}
	if a.kind != entry.Value {
		encoded.Payload = string(append(a.notFound.append(nil), c.encoder.Bytes()...))
		return encoded, len(encoded.Payload) <= entry.MaxPayload
	}
	encoded.Payload = string(c.encoder.Bytes())
	if spec.ResultTags == nil {
		return encoded, true
	}

	c.tags.begin(c.cache.Space(), c.scope, nil)
	spec.ResultTags(ctx, &c.tags, c.args[item], a.value)
	tags, ok := c.tags.end()
	slices.Sort(tags)
	encoded.ResultTags = slices.Compact(tags)
	return encoded, ok
}

// Accept implements engine.Source.
func (c *call[A, R]) Accept(item int, kind entry.Kind, payload string) bool {
	a := &c.answers[item]
	if *a = (answer[R]{kind: kind}); c.decode(a, payload) {
		return true
	}
	*a = answer[R]{}
	return false
}

func (c *call[A, R]) decode(a *answer[R], payload string) bool {
	if a.kind == entry.Absent && payload == "" {
		a.omitted = true
		return true
	}
	if a.kind != entry.Value {
		r := entry.Reader{Rest: payload}
		if a.notFound = readNotFound(&r); r.Failed || !c.read.canRebuild(a.notFound) {
			return false
		}
		payload = r.Rest
	}
	c.decoder.Reset(payload)
	c.read.spec.Decode(&c.decoder, &a.value)
	return c.decoder.Finish() == nil
}

// Equal implements engine.Source. Equal answers may differ in their bytes, as maps do.
func (c *call[A, R]) Equal(kind entry.Kind, a, b string) bool {
	first, second := answer[R]{kind: kind}, answer[R]{kind: kind}
	return a == b || c.decode(&first, a) && c.decode(&second, b) && reflect.DeepEqual(first, second)
}

// Fork implements engine.Source.
func (c *call[A, R]) Fork(items []int, detach bool) engine.Source {
	fork := &call[A, R]{read: c.read, cache: c.cache, origin: c.origin, scope: c.scope, answers: make([]answer[R], len(items))}
	for _, item := range items {
		args := c.args[item]
		if detach {
			args = c.read.copyArgs(args)
		}
		fork.args = append(fork.args, args)
	}
	if c.batch != nil {
		fork.batch = c.batch.fork(items)
	}
	return fork
}

// Lister implements engine.Source.
func (c *call[A, R]) Lister() engine.Lister { return c.read.lister(c.origin, c.scope) }

// kept is an answer in the local tier.
type kept[R any] struct {
	method *engine.Method
	answer answer[R]
}

// Snapshot implements engine.Source. An answer that cannot be copied is kept as one that no method owns.
func (c *call[A, R]) Snapshot(item int) any {
	a := &c.answers[item]
	value, ok := c.copyOf(&a.value)
	if !ok {
		return &kept[R]{}
	}
	return &kept[R]{method: &c.read.method, answer: answer[R]{kind: a.kind, value: value, omitted: a.omitted, notFound: a.notFound}}
}

// keptLocally returns the local tier's answer for key, or nil, and the caller's own copy of its value. A failed copy is a miss.
func (c *call[A, R]) keptLocally(ctx context.Context, key []byte) (_ *answer[R], value R) {
	k, _ := c.request.Local(key).(*kept[R])
	if k == nil || k.method != &c.read.method || k.answer.kind == entry.Absent && c.batch == nil {
		return nil, value
	}
	value, ok := c.copyOf(&k.answer.value)
	if !ok {
		return nil, value
	}
	c.request.Count(ctx, observe.LocalHit, 1)
	if k.answer.kind != entry.Value {
		c.request.Count(ctx, observe.NullHit, 1)
	}
	return &k.answer, value
}

// copyOf copies through a field, since a local variable would escape to the heap.
func (c *call[A, R]) copyOf(src *R) (dst R, ok bool) {
	if c.read.spec.Copy == nil {
		return *src, true
	}
	ok = codec.Copy(c.read.spec.Copy, &c.copied, src)
	dst, c.copied = c.copied, dst
	return dst, ok
}
