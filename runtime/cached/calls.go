package cached

import (
	"bytes"
	"context"
	"reflect"
	"slices"

	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// Calls is the [engine.Source] of a request. It turns calls into bytes, and back.
type Calls struct {
	// Next is the origin.
	Next any
	// Loader, if set, loads the items in place of the getter.
	Loader  Loader
	Answers []Answer // by item

	read  *Read
	space keys.Space
	scope keys.Scope

	scratch keyScratch
	tags    Tags
	encoder codec.Encoder
	decoder codec.Decoder
}

// Loader hides the types of a batch.
type Loader interface {
	// Load sets the items' Answers.
	Load(ctx context.Context, calls *Calls, items []*engine.Item) error
	// Detach returns a loader that may outlive the call.
	Detach() Loader
}

// Answer is what the origin said for one item. Its results are in the Call.
type Answer struct {
	Call Call
	Kind entry.Kind
	// Omitted tells an id that a batch left out from one that it mapped to nil.
	Omitted bool
	// Err is the origin's own error, if the answer was loaded. A decoded one has what is needed to make
	// that again.
	Err      error
	loaded   bool
	notFound notFound
}

// keyScratch is reusable memory for building a key.
type keyScratch struct {
	args codec.Key
	key  []byte
}

// entryKey returns the call's key in scratch's memory. It reports false if the arguments cannot be a
// key; such a call is never cached.
func (r *Read) entryKey(
	ctx context.Context, scratch *keyScratch, space keys.Space, scope keys.Scope, call Call,
) ([]byte, bool) {
	scratch.args.Reset()
	call.Key(ctx, &scratch.args)
	if scratch.args.Err() != nil {
		return nil, false
	}
	scratch.key = space.AppendEntry(scratch.key[:0], r.Key, scope, scratch.args.Bytes(), r.Secret)
	return scratch.key, true
}

// KeyOf returns a call's key, which is valid until the next, or reports false if it can have none.
func (c *Calls) KeyOf(ctx context.Context, call Call) ([]byte, bool) {
	return c.read.entryKey(ctx, &c.scratch, c.space, c.scope, call)
}

// Load implements engine.Source.
func (c *Calls) Load(ctx context.Context, items []*engine.Item) (filledArguments bool, err error) {
	call := c.Answers[items[0].Index].Call
	before := bytes.Clone(c.watch(call))
	if c.Loader != nil {
		err = c.Loader.Load(ctx, c, items)
	} else {
		err = c.loadOne(ctx, call)
	}
	return !bytes.Equal(before, c.watch(call)), err
}

// watch returns the text of all that the origin could change in the arguments.
func (c *Calls) watch(call Call) []byte {
	f, ok := call.(fillable)
	if !ok {
		return nil
	}
	c.scratch.args.Reset()
	f.Watch(&c.scratch.args)
	return c.scratch.args.Bytes()
}

func (c *Calls) loadOne(ctx context.Context, call Call) (failure error) {
	err := call.(getter).Load(ctx, c.Next)
	a := Answer{Call: call, loaded: true, Err: err}
	if err != nil {
		a.Kind, a.notFound = entry.Null, c.read.classify(err)
		if a.notFound.matches == 0 {
			failure = err
		}
	} else if IsNil(call) {
		a.Kind = entry.Null
	}
	c.Answers[0] = a
	return failure
}

// Encode implements engine.Source.
func (c *Calls) Encode(ctx context.Context, item int) (engine.Answer, bool) {
	a := &c.Answers[item]
	encoded := engine.Answer{Kind: a.Kind}
	if a.Kind != entry.Value {
		limitNull(ctx, a.Call, &encoded)
	}
	if a.Omitted {
		return encoded, true
	}
	c.encoder.Reset(entry.MaxPayload)
	a.Call.Encode(&c.encoder)
	if c.encoder.Err() != nil {
		return encoded, false
	}
	if a.Kind != entry.Value {
		encoded.Payload = string(append(a.notFound.append(nil), c.encoder.Bytes()...))
		return encoded, len(encoded.Payload) <= entry.MaxPayload
	}
	encoded.Payload = string(c.encoder.Bytes())
	return encoded, c.describe(ctx, a.Call, &encoded)
}

// describe evaluates the options that use the result. It reports false if a tag cannot be built.
func (c *Calls) describe(ctx context.Context, call Call, encoded *engine.Answer) bool {
	if e, ok := call.(emptiable); ok {
		encoded.Empty = e.Missing()
	}
	limit(ctx, call, encoded)
	t, ok := call.(resultTagged)
	if !ok {
		return true
	}
	c.tags.begin(c.space, c.scope, nil)
	t.ResultTags(ctx, &c.tags)
	tags, ok := c.tags.end()
	slices.Sort(tags)
	encoded.ResultTags = slices.Compact(tags)
	return ok
}

// limit evaluates until= and unless=.
func limit(ctx context.Context, call Call, encoded *engine.Answer) {
	if w, ok := call.(withholding); ok {
		encoded.Unless = w.Unless(ctx)
	}
	if e, ok := call.(expiring); ok && !encoded.Unless {
		encoded.Until = e.Until(ctx)
	}
}

// limitNull is limit for a missing row. An expression that panics on the nil result sets no limit.
func limitNull(ctx context.Context, call Call, encoded *engine.Answer) {
	defer func() { _ = recover() }()
	limit(ctx, call, encoded)
}

// Decode implements engine.Source.
func (c *Calls) Decode(item int, kind entry.Kind, payload string) bool {
	a := &c.Answers[item]
	*a = Answer{Call: a.Call, Kind: kind}
	return c.decode(a, payload)
}

func (c *Calls) decode(a *Answer, payload string) bool {
	if a.Kind == entry.Absent && payload == "" {
		a.Omitted = true
		return true
	}
	if a.Kind != entry.Value {
		r := entry.Reader{Rest: payload}
		a.notFound = readNotFound(&r)
		if r.Failed || !c.read.canRebuild(a.Call, a.notFound) {
			return false
		}
		payload = r.Rest
	}
	c.decoder.Reset(payload)
	a.Call.Decode(&c.decoder)
	return c.decoder.Finish() == nil
}

// Decoded decodes a payload of an item into a new call, or returns nil.
func (c *Calls) Decoded(item int, kind entry.Kind, payload string) *Answer {
	a := &Answer{Call: Blank(c.Answers[item].Call), Kind: kind}
	if !c.decode(a, payload) {
		return nil
	}
	return a
}

// Equal implements engine.Source. Equal answers may differ in their bytes, as maps do.
func (c *Calls) Equal(item int, kind entry.Kind, a, b string) bool {
	return a == b || reflect.DeepEqual(c.Decoded(item, kind, a), c.Decoded(item, kind, b))
}

// Vouch implements engine.Source. All the items of a request read the same context values.
func (c *Calls) Vouch(ctx context.Context) (all bool) {
	call := c.Answers[0].Call
	_, _ = resolve(ctx, c.read.Scope)
	c.KeyOf(ctx, call)
	Allowed(ctx, call)
	if i, ok := call.(ignoring); ok {
		i.Ignore(ctx)
	}
	return c.read.IgnoreContext
}

// Detach implements engine.Source.
func (c *Calls) Detach(items []*engine.Item) engine.Source {
	detached := &Calls{read: c.read, Next: c.Next, space: c.space, scope: c.scope}
	for _, item := range items {
		detached.Answers = append(detached.Answers, Answer{Call: Clone(c.Answers[item.Index].Call)})
	}
	if c.Loader != nil {
		detached.Loader = c.Loader.Detach()
	}
	return detached
}
