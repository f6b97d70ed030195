package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/diag"
)

// LimitToMethod leaves only the methods with a name, which may have its interface
// and package before it.
func (r *Report) LimitToMethod(name string) error {
	known := map[string]bool{}
	r.keep(func(w *Wrapper, method string, _ []string) bool {
		known[method] = true
		return strings.HasSuffix("."+w.Interface+"."+method, "."+name)
	})
	if len(r.Wrappers) == 0 {
		return fmt.Errorf("no wrapper has a method %s; %s", name,
			diag.Remedy(name, maps.Keys(known), "name the package that has it"))
	}
	return nil
}

// LimitToTable leaves only the methods that read or change a table, and what the
// writes evict through it.
func (r *Report) LimitToTable(name string) error {
	known := map[string]bool{}
	isNamed := func(table string) bool { return strings.EqualFold(table, strings.TrimPrefix(name, "public.")) }
	r.keep(func(_ *Wrapper, _ string, tables []string) bool {
		for _, table := range tables {
			known[table] = true
		}
		return slices.ContainsFunc(tables, isNamed)
	})
	if len(r.Wrappers) == 0 {
		return fmt.Errorf("no method reads or changes a table %s; %s", name,
			diag.Remedy(name, maps.Keys(known), "name a package that has one"))
	}
	// A write that evicts a read whole lists that under one table only, which may be another.
	readsIt := func(read *Read) bool { return slices.ContainsFunc(read.tables, isNamed) }
	concerns := func(e *Effect) bool { return isNamed(e.Table) || e.By == nil && slices.ContainsFunc(e.reads, readsIt) }
	for _, w := range r.Wrappers {
		for _, write := range w.Writes {
			write.Effects = slices.DeleteFunc(write.Effects, func(e *Effect) bool { return !concerns(e) })
		}
	}
	return nil
}

func (r *Report) keep(wanted func(w *Wrapper, method string, tables []string) bool) {
	r.Wrappers = slices.DeleteFunc(r.Wrappers, func(w *Wrapper) bool {
		w.Reads = slices.DeleteFunc(w.Reads, func(read *Read) bool { return !wanted(w, read.Method, read.tables) })
		w.Writes = slices.DeleteFunc(w.Writes, func(m *Write) bool { return !wanted(w, m.Method, m.tables) })
		w.Passes = slices.DeleteFunc(w.Passes, func(method string) bool { return !wanted(w, method, nil) })
		maps.DeleteFunc(w.NotCached, func(method, _ string) bool { return !slices.Contains(w.Passes, method) })
		return len(w.Reads)+len(w.Writes)+len(w.Passes) == 0
	})
}
