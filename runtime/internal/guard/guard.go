// Package guard keeps a result that depends on its caller's context from reaching other callers.
//
// A result may depend on a context value only if the key does. So a load runs under a [Watch], which
// sees what the origin asks its context for. If the origin finds a value that nothing vouches for,
// the result stays with its caller. If it asks in vain, as in a job that has no viewer, the entry
// says so, and is served only to calls that lack that value too.
package guard

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
)

const (
	// After a leak, calls with such a value skip the cache for this long. The next load is then a
	// trial of whether the origin still asks.
	skipFor = 10 * time.Second
	// maxKeys bounds what is learnt of an origin that makes up its keys.
	maxKeys = 64
	idSize  = 4
)

// Guard is what a process has learnt of one method's origin. The zero value is ready to use.
type Guard struct {
	mu   sync.Mutex
	keys atomic.Pointer[[]*asked]
}

// asked is a context key that the origin has asked for.
type asked struct {
	key any
	// id stands for the key in entries. It is the same in every process.
	id        string
	skipUntil atomic.Int64
}

func (g *Guard) learnt() []*asked {
	if keys := g.keys.Load(); keys != nil {
		return *keys
	}
	return nil
}

// learn returns nil if there is no room for another key.
func (g *Guard) learn(key any) *asked {
	g.mu.Lock()
	defer g.mu.Unlock()
	keys := g.learnt()
	if at := slices.IndexFunc(keys, func(a *asked) bool { return a.key == key }); at >= 0 {
		return keys[at]
	}
	if len(keys) >= maxKeys {
		return nil
	}
	a := &asked{key: key, id: idOf(key)}
	g.keys.Store(new(append(slices.Clip(keys), a)))
	return a
}

// idOf hashes a key's type and, where that means the same in another process, its value.
func idOf(key any) string {
	v := reflect.ValueOf(key)
	text := typeName(v.Type())
	switch {
	case v.Kind() == reflect.String:
		text += " " + v.String()
	case v.CanInt():
		text += fmt.Sprint(" ", v.Int())
	case v.CanUint():
		text += fmt.Sprint(" ", v.Uint())
	}
	return string(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte(text))))
}

// Skips reports whether ctx has a value that has lately leaked into one of the method's results.
func (g *Guard) Skips(ctx context.Context, now time.Duration) bool {
	for _, a := range g.learnt() {
		if a.skipUntil.Load() > int64(now) && matters(ctx.Value(a.key)) {
			return true
		}
	}
	return false
}

// Verdict says whether a call may have a result whose origin lacked some context values.
type Verdict int

// The verdicts.
const (
	// Shared means that the call lacks those values too.
	Shared Verdict = iota
	// Unlearnt means that this process does not know one of the keys yet. A load will teach it.
	Unlearnt
	// Withheld means that the call has one of the values, so the origin may answer it otherwise.
	Withheld
)

// Admits judges a call by the Lacked of a [Finding].
func (g *Guard) Admits(ctx context.Context, lacked string) Verdict {
	verdict := Shared
	for rest := lacked; len(rest) >= idSize; rest = rest[idSize:] {
		id, known := rest[:idSize], 0
		for _, a := range g.learnt() {
			if a.id != id {
				continue
			}
			if matters(ctx.Value(a.key)) {
				return Withheld
			}
			known++
		}
		// Keys that are pointers of one type share an id, which is then listed once for each.
		if known < strings.Count(lacked, id) {
			verdict = Unlearnt
		}
	}
	return verdict
}

// Vouch evaluates the expressions that vouch for context values: key=, scope=, if= and ignore=.
// It reports whether they vouch for all.
type Vouch func(context.Context) (all bool)

// Detach returns a context for work that outlives a call. It has the values that are vouched for,
// taken now, and nothing else of ctx, since frameworks reuse a request's context.
func (g *Guard) Detach(ctx context.Context, vouch Vouch) context.Context {
	vouched, all := vouchedKeys(ctx, vouch)
	for _, a := range g.learnt() {
		if all || !matters(ctx.Value(a.key)) {
			vouched = append(vouched, a.key)
		}
	}
	detached := context.Background()
	for _, key := range vouched {
		if value := ctx.Value(key); value != nil && key != cancellationKey {
			detached = context.WithValue(detached, key, cloneString(value))
		}
	}
	return detached
}

// cloneString copies a value that is a string, since some frameworks reuse a string's memory.
func cloneString(value any) any {
	if v := reflect.ValueOf(value); v.Kind() == reflect.String {
		return reflect.ValueOf(strings.Clone(v.String())).Convert(v.Type()).Interface()
	}
	return value
}

// Finding is what a watch saw.
type Finding struct {
	// Leak is the type of a value that the origin found and nothing vouches for, or "".
	Leak string
	// Lacked has the id of each key that the origin asked for in vain.
	Lacked string
}

// Judge ends the watch of a load, and learns from it.
func (g *Guard) Judge(w *Watch, vouch Vouch) (finding Finding) {
	questions := w.end()
	if len(questions) == 0 {
		return finding
	}
	vouched, all := vouchedKeys(w.Context, vouch)
	for _, q := range questions {
		if slices.Contains(vouched, q.key) {
			continue
		}
		a := g.learn(q.key)
		switch {
		case all, q.value != nil && !matters(q.value):
		case a == nil:
			finding.Leak = "more than 64 different keys"
		case q.value == nil:
			finding.Lacked += a.id
		default:
			finding.Leak = reflect.TypeOf(q.value).String()
			a.skipUntil.Store(int64(clock.Now() + skipFor))
		}
	}
	return finding
}

func vouchedKeys(ctx context.Context, vouch Vouch) (keys []any, all bool) {
	w := NewWatch(ctx)
	all = vouch(w)
	for _, q := range w.end() {
		keys = append(keys, q.key)
	}
	return keys, all
}
