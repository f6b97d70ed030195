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

// source is the [engine.Source] of a request. It turns calls into bytes, and back.
type source struct {
	read  *Read
	next  any
	space keys.Space
	scope keys.Scope
	inTx  bool
	// batch loads the items in place of the getter.
	batch   batchLoader
	answers []answer // by item

	scratch keyScratch
	tags    Tags
	encoder codec.Encoder
	decoder codec.Decoder
}

// answer is what the origin said for one item. Its results are in the call.
type answer struct {
	call Call
	kind entry.Kind
	// omitted tells an id that a batch left out from one that it mapped to nil.
	omitted bool
	// A loaded answer has the origin's own error. A decoded one has what is needed to make that again.
	loaded   bool
	err      error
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
	scratch.key = space.AppendEntry(scratch.key[:0], r.method.Key, scope, scratch.args.Bytes(), r.policy.Secret)
	return scratch.key, true
}

func (s *source) entryKey(ctx context.Context, call Call) ([]byte, bool) {
	return s.read.entryKey(ctx, &s.scratch, s.space, s.scope, call)
}

// Load implements engine.Source.
func (s *source) Load(ctx context.Context, items []*engine.Item) (filledArguments bool, err error) {
	call := s.answers[items[0].Index].call
	before := bytes.Clone(s.watch(call))
	if s.batch != nil {
		err = s.batch.load(ctx, s, items)
	} else {
		err = s.loadOne(ctx, call)
	}
	return !bytes.Equal(before, s.watch(call)), err
}

// watch returns the text of all that the origin could change in the arguments.
func (s *source) watch(call Call) []byte {
	f, ok := call.(fillable)
	if !ok {
		return nil
	}
	s.scratch.args.Reset()
	f.Watch(&s.scratch.args)
	return s.scratch.args.Bytes()
}

func (s *source) loadOne(ctx context.Context, call Call) (failure error) {
	err := call.(getter).Load(ctx, s.next)
	a := answer{call: call, loaded: true, err: err}
	if err != nil {
		a.kind, a.notFound = entry.Null, s.read.classify(err)
		if a.notFound.matches == 0 {
			failure = err
		}
	} else if isNil(call) {
		a.kind = entry.Null
	}
	s.answers[0] = a
	return failure
}

func isNil(call Call) bool {
	n, ok := call.(nilable)
	return ok && n.IsNil()
}

// Encode implements engine.Source.
func (s *source) Encode(ctx context.Context, item int) (engine.Answer, bool) {
	a := &s.answers[item]
	encoded := engine.Answer{Kind: a.kind}
	if a.kind != entry.Value {
		limitNull(ctx, a.call, &encoded)
	}
	if a.omitted {
		return encoded, true
	}
	s.encoder.Reset(entry.MaxPayload)
	a.call.Encode(&s.encoder)
	if s.encoder.Err() != nil {
		return encoded, false
	}
	if a.kind != entry.Value {
		encoded.Payload = string(append(a.notFound.append(nil), s.encoder.Bytes()...))
		return encoded, len(encoded.Payload) <= entry.MaxPayload
	}
	encoded.Payload = string(s.encoder.Bytes())
	return encoded, s.describe(ctx, a.call, &encoded)
}

// describe evaluates the options that use the result. It reports false if a tag cannot be built.
func (s *source) describe(ctx context.Context, call Call, encoded *engine.Answer) bool {
	if e, ok := call.(emptiable); ok {
		encoded.Empty = e.Missing()
	}
	limit(ctx, call, encoded)
	t, ok := call.(resultTagged)
	if !ok {
		return true
	}
	s.tags.begin(s.space, s.scope, nil)
	t.ResultTags(ctx, &s.tags)
	tags, ok := s.tags.end()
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
func (s *source) Decode(item int, kind entry.Kind, payload string) bool {
	a := &s.answers[item]
	*a = answer{call: a.call, kind: kind}
	return s.decode(a, payload)
}

func (s *source) decode(a *answer, payload string) bool {
	if a.kind == entry.Absent && payload == "" {
		a.omitted = true
		return true
	}
	if a.kind != entry.Value {
		r := entry.Reader{Rest: payload}
		a.notFound = readNotFound(&r)
		if r.Failed || !s.read.canRebuild(a.call, a.notFound) {
			return false
		}
		payload = r.Rest
	}
	s.decoder.Reset(payload)
	a.call.Decode(&s.decoder)
	return s.decoder.Finish() == nil
}

// Snapshot implements engine.Source. Being decoded, it shares no memory with any caller.
func (s *source) Snapshot(item int, kind entry.Kind, payload string) any {
	a := &answer{call: blank(s.answers[item].call), kind: kind}
	if !s.decode(a, payload) {
		return nil
	}
	return a
}

// Equal implements engine.Source. Equal answers may differ in their bytes, as maps do.
func (s *source) Equal(item int, kind entry.Kind, a, b string) bool {
	return a == b || reflect.DeepEqual(s.Snapshot(item, kind, a), s.Snapshot(item, kind, b))
}

// Vouch implements engine.Source. All the items of a request read the same context values.
func (s *source) Vouch(ctx context.Context) (all bool) {
	call := s.answers[0].call
	_, _ = resolve(ctx, s.read.policy.Scope)
	s.entryKey(ctx, call)
	allowed(ctx, call)
	if i, ok := call.(ignoring); ok {
		i.Ignore(ctx)
	}
	return s.read.policy.IgnoreContext
}

// Detach implements engine.Source.
func (s *source) Detach(items []*engine.Item) engine.Source {
	detached := &source{read: s.read, next: s.next, space: s.space, scope: s.scope}
	for _, item := range items {
		detached.answers = append(detached.answers, answer{call: Clone(s.answers[item.Index].call)})
	}
	if s.batch != nil {
		detached.batch = s.batch.detach()
	}
	return detached
}

// ListKeys implements engine.Source.
func (s *source) ListKeys(ctx context.Context, add func(key []byte)) error {
	return blank(s.answers[0].call).(lister).List(ctx, s.next, func(call Call) {
		if key, ok := s.entryKey(ctx, call); ok {
			add(key)
		}
	})
}
