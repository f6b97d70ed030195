package schema

import (
	"slices"

	"github.com/cachegen/cachegen/generator/tables"
)

// Tables returns what the pairing of reads and writes needs to know.
func (s *Schema) Tables() *tables.Schema {
	summary := &tables.Schema{Tables: map[string]*tables.Table{}, Views: map[string][]string{}}
	for _, relation := range s.Relations {
		switch {
		case relation.Kind == View:
			summary.Views[relation.String()] = relation.baseTables()
		case relation.Kind == Sequence:
		case relation.Family()[0] == relation:
			summary.Tables[relation.String()] = relation.summary()
		}
		for _, key := range relation.ForeignKeys {
			summary.Cascades = append(summary.Cascades, key.summary())
		}
	}
	// A value can be carried along a foreign key only if both ends compare it alike.
	for _, cascade := range summary.Cascades {
		for i, name := range cascade.ChildColumns {
			child := summary.Tables[cascade.Child].Column(name)
			parent := summary.Tables[cascade.Parent].Column(cascade.ParentColumns[i])
			if child.Kind != parent.Kind {
				child.Kind = tables.Incomparable
			}
		}
	}
	return summary
}

// TableName is the name under which the relation's rows are read and written.
func (r *Relation) TableName() string { return r.Family()[0].String() }

func (r *Relation) baseTables() []string {
	var names []string
	seen := []*Relation{r}
	for i := 0; i < len(seen); i++ {
		if seen[i].Kind != View {
			names = append(names, seen[i].TableName())
			continue
		}
		for _, source := range seen[i].View.Sources {
			if !slices.Contains(seen, source.Relation) {
				seen = append(seen, source.Relation)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *Relation) summary() *tables.Table {
	table := &tables.Table{Triggered: r.Triggered(OnUpdate)}
	family := r.Family()
	for _, member := range family {
		for _, column := range member.Columns {
			merged := table.Column(column.Name)
			if merged == nil {
				table.Columns = append(table.Columns, tables.Column{Name: column.Name, Kind: column.Type.Kind})
				merged = table.Column(column.Name)
			}
			if merged.Kind != column.Type.Kind {
				merged.Kind = tables.Incomparable
			}
			merged.Inputs = append(merged.Inputs, Names(column.Inputs)...)
		}
	}
	for _, key := range r.UniqueKeys() {
		at := len(table.Keys)
		if key.Primary {
			at = 0
		}
		table.Keys = slices.Insert(table.Keys, at, Names(key.Columns))
	}
	return table
}

var actions = map[Action]tables.Action{Cascade: tables.Follow, SetNull: tables.SetNull, SetDefault: tables.SetDefault}

func (k *ForeignKey) summary() tables.Cascade {
	cascade := tables.Cascade{
		Parent: k.Parent.TableName(), ParentColumns: Names(k.References),
		Child: k.Child.TableName(), ChildColumns: Names(k.Columns),
		OnDelete: actions[k.OnDelete], OnUpdate: actions[k.OnUpdate],
		Enforced: k.Enforced(),
	}
	if len(k.DeleteSets) < len(k.Columns) {
		cascade.SetColumns = Names(k.DeleteSets)
	}
	return cascade
}

// Enforced reports whether every row that a query of the child's table sees has its parent.
func (k *ForeignKey) Enforced() bool {
	return k.Valid && k.Child.IsRoot() && (len(k.Child.children) == 0 || k.Child.Partitioned)
}
