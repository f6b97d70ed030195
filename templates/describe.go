package templates

import (
	"strings"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

// list joins items as a sentence does: a, b and c.
func list(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

func lasting(d time.Duration) string {
	if d == model.Forever {
		return "until it is evicted"
	}
	return "for " + model.FormatDuration(d)
}

// describeWrapper says how the wrapper caches, for a reader who has not seen the manual.
func describeWrapper(w *model.Wrapper) *jen.Statement {
	intro := doc(w.Type, "puts a cache in front of an implementation of", w.Interface.Name()+", its origin.")
	return intro.Comment("//").Line().Add(doc(
		"A read that misses locks the entry's own key with redislock. The lock is granted only while",
		"the key is empty, so it is also the double-check, and other callers wait for that one load.",
		"The result is stored only if no write has deleted the lock meanwhile. A missing row is stored",
		"too, as a null entry with a shorter lifetime. Jitter lengthens each lifetime by a random",
		"share, so that entries do not all expire at once."))
}

func describeGet(m *model.Method) *jen.Statement {
	return doc(m.Name, "caches its result", describeEntries(m.Read, m.Read.HasNulls() && !m.Read.RareNulls))
}

func describeBatch(m *model.Method) *jen.Statement {
	const missing = "The origin is asked only for the ids that are missing."
	if m.Read == nil {
		return doc(m.Name, "shares the entries of", m.Batch.Owner.Name+".", missing)
	}
	return doc(m.Name, "caches each row", describeEntries(m.Read, true), missing)
}

func describeEntries(r *model.Read, hasNulls bool) string {
	text := lasting(r.TTL)
	if hasNulls && r.NullTTL > 0 {
		text += ", and a missing row " + lasting(r.NullTTL)
	}
	if r.Condition != "" {
		text += ", if " + r.Condition
	}
	text += "."
	if r.Tables != nil && r.Tables.Occurrences != nil {
		text += " It reads " + list(tablesOf(r.Tables)) + "."
	}
	if r.Tags != nil {
		var tags []string
		for _, tag := range r.Tags {
			tags = append(tags, tag.Source)
		}
		text += " Entries are tagged " + list(tags) + "."
	}
	if r.Until != nil {
		text += " None is served after " + r.Until.Source + "."
	}
	if r.Unless != nil {
		text += " A result is not stored if " + r.Unless.Source + "."
	}
	if r.Local > 0 {
		text += " This process keeps a copy " + lasting(r.Local) + "."
	}
	if r.Stale > 0 {
		text += " An expired entry is served " + lasting(r.Stale) + ", while one caller refreshes it."
	}
	if r.StaleIfError > 0 {
		text += " If the origin fails, an expired entry is served " + lasting(r.StaleIfError) + "."
	}
	if r.Bloom != nil {
		text += " Keys that " + r.Bloom.List.Name + " does not list are not looked up."
	}
	return text
}

func describeWrite(m *model.Method) *jen.Statement {
	var locks, evicted, refilled []string
	for _, lock := range m.Write.Locks {
		locks = append(locks, lock.Source)
	}
	if m.Tables != nil && m.Tables.Changes != nil {
		evicted = append(evicted, "what its changes to "+list(tablesOf(m.Tables))+" reach")
	}
	for _, target := range m.Write.Targets {
		switch {
		case target.Put:
			refilled = append(refilled, target.Source)
		case target.All:
			evicted = append(evicted, "all of "+target.Source)
		default:
			evicted = append(evicted, target.Source)
		}
	}
	text := m.Name + " calls the origin"
	if m.Write.Tx != nil {
		text += " as a transaction"
	}
	if len(locks) == 1 {
		text += " under the lock " + locks[0]
	} else if locks != nil {
		text += " under the locks " + list(locks)
	}
	if evicted != nil {
		text += ", then evicts " + list(evicted)
	}
	if refilled != nil {
		text += ", then reloads " + list(refilled)
	}
	text += "."
	if m.Write.Tx != nil {
		text += " In the callback, reads skip the cache and evictions wait for the end."
	}
	return doc(text)
}
