package cached

import (
	"context"
	"encoding/binary"
	"errors"
	"math/bits"
	"reflect"

	"github.com/cachegen/cachegen/runtime/internal/entry"
)

// notFound is what a null entry keeps of the origin's error. The zero value is no error.
type notFound struct {
	// matches has a bit for each sentinel that the error is, or is 1 for a predicate.
	matches uint64
	// bare is set if the error was its sentinel, which spares storing the message.
	bare    bool
	message string
}

const maxSentinels = 63

// classify returns the zero value for an error that is no not-found.
func (r *Read[A, R]) classify(err error) (nf notFound) {
	if r.spec.IsNotFound != nil && r.spec.IsNotFound(err) {
		nf.matches = 1
	}
	for n, sentinel := range r.sentinels() {
		if identical(err, sentinel) {
			return notFound{matches: 1 << n, bare: true}
		}
		if errors.Is(err, sentinel) {
			nf.matches |= 1 << n
		}
	}
	if nf.matches != 0 {
		nf.message = err.Error()
	}
	return nf
}

// identical is ==, without its panic for errors of a type that cannot be compared.
func identical(err, sentinel error) bool {
	return reflect.ValueOf(err).Comparable() && err == sentinel //nolint:errorlint // identity is the question
}

func (r *Read[A, R]) sentinels() []error {
	return r.spec.NotFound[:min(len(r.spec.NotFound), maxSentinels)]
}

func (r *Read[A, R]) canRebuild(nf notFound) bool {
	if r.spec.Rebuild != nil && !nf.bare {
		return true
	}
	return nf.matches>>len(r.sentinels()) == 0
}

// errorOf makes the origin's error again.
func (r *Read[A, R]) errorOf(ctx context.Context, args A, nf notFound) error {
	if nf.matches == 0 {
		return nil
	}
	if nf.bare {
		return r.spec.NotFound[bits.TrailingZeros64(nf.matches)]
	}
	err := &cachedError{message: nf.message}
	if r.spec.Rebuild != nil {
		if rebuilt := r.spec.Rebuild(ctx, args); rebuilt != nil {
			if rebuilt.Error() == nf.message {
				return rebuilt
			}
			err.causes = append(err.causes, rebuilt)
		}
	}
	for n, sentinel := range r.sentinels() {
		if nf.matches&(1<<n) != 0 {
			err.causes = append(err.causes, sentinel)
		}
	}
	return err
}

// missing is the error for a key that the Bloom filter refused. Without notfound=, the nil result says it.
func (r *Read[A, R]) missing(ctx context.Context, args A) error {
	switch {
	case r.spec.Rebuild != nil:
		return r.spec.Rebuild(ctx, args)
	case len(r.spec.NotFound) > 0:
		return r.spec.NotFound[0]
	}
	return nil
}

// cachedError stands for an error that wrapped a not-found.
type cachedError struct {
	message string
	causes  []error
}

func (e *cachedError) Error() string   { return e.message }
func (e *cachedError) Unwrap() []error { return e.causes }

func (nf notFound) append(b []byte) []byte {
	if nf.bare || nf.matches == 0 {
		return binary.AppendUvarint(b, nf.matches<<1)
	}
	return entry.AppendText(binary.AppendUvarint(b, nf.matches<<1|1), nf.message)
}

func readNotFound(r *entry.Reader) notFound {
	head := r.Uint()
	nf := notFound{matches: head >> 1, bare: head&1 == 0 && head != 0}
	if head&1 != 0 {
		nf.message = r.Text()
	}
	return nf
}
