// Package cached is what generated wrappers call. It is not for hand-written code, and changes along
// with the generator.
//
// Nothing here is generic. For each read, the generator writes a struct that holds one call's
// arguments and results, with the few methods that need their types: a [Call].
package cached

import (
	"context"
	"reflect"
	"time"

	"github.com/cachegen/cachegen/runtime/codec"
)

// Version2 is referred to by every generated file, so that output which does not fit this runtime
// fails to compile. Run cachegen again.
const Version2 = true

// Call is a pointer to the struct for one call of a read. It has the methods of the interfaces below
// too, where its directives need them.
type Call interface {
	Key(ctx context.Context, key *codec.Key)
	Encode(e *codec.Encoder)
	Decode(d *codec.Decoder)
}

type (
	// getter is any call but one id of a batch. It is given the wrapper's origin.
	getter interface {
		Load(ctx context.Context, next any) error
	}
	conditional interface {
		If(ctx context.Context) bool
	}
	tagged interface {
		Tags(ctx context.Context, tags *Tags)
	}
	resultTagged interface {
		ResultTags(ctx context.Context, tags *Tags)
	}
	// nilable has a pointer as its first result.
	nilable interface{ IsNil() bool }
	// emptiable can say without an error that it has no row: an empty list, or false beside a value.
	emptiable interface{ Missing() bool }
	// rebuilder makes the error of rebuild=.
	rebuilder interface {
		Rebuild(ctx context.Context) error
	}
	// expiring has until=. The zero time is no limit.
	expiring interface {
		Until(ctx context.Context) time.Time
	}
	withholding interface {
		Unless(ctx context.Context) bool
	}
	// ignoring evaluates the expressions of ignore= that read the context.
	ignoring interface{ Ignore(ctx context.Context) }
	// fillable writes out all that the origin could change in the arguments.
	fillable interface{ Watch(key *codec.Key) }
	// handled returns the arguments that are database handles, and so may be transactions.
	handled interface{ Handles() []any }
	// detachable replaces the arguments by clones that share no memory with the caller.
	detachable interface{ Detach() }
)

// IsNil reports whether the call's result is a nil pointer.
func IsNil(call Call) bool {
	n, ok := call.(nilable)
	return ok && n.IsNil()
}

// Blank returns a new call of the same type, with no arguments.
func Blank(call Call) Call { return reflect.New(reflect.TypeOf(call).Elem()).Interface().(Call) }

// Clone returns a call with clones of the arguments, which may outlive the caller. An argument whose
// codec fails stays shared.
func Clone(call Call) Call {
	clone := Blank(call)
	reflect.ValueOf(clone).Elem().Set(reflect.ValueOf(call).Elem())
	if d, ok := clone.(detachable); ok {
		codec.Try(d.Detach)
	}
	return clone
}
