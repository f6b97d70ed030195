package batches

import (
	"cmp"
	"context"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/entry"
)

// Detach implements cached.Loader.
func (b *run[C, K, R]) Detach() cached.Loader {
	detached := &run[C, K, R]{Batch: b.Batch, fetch: b.fetch}
	detached.Like = *any(cached.Clone(asCall(&b.Like))).(*C)
	return detached
}

// Load implements cached.Loader. It matches rows to ids by their keys. A row that nobody asked for, two
// rows for one id, or a not-found for part of the ids would each make the pieced-together result differ
// from the origin's.
func (b *run[C, K, R]) Load(ctx context.Context, calls *cached.Calls, items []*engine.Item) error {
	items = slices.SortedFunc(slices.Values(items), func(a, b *engine.Item) int { return cmp.Compare(a.Index, b.Index) })
	unanswered := make(map[string]*cached.Answer, len(items))
	for _, item := range items {
		a := &calls.Answers[item.Index]
		*a = cached.Answer{Call: a.Call, Kind: entry.Absent, Omitted: true}
		unanswered[item.Key] = a
		_, ret := b.Parts(any(a.Call).(*C))
		*ret = *new(R) // in a refresh, it is the row that the caller was given
	}
	ids := b.ids
	if !b.shadow {
		ids = b.omittedIDs(calls, items)
	}

	irregular, probe := false, b.Like
	whole, err := b.fetch(ctx, &b.Like, ids, func(id K, row R) {
		field, _ := b.Parts(&probe)
		*field = id
		key, _ := calls.KeyOf(ctx, asCall(&probe))
		a := unanswered[string(key)]
		if a == nil {
			irregular = true
			return
		}
		delete(unanswered, string(key))
		_, ret := b.Parts(any(a.Call).(*C))
		*ret = row
		a.Omitted = false
		if !cached.IsNil(a.Call) {
			a.Kind = entry.Value
		}
	})
	if b.shadow {
		b.whole, b.wholeErr = whole, err
	}

	// A database may hold two ids equal that differ here, as "Ann" and "ann" do under most collations,
	// and return their row once. So the ids that it left out are missing only if it says so again.
	partial := len(unanswered) > 0 && len(unanswered) < len(items)
	if err == nil && !irregular && partial && !isNumber[K]() && mayBeCollated(ctx, calls, items) {
		_, err = b.fetch(ctx, &b.Like, b.omittedIDs(calls, items), func(K, R) { irregular = true })
	}
	if err == nil && irregular || err != nil && b.Read.SaysNotFound(err) {
		return engine.ErrIrregular
	}
	return err
}

// omittedIDs returns the ids of the items that have no row so far.
func (b *run[C, K, R]) omittedIDs(calls *cached.Calls, items []*engine.Item) []K {
	ids := make([]K, 0, len(items))
	for _, item := range items {
		if a := &calls.Answers[item.Index]; a.Omitted {
			id, _ := b.Parts(any(a.Call).(*C))
			ids = append(ids, *id)
		}
	}
	return ids
}

// mayBeCollated reports whether an id that the origin left out resembles one that it answered.
func mayBeCollated(ctx context.Context, calls *cached.Calls, items []*engine.Item) bool {
	omitted := make(map[string]bool, len(items)) // by skeleton
	var args codec.Key
	for _, item := range items {
		a := &calls.Answers[item.Index]
		args.Reset()
		a.Call.Key(ctx, &args)
		skeleton, ascii := skeletonOf(string(args.Bytes()))
		if other, seen := omitted[skeleton]; !ascii || seen && other != a.Omitted {
			return true
		}
		omitted[skeleton] = a.Omitted
	}
	return false
}

// skeletonOf reduces a key's text to its letters and its digits but 0, in lower case: no collation
// tells apart less. It reports false for other text than ASCII, for which there is no telling.
func skeletonOf(key string) (skeleton string, ascii bool) {
	text, err := url.PathUnescape(key)
	ascii = err == nil
	return strings.Map(func(r rune) rune {
		ascii = ascii && r <= unicode.MaxASCII
		if r == '0' || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text), ascii
}

// isNumber reports whether K is an integer or an array of bytes, such as a UUID, which no database collates.
func isNumber[K any]() bool {
	t := reflect.TypeFor[K]()
	if t.Kind() == reflect.Array {
		t = t.Elem()
	}
	return t.Kind() >= reflect.Int && t.Kind() <= reflect.Uint64
}
