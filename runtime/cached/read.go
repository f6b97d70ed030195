// Package cached is what generated wrappers call. It is not for hand-written code, and changes along with the generator.
package cached

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cachegen/cachegen/internal/stem"
	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/observe"
)

// Version1 is referred to by every generated file, so that output which does not fit this runtime fails to compile. Run cachegen again.
const Version1 = true

// Forever is the value of ttl=forever and stale=forever.
const Forever = engine.Forever

// Scope is the function that scope= names.
type Scope = func(context.Context) (string, error)

// Policy is a cached method's options, with the defaults filled in. A duration of zero is off.
type Policy struct {
	Name string
	// Package is the import path, which keeps packages of one name apart. It is empty with name=, so that keys survive a move.
	Package string
	// Fingerprint covers everything that decides what an entry's bytes mean.
	Fingerprint uint64

	TTL, NullTTL, Stale, StaleIfError, Local time.Duration
	Jitter                                   float64

	Secret bool
	// Grouped is set if a write evicts all the method's entries.
	Grouped bool
	// NoError is set if the method cannot return an error, and so must not be cut short by its context.
	NoError bool
	// TagNames are the tags made from arguments, and ResultTagNames those that use the result.
	TagNames, ResultTagNames []string
	Scope                    Scope
}

// ReadSpec describes a method that takes the arguments A and returns R. Only Encode and Decode are required, and Load
// for a getter.
type ReadSpec[A, R any] struct {
	Policy Policy
	Load   func(ctx context.Context, origin AnyOrigin, args A) (R, error)

	Key        func(ctx context.Context, key *codec.Key, args A)
	If         func(ctx context.Context, args A) bool
	Tags       func(ctx context.Context, tags *Tags, args A)
	ResultTags func(ctx context.Context, tags *Tags, args A, ret R)

	IsNil      func(ret R) bool
	NotFound   []error
	IsNotFound func(error) bool
	Rebuild    func(ctx context.Context, args A) error

	Encode func(*codec.Encoder, *R)
	Decode func(*codec.Decoder, *R)
	// Copy and CopyArgs are nil where assignment copies, or where no copy is ever needed.
	Copy     func(dst, src *R)
	CopyArgs func(dst, src *A)

	Bloom *Bloom[A]
}

// Bloom is the bloom options.
type Bloom[A any] struct {
	Size    int
	FPP     float64
	Rebuild time.Duration
	List    func(ctx context.Context, origin AnyOrigin, add func(A)) error
}

// Read is a cached method. It belongs to no cache.
type Read[A, R any] struct {
	spec   ReadSpec[A, R]
	method engine.Method
	calls  sync.Pool
}

// NewRead prepares a method.
func NewRead[A, R any](spec ReadSpec[A, R]) *Read[A, R] {
	p := &spec.Policy
	r := &Read[A, R]{spec: spec, method: engine.Method{
		Name: p.Name, Stem: keys.Stem(stem.New(p.Name, p.Package)), Fingerprint: p.Fingerprint, Secret: p.Secret,
		TTL: p.TTL, NullTTL: p.NullTTL, Stale: p.Stale, StaleIfError: p.StaleIfError, Local: p.Local, Jitter: p.Jitter,
		Tagged: p.Grouped || spec.Tags != nil || spec.ResultTags != nil, ResultTagNames: p.ResultTagNames,
	}}
	if b := spec.Bloom; b != nil {
		r.method.Bloom = &engine.Bloom{Size: b.Size, FPP: b.FPP, Period: b.Rebuild}
	}
	r.method.Register()
	r.calls.New = func() any { return &call[A, R]{read: r, request: engine.NewRequest()} }
	if p.Local > 0 {
		announceTags(p.TagNames, p.ResultTagNames)
	}
	return r
}

// Get is a get method.
func (r *Read[A, R]) Get(ctx context.Context, origin AnyOrigin, args A) (R, error) {
	return r.get(ctx, origin, args, false)
}

func (r *Read[A, R]) get(ctx context.Context, origin AnyOrigin, args A, durable bool) (ret R, err error) {
	scope, err := resolve(ctx, r.spec.Policy.Scope)
	if err != nil {
		return ret, err
	}
	c := r.calls.Get().(*call[A, R])
	defer c.recycle()
	if !c.begin(ctx, origin, r.method.Name, scope) || !c.allowed(ctx, args) {
		c.request.Count(ctx, observe.Bypass, 1)
		return r.spec.Load(ctx, origin, args)
	}
	key, ok := c.entryKey(ctx, args)
	if ok {
		if kept, value := c.keptLocally(ctx, key); kept != nil {
			return value, r.errorOf(ctx, args, kept.notFound)
		}
	}
	if !ok || !c.add(ctx, string(key), args) {
		c.request.Count(ctx, observe.Uncacheable, 1)
		return r.spec.Load(ctx, origin, args)
	}

	err = c.request.Run(ctx, engine.Mode{Durable: durable})
	a := &c.answers[0]
	switch {
	case err != nil && !a.loaded && r.spec.Policy.NoError:
		return r.spec.Load(ctx, origin, args)
	case err != nil:
		return a.value, err
	case c.request.Refused(0):
		return ret, r.missing(ctx, args)
	case a.loaded:
		return a.value, a.err
	}
	return a.value, r.errorOf(ctx, args, a.notFound)
}

// RebuildBloom builds the method's Bloom filter now, on the caller's goroutine.
func (r *Read[A, R]) RebuildBloom(ctx context.Context, origin AnyOrigin) error {
	scope, err := resolve(ctx, r.spec.Policy.Scope)
	if err != nil {
		return err
	}
	bound := origin.bound()
	if bound.tx != nil || engine.InTx(ctx) {
		return errors.New("cachegen: a Bloom filter cannot be built inside a transaction, which does not see all committed rows")
	}
	return bound.cache.BuildFilter(ctx, &r.method, scope, r.lister(origin, scope), true)
}

func (r *Read[A, R]) lister(origin AnyOrigin, scope keys.Scope) engine.Lister {
	space := origin.bound().cache.Space()
	return func(ctx context.Context, add func([]byte)) error {
		var scratch keyScratch
		return r.spec.Bloom.List(ctx, origin, func(args A) {
			if key, ok := r.entryKey(ctx, &scratch, space, scope, args); ok {
				add(key)
			}
		})
	}
}

// keyScratch is reusable memory for building a key.
type keyScratch struct {
	args codec.Key
	key  []byte
}

// entryKey returns the key for args in scratch's memory, or false if args cannot be a key. Such a call is never cached.
func (r *Read[A, R]) entryKey(ctx context.Context, scratch *keyScratch, space keys.Space, scope keys.Scope, args A) ([]byte, bool) {
	scratch.args.Reset()
	if r.spec.Key != nil {
		r.spec.Key(ctx, &scratch.args, args)
	}
	if scratch.args.Err() != nil {
		return nil, false
	}
	scratch.key = space.AppendEntry(scratch.key[:0], r.method.Stem, scope, scratch.args.Bytes(), r.method.Secret)
	return scratch.key, true
}

func (r *Read[A, R]) copyArgs(args A) A {
	if r.spec.CopyArgs == nil {
		return args
	}
	var dst A
	src := args
	if !codec.Copy(r.spec.CopyArgs, &dst, &src) {
		return args
	}
	return dst
}

func resolve(ctx context.Context, scope Scope) (keys.Scope, error) {
	if scope == nil {
		return "", nil
	}
	tenant, err := scope(ctx)
	if err != nil {
		return "", err
	}
	return keys.NewScope(tenant), nil
}
