package audit

import (
	"context"
	"slices"

	"github.com/cachegen/cachegen/runtime/internal/entry"
)

// Twins are calls that have one key, and so must have one answer.

const maxTwins = 4

// checkRead compares a call of the test's with its twins.
func (a *Auditor) checkRead(c *call) {
	if c.read.skipped {
		return
	}
	// The turn keeps another test's write from coming between two loads.
	s := &span{goroutine: goroutineID(), done: make(chan struct{})}
	turn.take(s)
	defer turn.release(s)
	o := a.newRound(c.context, nil)
	if c.last == nil {
		o.hold(c, true) // to learn its key, and the values in its answer
	}
	if twins := o.twinsOf(c); twins != nil {
		o.try(append([]*call{c}, twins...), maxSlots, false)
	}
	if !s.overlapped.Load() {
		o.checkKeys()
	}
}

// tryTwins adds the twins of the read's first call that has a row.
func (o *round) tryTwins(r *read) {
	at := slices.IndexFunc(o.held, func(h held) bool { return h.read == r.owner && h.hasRow() })
	switch {
	case at < 0:
	case r.owner == r:
		o.try(o.twinsOf(o.held[at].call), maxSlots, false)
	case slices.Equal(r.types, r.owner.types):
		// A batch with of= must agree with its getter.
		o.try([]*call{o.callOf(r, o.held[at].context, o.held[at].args)}, 1, false)
	}
}

// twinsOf varies the context, and each slot that the key may leave out.
func (o *round) twinsOf(c *call) (twins []*call) {
	if c.last == nil {
		return nil
	}
	r, key := c.read, c.last.Key
	for _, s := range r.slots {
		if s.keyed {
			continue
		}
		seen := s.choose(slices.Concat(o.aims, o.values[classOf(s.plain)]), unrelated)
		for _, v := range slices.Concat(seen[:min(len(seen), maxTwins)], s.defaults()) {
			twin := o.callOf(r, c.context, s.with(c.args, v))
			if s.keyed || identify(twin.args...) == identify(c.args...) {
				continue
			}
			if other := o.keyOf(twin); other == key {
				twins = append(twins, twin)
			} else if other != "" {
				s.keyed = true
			}
		}
	}
	if r.usesContext {
		for _, ctx := range o.contexts.others(c.context) {
			if twin := o.callOf(r, ctx, c.args); o.keyOf(twin) == key {
				twins = append(twins, twin)
			}
		}
	}
	return twins
}

// checkKeys reports the twins among the round's entries whose answers differ.
func (o *round) checkKeys() {
	type sharing struct{ key, lacked string }
	byKey := map[sharing][]held{}
	for _, h := range o.held {
		shared := sharing{h.entry.Key, h.entry.Lacked}
		for _, twin := range byKey[shared] {
			if isWrongFor(twin, h) {
				o.reportTwins(twin, h)
			} else if isWrongFor(h, twin) {
				o.reportTwins(h, twin)
			}
		}
		byKey[shared] = append(byKey[shared], h)
	}
}

// isWrongFor reports whether the first call's entry would be a wrong answer to the second.
func isWrongFor(first, second held) bool {
	if !first.entry.Stored || first.entry.Kind == entry.Absent || sameAnswer(first.entry, second.entry) {
		return false
	}
	if !second.entry.Failed {
		return true
	}
	// An origin may rightly refuse arguments that the audit made up, or a context that has nothing in it.
	onlyContextDiffers := identify(first.args...) == identify(second.args...) &&
		second.context.original != context.Background()
	return first.entry.Kind == entry.Value && (second.byTest || onlyContextDiffers)
}

func (o *round) reportTwins(first, second held) {
	subject := pair{read: first.read.owner.name}
	if o.suite.hasReported(subject) || first.dropped || second.dropped {
		return
	}
	if o.isSteady(first.call, first.entry) && o.isSteady(second.call, second.entry) && o.suite.claim(subject) {
		o.suite.noteWrongEntries(first.read.policy.Name)
		o.fail(describeTwins(first, second))
	}
}
