package tables

import (
	"cmp"
	"maps"
	"slices"
)

// A Database is a schema and what its directives add.
type Database struct {
	Name   string // from db=, or ""
	Schema *Schema
	Scoped map[string]bool // tables whose tags stay within a scope
}

// A Read is a cached method.
type Read struct {
	Name string
	Statement
	// FilterKey is the argument that the read's Bloom filter holds, if it has one.
	FilterKey string

	// Attachments is filled in by Pair.
	Attachments []Attachment
}

// An Attachment is a tag that a read puts on its entries.
type Attachment struct {
	*Tag
	Values Values
}

// A Write is a method that changes rows.
type Write struct {
	Name string
	Statement

	// The rest is filled in by Pair.

	Whole     []*Tag // evicted always
	Cascaded  []*Tag // those of Whole that only its cascades reach
	Evictions []*Eviction
	Filters   []FilterChange
	Effects   []*Effect
}

// An Eviction is a tag that a write evicts by value.
type Eviction struct {
	*Tag
	Values Values
	// Existing is set when the values are those of rows that are there before the
	// call. Those of new rows are taken after it, since the origin may fill them.
	Existing bool
	// Declared is set when a nil or NULL among the values means "not given".
	Declared bool
	// Wider stands in when an Optional value is absent, and has only the others.
	Wider []*Eviction
	// Whole stands in when neither can be evaluated, or the outcome is unknown.
	Whole []*Tag
}

// A FilterChange adds a new row's key to a Bloom filter. Without a Member, the filter is dropped.
type FilterChange struct {
	Read   *Read
	Table  string
	Member *Value
}

// An Effect is what one step of a write does to one read, kept for explain.
type Effect struct {
	Read       *Read
	Occurrence *Occurrence
	Step       *Step
	Outcome

	schema *Schema
}

// Pair works out the tags that each read attaches and each write evicts.
func Pair(db *Database, reads []*Read, writes []*Write) {
	type reader struct {
		*Read
		occurrence *Occurrence
	}
	readers := map[string][]reader{}
	for _, read := range reads {
		for i := range read.Occurrences {
			o := &read.Occurrences[i]
			readers[o.Table] = append(readers[o.Table], reader{read, o})
		}
	}
	for _, write := range writes {
		for _, step := range db.Schema.Steps(write.Statement) {
			// A cascade from a row that all scopes share reaches the rows of all.
			if slices.ContainsFunc(step.Via, func(table string) bool { return !db.Scoped[table] }) {
				delete(db.Scoped, step.Table)
			}
			for _, r := range readers[step.Table] {
				effect := &Effect{Read: r.Read, Occurrence: r.occurrence, Step: step, schema: db.Schema}
				effect.Outcome = db.Schema.outcome(&r.Statement, r.occurrence, step)
				if effect.Whole != Narrow || effect.Links != nil {
					write.Effects = append(write.Effects, effect)
					write.keepFilter(effect)
				}
			}
		}
		write.dropCovered()
	}

	tags := newTagSet(db)
	for i, write := range writes {
		for _, effect := range write.Effects {
			tags.request(i, effect)
		}
	}
	tags.settle()
	for _, write := range writes {
		for _, effect := range write.Effects {
			write.evict(tags, effect)
		}
		write.noteSharedTags(tags)
		sortTags(write.Whole)
	}
}

// dropCovered removes the effects on reads that the write evicts whole anyway.
func (w *Write) dropCovered() {
	whole := map[*Read]*Effect{}
	for _, effect := range w.Effects {
		if effect.Whole != Narrow && whole[effect.Read] == nil {
			whole[effect.Read] = effect
		}
	}
	w.Effects = slices.DeleteFunc(w.Effects, func(effect *Effect) bool {
		return whole[effect.Read] != nil && whole[effect.Read] != effect
	})
}

// evict adds the tags that carry out an effect.
func (w *Write) evict(tags *tagSet, effect *Effect) {
	if effect.Whole != Narrow {
		tag := tags.find(effect, Link{Family: All})
		if effect.Step.Via != nil && !slices.Contains(w.Whole, tag) {
			w.Cascaded = append(w.Cascaded, tag)
		}
		w.Whole = addTag(w.Whole, tag)
		return
	}
	for _, l := range effect.Links {
		eviction := addEviction(&w.Evictions, tags.find(effect, l), l.Write)
		eviction.Existing = eviction.Existing || effect.Step.Op != Insert
		eviction.Declared = eviction.Declared || !effect.Step.derived
		if wider, ok := l.wider(effect.Step); ok {
			addEviction(&eviction.Wider, tags.find(effect, wider), wider.Write).Declared = true
		}
		if l.uncertain() {
			eviction.Whole = addTag(eviction.Whole, tags.find(effect, Link{Family: All}))
			sortTags(eviction.Whole)
		}
	}
}

// noteSharedTags records the reads that are evicted only because they share a tag with another.
func (w *Write) noteSharedTags(tags *tagSet) {
	whole := map[*Read]bool{}
	for _, effect := range w.Effects {
		whole[effect.Read] = whole[effect.Read] || effect.Whole != Narrow
	}
	for _, effect := range slices.Clone(w.Effects) {
		if effect.Whole == Narrow {
			continue
		}
		for _, user := range tags.find(effect, Link{Family: All}).users {
			if !whole[user.read] {
				whole[user.read] = true
				shared := Effect{Read: user.read, Occurrence: user.occurrence, Step: effect.Step, schema: effect.schema}
				shared.Whole = SharedTag
				w.Effects = append(w.Effects, &shared)
			}
		}
	}
}

// wider returns the link without its Optional values, if it has both kinds. In
// SQL a NULL is a value, so a derived write needs none.
func (l Link) wider(step *Step) (Link, bool) {
	sure := maps.Clone(l.Write)
	maps.DeleteFunc(sure, func(_ string, v Value) bool { return v.Optional })
	if step.derived || len(sure) == 0 || len(sure) == len(l.Write) {
		return Link{}, false
	}
	return Link{l.Family, l.Read.only(sure.Columns()), sure}, true
}

// uncertain reports whether the write may find itself without one of the values.
func (l Link) uncertain() bool {
	return l.Write.some(func(v Value) bool { return v.Optional || v.Indirect })
}

// keepFilter adds the keys that an effect may bring into being to the read's
// Bloom filter, or drops the filter if it cannot name them.
func (w *Write) keepFilter(effect *Effect) {
	read, o, step := effect.Read, effect.Occurrence, effect.Step
	decorates := len(o.Bound) == 0 && len(o.Shown) > 0 && !read.Derived || len(o.Lookup) > 0
	if read.FilterKey == "" || decorates || read.Derived && step.Op == Update && !step.maySet(o.Filters) {
		return
	}
	change := FilterChange{Read: read, Table: step.Table}
	for _, column := range o.Bound.Columns() {
		if o.Bound[column].Expr != read.FilterKey {
			continue
		}
		if step.Op == Delete || step.Via != nil && !slices.Contains(step.Set, column) || step.New[column] == Null {
			return
		}
		if value, known := step.New[column]; known {
			change.Member = &value
		}
	}
	same := func(other FilterChange) bool {
		return other.Read == read && *cmp.Or(other.Member, &Null) == *cmp.Or(change.Member, &Null)
	}
	if !slices.ContainsFunc(w.Filters, same) {
		w.Filters = append(w.Filters, change)
	}
}

func addEviction(list *[]*Eviction, tag *Tag, values Values) *Eviction {
	for _, eviction := range *list {
		if eviction.Tag == tag && maps.Equal(eviction.Values, values) {
			return eviction
		}
	}
	eviction := &Eviction{Tag: tag, Values: values}
	*list = append(*list, eviction)
	return eviction
}

func addTag(tags []*Tag, tag *Tag) []*Tag {
	if slices.Contains(tags, tag) {
		return tags
	}
	return append(tags, tag)
}

func sortTags(tags []*Tag) {
	slices.SortFunc(tags, func(a, b *Tag) int { return cmp.Compare(a.Name, b.Name) })
}
