package fingerprint

import (
	"fmt"

	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/tables"
)

// addTableTags adds the tags that pairing gave a read.
func (h *hasher) addTableTags(t *model.Tables) {
	if t == nil {
		return
	}
	for _, a := range t.Read.Attachments {
		h.add("table tag", a.Name)
		h.addFlag("scoped", a.Scoped)
		h.addFlag("derived", t.Derived)
		for _, column := range a.Values.Columns() {
			value := t.Values[a.Values[column].Expr]
			h.addExpr(string(value.Form), value.Expr)
			for _, loop := range value.Loops {
				h.addExpr("each", t.Loops[loop].Over)
			}
		}
	}
}

// addTableFacts adds what the rules go by. Two builds may give a read the same
// tags, and still differ on which writes must evict them.
func (h *hasher) addTableFacts(t *model.Tables) {
	if t == nil {
		return
	}
	for _, o := range t.Occurrences {
		h.add("table", fmt.Sprint(o.Table, o.Bound.Columns(), o.Lookup.Columns(), o.Mentions, o.Filters,
			o.Aggregated, o.Offset, o.Nullable, o.Unique, o.Referenced))
		for _, c := range t.Database.Schema.CascadesInto(o.Table) {
			h.add("cascade", describeCascade(c))
		}
	}
}

func describeCascade(c tables.Cascade) string {
	return fmt.Sprint(c.Parent, c.ParentColumns, c.Child, c.ChildColumns, c.OnDelete, c.OnUpdate, c.SetColumns)
}
