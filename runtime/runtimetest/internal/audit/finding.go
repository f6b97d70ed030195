package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/runtime/internal/entry"
)

func describeStale(s staleEntry) string {
	writes := s.culprit.text
	if len(s.writes) > 1 {
		var texts []string
		for _, w := range s.writes[:min(len(s.writes), maxElements)] {
			texts = append(texts, w.text)
		}
		writes = "Together, " + strings.Join(texts, ", ")
	}
	difference := describeDifference(s.read, s.entry, s.now, "the cache", "the origin")
	return fmt.Sprintf("%s left %s stale: %s.\n%s", writes, s.call, difference, remedy(s))
}

// remedy gives a directive that is sure to evict the entry, in the style that the read is declared in.
func remedy(s staleEntry) string {
	w, r := s.culprit, s.read.owner
	add := "Add to " + w.Name + ": "
	if !w.hasDirective() {
		add = "Add to " + w.Name + ", in place of any //cache:pass: "
	}
	switch {
	case s.inOtherScope && len(r.tables) > 0:
		return fmt.Sprintf("The entry is in another scope. If //cache:table says that one of %s is scoped, "+
			"remove that. Otherwise:\n%s", strings.Join(r.tables, ", "), tableRemedy(s, add))
	case s.inOtherScope:
		return "The entry is in another scope, and //cache:evict stays in its own. Declare the table with " +
			"reads= and //cache:update, which cross scopes, or replace scope= by key=."
	case len(r.tables) > 0:
		return tableRemedy(s, add)
	case w.wrapper == r.wrapper:
		return add + "//cache:evict " + r.Name
	}
	tag := strings.ToLower(r.Name[:1]) + r.Name[1:] + "Entries"
	return fmt.Sprintf("%s//cache:evict %s\nAdd to %s: tags=%[2]s\n"+
		"If they are in two packages, add to both wraps: shared=%[2]s", add, tag, r.label)
}

func tableRemedy(s staleEntry, add string) string {
	w, r := s.culprit, s.read.owner
	shared := w.sharedTable(r)
	switch {
	case shared != "":
		// Without columns, a write evicts all the entries of its table's reads.
		return fmt.Sprintf("%s//cache:update %s\n"+
			"That evicts all entries. For fewer, correct the columns that %s and %s give for %[2]s.",
			add, shared, w.Name, r.Name)
	case len(w.tables) == 0:
		return add + "//cache:update " + strings.Join(r.tables, " ") + "\nKeep the tables that it changes."
	}
	if w.Verb == "delete" {
		return fmt.Sprintf("Add to the package: //cache:cascade %s %s\n"+
			"Or, if %s reads %[1]s itself, add that to its reads=.",
			w.tables[0], r.tables[0], r.Name)
	}
	return fmt.Sprintf("Add to %s, beside its other tables: reads=%s\n"+
		"Or, if %s changes %s too, add to it: //cache:update %[4]s",
		r.Name, w.tables[0], w.Name, r.tables[0])
}

func describeTwins(first, second held) string {
	r := first.read.owner
	calls := fmt.Sprintf("%s and %s have one key", first.call, second.call)
	var advice string
	switch slots := differingSlots(first.call, second.call); {
	case first.read != second.read:
		advice = "Make the batch return what " + r.Name + " does, or remove its of=."
	case len(slots) > 0:
		advice = "Add to the key= of " + r.Name + ": " + strings.Join(slots, ",")
	default:
		calls = fmt.Sprintf("%s has one key in two contexts", first.call)
		advice = "The answer depends on the context. Remove that value from the ignore= of " + r.Name +
			" or of its wrap, and read it in key= or scope=."
	}
	difference := describeDifference(r, first.entry, second.entry, "the first", "the second")
	return fmt.Sprintf("%s, and different answers: %s.\n%s", calls, difference, advice)
}

func differingSlots(a, b *call) (texts []string) {
	if a.read != b.read {
		return nil
	}
	for _, s := range a.read.slots {
		if identify(s.in(a.args)) != identify(s.in(b.args)) {
			texts = append(texts, s.text)
		}
	}
	for i, param := range a.read.params {
		isPart := func(text string) bool { return text == param || strings.HasPrefix(text, param+".") }
		if identify(a.args[i]) != identify(b.args[i]) && !slices.ContainsFunc(texts, isPart) {
			texts = append(texts, param)
		}
	}
	return texts
}

// describeDifference names the first field in which two answers differ.
func describeDifference(r *read, a, b *Entry, nameA, nameB string) string {
	if !isValue(a) || !isValue(b) {
		return fmt.Sprintf("%s %s, and %s %s", nameA, describeAnswer(r, a), nameB, describeAnswer(r, b))
	}
	resultsA, resultsB := r.resultsOf(a), r.resultsOf(b)
	for i := range min(len(resultsA), len(resultsB)) {
		path := "ret"
		if i > 0 {
			path += fmt.Sprint(i + 1)
		}
		if d, differs := firstDifference(path, resultsA[i], resultsB[i], 0); differs {
			return fmt.Sprintf("%s has %s = %s, and %s has %s", nameA, d.path, d.a, nameB, d.b)
		}
	}
	return nameA + " and " + nameB + " differ"
}

func isValue(e *Entry) bool { return !e.Failed && e.Kind == entry.Value }

func describeAnswer(r *read, e *Entry) string {
	switch {
	case e.Err != nil:
		return fmt.Sprintf("says %q", e.Err.Error())
	case r.hasRow(e):
		return "has a row"
	case isValue(e):
		return "has an empty result"
	}
	return "has no row"
}
