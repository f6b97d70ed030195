package query

import (
	"slices"

	"github.com/cachegen/cachegen/generator/pg/schema"
	"github.com/cachegen/cachegen/generator/tables"
)

var events = map[tables.Op]schema.Events{
	tables.Insert: schema.OnInsert, tables.Update: schema.OnUpdate, tables.Delete: schema.OnDelete,
}

// applyTriggers allows for what triggers may do to a change.
func (a *analyzer) applyTriggers(change *tables.Change, table *schema.Relation, views []*schema.Relation) {
	a.checkTriggers(slices.Concat(table.Family(), views), table.Fires(events[change.Op]))
	if change.Op == tables.Delete {
		return
	}
	for _, member := range table.Family() {
		a.checkConstraints(member)
	}
	for _, name := range table.Triggered(events[change.Op], views...) {
		delete(change.New, name)
		if change.Op == tables.Update && !slices.Contains(change.Set, name) {
			change.Set = append(change.Set, name)
		}
	}
}

// checkTriggers makes the statement opaque if a trigger or a rule may write.
func (a *analyzer) checkTriggers(relations []*schema.Relation, fired schema.Events) {
	for _, relation := range relations {
		for _, rule := range relation.Rules {
			if rule.Events&fired != 0 {
				a.opaque("the rule %s on %s rewrites it", rule.Name, relation)
			}
		}
		for _, trigger := range relation.Triggers {
			if trigger.Events&fired == 0 {
				continue
			}
			effect := a.schema.FunctionEffect(trigger.Function)
			if max(effect.Level, a.schema.Effect(trigger.When).Level) > schema.Varies {
				a.opaque("the trigger %s on %s runs %s, which may write tables", trigger.Name, relation, effect.Cause)
			}
		}
	}
}

// checkConstraints looks for functions that write, in defaults and checks. One that is merely
// unknown is let through: extensions supply many that make identifiers.
func (a *analyzer) checkConstraints(table *schema.Relation) {
	trees := slices.Clone(table.Checks)
	for _, column := range table.Columns {
		trees = append(trees, column.Default)
	}
	for _, tree := range trees {
		if effect := a.schema.Effect(tree); effect.Level >= schema.Writes {
			a.opaque("a default or a check of %s calls %s, which may write tables", table, effect.Cause)
		}
	}
}

// A step is the action of a foreign key on one kind of change.
type step struct {
	key *schema.ForeignKey
	op  tables.Op
}

// followForeignKeys checks the triggers of the tables that a change cascades to.
// It adds no changes, since the pairing follows cascades itself.
func (a *analyzer) followForeignKeys(parent tables.Change, table *schema.Relation, taken map[step]bool) {
	for _, key := range a.schema.ReferencesTo(table.Family()...) {
		child, acts := cascaded(parent, table, key)
		if !acts || taken[step{key, parent.Op}] {
			continue
		}
		taken[step{key, parent.Op}] = true
		a.applyTriggers(&child, key.Child, nil)
		a.followForeignKeys(child, key.Child, taken)
	}
}

// cascaded returns what a foreign key does to its own table, without values.
func cascaded(parent tables.Change, table *schema.Relation, key *schema.ForeignKey) (tables.Change, bool) {
	child := tables.Change{Op: tables.Update, Table: key.Child.TableName(), Set: schema.Names(key.Columns)}
	action := key.OnUpdate
	switch parent.Op {
	case tables.Insert:
		return child, false
	case tables.Update:
		changes := func(name string) bool { return mayChange(parent, table, name) }
		if !slices.ContainsFunc(schema.Names(key.References), changes) {
			return child, false
		}
	case tables.Delete:
		action = key.OnDelete
		if action == schema.Cascade {
			child = tables.Change{Op: tables.Delete, Table: child.Table}
		}
	}
	return child, action == schema.Cascade || action == schema.SetNull || action == schema.SetDefault
}
