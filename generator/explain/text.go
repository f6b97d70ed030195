package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Text returns the report for a terminal.
func (r *Report) Text() string {
	var p page
	for i, w := range r.Wrappers {
		if i > 0 {
			p.line("")
		}
		p.wrapper(w)
	}
	return p.String()
}

type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) { p.WriteString(fmt.Sprintf(format, args...) + "\n") }

// row writes a labelled line, unless there is nothing to say.
func (p *page) row(label string, values ...string) {
	if value := strings.Join(values, ", "); value != "" {
		p.line("    %-11s %s", label, value)
	}
}

func (p *page) wrapper(w *Wrapper) {
	p.line("%s (%s)", w.Interface, w.Package)
	if w.Scope != "" {
		p.line("  scope %s", w.Scope)
	}
	for _, read := range w.Reads {
		p.read(w, read)
	}
	for _, write := range w.Writes {
		p.write(w, write)
	}
	for _, method := range slices.Sorted(maps.Keys(w.NotCached)) {
		p.line("\n  pass %s", method)
		p.row("because", w.NotCached[method])
	}
	hasReason := func(method string) bool { return w.NotCached[method] != "" }
	if passes := slices.DeleteFunc(slices.Clone(w.Passes), hasReason); len(passes) > 0 {
		p.line("\n  pass %s", strings.Join(passes, ", "))
	}
}

func (p *page) write(w *Wrapper, write *Write) {
	p.line("\n  write %s", write.Method)
	if write.Tx {
		p.row("tx", "evictions wait for the end of the transaction")
	}
	p.row("locks", write.Locks...)
	for _, change := range write.Changes {
		p.row("changes", change)
	}
	p.row("cascades", write.Cascades...)
	for _, effect := range write.Effects {
		reads := strings.Join(w.shorten(effect.Reads), ", ")
		if effect.By != nil {
			p.row("by value", reads+": "+strings.Join(effect.By, ", and "))
		} else {
			p.row("whole", reads+": "+effect.Why)
		}
		p.row("  narrower", effect.Advice)
	}
	if write.Changes != nil && write.Effects == nil {
		p.row("evicts", "no read through its tables")
	}
	if write.FallsBack {
		p.row("fallback", "whole if a value is missing or the outcome is unknown")
	}
	p.row("drops bloom", write.DropsFilters...)
	for _, target := range write.Targets {
		reads := strings.Join(w.shorten(target.Reads), ", ")
		if reads == "" {
			reads = "no read in these packages"
		}
		p.row(target.verb(), target.label()+" -> "+reads)
	}
}

func (p *page) read(w *Wrapper, read *Read) {
	if read.Batch {
		p.line("\n  batch %s", read.Method)
	} else {
		p.line("\n  get %s", read.Method)
	}
	if read.Of != "" {
		p.row("entries", "those of "+read.Of)
	} else {
		p.row("key", read.keyShape())
		p.row("if", read.If)
		p.row("lifetime", read.lifetimes()...)
		p.row("bloom", read.Bloom)
		p.row("tables", read.Tables...)
		p.row("tags", read.Tags...)
	}
	if read.Nulls == nil {
		p.row("null", "not cached")
	} else if !read.rareNulls {
		p.row("null", read.NullTTL+" for "+strings.Join(read.Nulls, ", "))
	}
	ifShown := func(write string) bool { return slices.Contains(read.EvictedIfShownBy, write) }
	p.row("evicted by", w.shorten(slices.DeleteFunc(slices.Clone(read.EvictedBy), ifShown))...)
	if read.EvictedIfShownBy != nil {
		p.row("partly by", strings.Join(w.shorten(read.EvictedIfShownBy), ", ")+": only entries that show the row")
	}
	for _, warning := range read.Warnings {
		p.row("warning", warning.Message)
	}
}

// shorten leaves the interface out of the names of its own methods.
func (w *Wrapper) shorten(methods []string) []string {
	var short []string
	for _, method := range methods {
		short = append(short, strings.TrimPrefix(method, w.Interface+"."))
	}
	return short
}

// keyShape is the key as redis-cli shows it, with what varies in angle brackets.
func (r *Read) keyShape() string {
	shape := "<namespace>:" + r.Stem
	if r.owner.Scope != "" {
		shape += "@<scope>"
	}
	var parts []string
	for _, part := range r.Key {
		parts = append(parts, part.Expr+" "+part.Type)
	}
	switch {
	case r.Secret:
		return shape + "#<hash of (" + strings.Join(parts, ", ") + ")>"
	case parts == nil:
		return shape
	}
	return shape + ":<" + strings.Join(parts, ">:<") + ">"
}

func (r *Read) lifetimes() []string {
	all := []string{r.TTL}
	if r.TTL != "forever" && r.Jitter != "0%" {
		all[0] += " + up to " + r.Jitter
	}
	for _, extra := range [][2]string{{"stale", r.Stale}, {"stale if error", r.StaleIfError}, {"local", r.Local}} {
		if extra[1] != "" {
			all = append(all, extra[0]+" "+extra[1])
		}
	}
	return all
}

func (t *Target) verb() string {
	if t.Put {
		return "puts"
	}
	return "evicts"
}

func (t *Target) label() string {
	if t.Kind == "all" {
		return "all of " + t.Expr
	}
	return t.Expr
}
