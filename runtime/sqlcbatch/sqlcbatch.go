// Package sqlcbatch makes the evictions of sqlc's :batch writes. It is for generated code, and only
// wrappers with such a method link it.
//
// A :batch method sends its statements and returns. They are committed some time before the caller
// closes the results, so evicting when the method returns would be too early:
//
//  1. The method sends an UPDATE and returns, and the wrapper evicts.
//  2. A read loads the old row and stores it.
//  3. The UPDATE is committed.
//
// So the write stays open until the results are closed, which their Exec, Query and QueryRow do too.
package sqlcbatch

import (
	"context"
	"io"
	"iter"
	"reflect"

	"github.com/cachegen/cachegen/runtime/cached"
)

// Write calls send, and finishes the write when what that returned is closed. B is pgx.BatchResults,
// which this package does not import; withCloser returns one whose Close is that of the closer.
func Write[B io.Closer, R any](
	ctx context.Context, binding *cached.Binding, write cached.Write,
	send func(context.Context) *R, withCloser func(B, io.Closer) B,
) *R {
	open := &openWrite{}
	next, stop := iter.Pull(func(yield func(*R) bool) {
		// Without a scope or a lock, the only error is the batch's own, which Close returns.
		_ = binding.Write(ctx, write, func(ctx context.Context) error {
			yield(send(ctx))
			return open.err
		})
	})
	open.finish = stop
	sent, _ := next()

	// sqlc gives no way to learn that its results were closed, other than to stand in for pgx's.
	// The generator has checked that those are in this field, and have the type B.
	field := reflect.ValueOf(sent).Elem().FieldByName("br")
	results := (*B)(field.Addr().UnsafePointer())
	open.results = *results
	*results = withCloser(*results, open)
	return sent
}

type openWrite struct {
	results io.Closer
	err     error
	finish  func() // it returns once the evictions are made, and does nothing the second time
}

func (w *openWrite) Close() error {
	defer w.finish()
	w.err = w.results.Close()
	return w.err
}
