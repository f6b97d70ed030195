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
func (r *Read) classify(err error) (nf notFound) {
	if r.IsNotFound != nil && r.IsNotFound(err) {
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

// SaysNotFound reports whether an error is one of the method's not-founds.
func (r *Read) SaysNotFound(err error) bool { return r.classify(err).matches != 0 }

// identical is ==, without its panic for errors of a type that cannot be compared.
func identical(err, sentinel error) bool {
	return reflect.ValueOf(err).Comparable() && err == sentinel //nolint:errorlint // identity is the question
}

func (r *Read) sentinels() []error {
	if r.NotFound == nil {
		return nil
	}
	all := r.NotFound()
	return all[:min(len(all), maxSentinels)]
}

// canRebuild reports whether this process has the errors that a null entry stands for.
func (r *Read) canRebuild(call Call, nf notFound) bool {
	if _, ok := call.(rebuilder); nf.matches == 0 || ok && !nf.bare {
		return true
	}
	sentinels := r.sentinels()
	return nf.matches>>len(sentinels) == 0 && sentinels[bits.TrailingZeros64(nf.matches)] != nil
}

// errorOf makes the origin's error again.
func (r *Read) errorOf(ctx context.Context, call Call, nf notFound) error {
	if nf.matches == 0 {
		return nil
	}
	if nf.bare {
		return r.sentinels()[bits.TrailingZeros64(nf.matches)]
	}
	err := &cachedError{message: nf.message}
	if rebuilder, ok := call.(rebuilder); ok {
		if rebuilt := rebuilder.Rebuild(ctx); rebuilt != nil {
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

// refusal answers a call that the Bloom filter refused. Without notfound=, the nil result says it.
func (r *Read) refusal(ctx context.Context, b *Binding, call Call) error {
	var err error
	if rebuilder, ok := call.(rebuilder); ok {
		err = rebuilder.Rebuild(ctx)
	} else if sentinels := r.sentinels(); sentinels != nil {
		err = sentinels[0]
	} else {
		return nil
	}
	if err == nil { // there is no error to say it with, so the origin must
		return call.(getter).Load(ctx, b.next)
	}
	return err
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
