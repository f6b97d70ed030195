package engine

import (
	"context"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
	"github.com/cachegen/cachegen/runtime/observe"
)

const (
	// auditGrace is how long a write that raced with a comparison gets to evict, its repeat included.
	auditGrace = 2 * time.Second
	// maxAudits bounds the mismatches that wait out the grace.
	maxAudits = 1000
)

// Auditor is the audit in tests, which package runtimetest supplies.
type Auditor interface {
	// Tx is told of each call of Cache.Tx. End is called after the transaction's evictions.
	Tx(ctx context.Context) (end func())
	// Evicted is told of the evictions of each write or transaction.
	Evicted(space keys.Space, w fleet.Write)
}

// suspicion is a stored value that differed from the origin's answer. However many reads find it, it is
// confirmed and reported once, so that a popular entry does not use up maxAudits.
type suspicion struct{ key, found string }

// Bypassed reports whether reads on ctx skip the cache.
func Bypassed(ctx context.Context) bool { return bypassed(ctx) }

// Uncertain reports whether an error is a failure of the database, and not its answer.
func Uncertain(err error) bool { return isUncertain(err) }

// audit loads the items that were just hits once more, on clones of their arguments, and compares.
func (r *Request) audit(ctx context.Context, hits []*Item) {
	if r.Foreground {
		return // the arguments cannot be cloned
	}
	probe, _ := r.Detach(ctx, hits)
	items := probe.all()
	if res, _ := probe.callOrigin(ctx, items); res != nil && !hasEnded(ctx) {
		probe.compare(ctx, items, res, observe.AuditMismatch)
	}
}

// compare looks into the items whose fresh entries differ from what the origin has just answered,
// and those whose rows exist although the Bloom filter refused them.
// An ordinary error, such as "forbidden", differs from any entry; a failure of the database does not.
func (r *Request) compare(ctx context.Context, items []*Item, res *result, kind observe.Kind) {
	if res.private && res.err != nil || isUncertain(res.err) {
		return
	}
	c := r.Cache
	if c.audits.Load() >= maxAudits {
		return
	}
	var suspects []*Item
	var opened []suspicion
	for i, item := range items {
		isWrong := item.state == fresh && (res.err != nil || r.differs(item, res.answers[i]))
		isHidden := item.Refused && res.err == nil && res.answers[i] != nil && res.answers[i].Kind == entry.Value
		if !isWrong && !isHidden {
			continue
		}
		s := suspicion{item.Key, item.found}
		if _, isOpen := c.suspicions.LoadOrStore(s, struct{}{}); !isOpen {
			suspects, opened = append(suspects, item), append(opened, s)
		}
	}
	if suspects == nil {
		return
	}

	probe, ctx := r.Detach(ctx, suspects)
	settle := func() {
		defer c.audits.Add(-1)
		probe.confirm(ctx, kind)
		for _, s := range opened {
			c.suspicions.Delete(s)
		}
	}
	c.audits.Add(1)
	if c.Config.Embedded && c.writes.Load() == 0 {
		settle()
	} else {
		time.AfterFunc(auditGrace+c.Config.ReplicaLag, settle)
	}
}

func (r *Request) differs(item *Item, answer *Answer) bool {
	cached := &item.entry
	switch {
	case answer == nil:
		return false
	case cached.Kind != answer.Kind:
		return cached.Kind == entry.Value || answer.Kind == entry.Value
	}
	return !r.Source.Equal(item.Index, cached.Kind, cached.Payload, answer.Payload)
}

// confirm reports and evicts the entries that are still in place: no write was about to evict them.
// Likewise it adds to the Bloom filter the rows that it still refuses.
func (r *Request) confirm(ctx context.Context, kind observe.Kind) {
	var entries, hidden []*Item
	var suspected []string
	for _, item := range r.all() {
		if item.state == fresh {
			entries, suspected = append(entries, item), append(suspected, item.found)
		} else {
			hidden = append(hidden, item)
		}
	}
	r.Began = clock.Now()
	r.Cache.Fleet.Await(ctx, r.Began)
	r.lookUp(ctx, entries)
	if hidden != nil {
		r.method.Bloom.Check(ctx, r, hidden)
	}

	var targets []store.Target
	var wrong []string
	for i, item := range entries {
		if item.found == suspected[i] && (item.state == fresh || item.state == stale) {
			targets, wrong = append(targets, store.Target{Key: item.Key}), append(wrong, item.Key)
		}
	}
	for _, item := range hidden {
		if item.Refused {
			add := store.Target{
				Key:    r.Cache.Space.Bloom(r.method.Key, r.Scope),
				Member: keys.MemberOf([]byte(item.Key)),
			}
			targets, wrong = append(targets, add), append(wrong, item.Key)
		}
	}
	if targets == nil {
		return
	}
	_ = r.Cache.Fleet.Finish(fleet.Write{Targets: targets}) // what fails is replayed
	r.Count(ctx, kind, len(wrong))
	if report := r.Cache.Config.AuditReport; report != nil {
		for _, key := range wrong {
			report(observe.Mismatch{Method: r.counters.name, Key: key})
		}
	}
}
