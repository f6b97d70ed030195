package engine

import (
	"context"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/observe"
)

// auditGrace is how long a write that raced with an audit gets to evict, its second eviction after a failure included.
const auditGrace = failureRepeat + time.Second

// audit reloads items that were just hits, and reports those whose entries differ and are not about to be evicted.
func (r *Request) audit(ctx context.Context, hits []int) {
	probe := r.fork(hits, false)
	release, err := r.cache.admitLoad(ctx)
	if err != nil {
		return
	}
	defer release()
	if probe.source.Load(Bypass(ctx), probe.pending) != nil || ctx.Err() != nil {
		return
	}

	suspects := make(map[int]string)
	var pending []int
	for i, it := range probe.items {
		var cached entry.Entry
		cached.Unmarshal(it.key, r.method.Fingerprint, it.found)
		answer, ok := probe.source.Encode(ctx, i)
		bothMissing := cached.Kind != entry.Value && answer.Kind != entry.Value && cached.Kind != answer.Kind
		if !ok || bothMissing || cached.Kind == answer.Kind && probe.source.Equal(cached.Kind, cached.Payload, answer.Payload) {
			continue
		}
		suspects[i], pending = it.found, append(pending, i)
	}
	if len(pending) == 0 {
		return
	}

	cache, ctx := r.cache, context.WithoutCancel(ctx)
	confirm := func() {
		unevicted, _ := probe.read(ctx, pending, nil)
		for _, s := range unevicted {
			if it := &probe.items[s.item]; it.found == suspects[s.item] {
				probe.Count(ctx, observe.AuditMismatch, 1)
				cache.config.AuditReport(observe.Mismatch{Method: probe.counters.name, Key: it.key})
			}
		}
	}
	if cache.config.Embedded && cache.writing.Load() == 0 {
		confirm()
		return
	}
	cache.workers.Go(func() {
		if cache.workers.Sleep(auditGrace + cache.config.ReplicaLag) {
			confirm()
		}
	})
}
