package schema

import (
	"fmt"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachegen/cachegen/generator/pg/syntax"
)

// Fires returns the events whose triggers a write of the relation can fire.
func (r *Relation) Fires(write Events) Events {
	if write == OnUpdate && r.Family()[0].Partitioned {
		return OnUpdate | OnInsert | OnDelete // The row may move to another partition.
	}
	return write
}

// Triggered returns the columns that triggers and rules may set, when the
// relation is written directly or through the views.
func (r *Relation) Triggered(write Events, views ...*Relation) []string {
	fired := r.Fires(write)
	var set []string
	all := false
	for _, relation := range slices.Concat(r.Family(), views) {
		for _, rule := range relation.Rules {
			all = all || rule.Events&fired != 0
		}
		for _, trigger := range relation.Triggers {
			if trigger.Before && trigger.Events&fired != 0 {
				set = append(set, trigger.Function.sets...)
				// A view's trigger does the write itself, in any way that it likes.
				all = all || trigger.Function.setsAll || relation.Kind == View
			}
		}
	}
	var columns []string
	for _, member := range r.Family() {
		for _, name := range Names(member.Columns) {
			if (all || slices.Contains(set, name)) && !slices.Contains(columns, name) {
				columns = append(columns, name)
			}
		}
	}
	return columns
}

func (s *Schema) createTrigger(stmt *ast.CreateTrigStmt) error {
	const before, insteadOf = 1 << 1, 1 << 6
	table, err := s.mustFind(stmt.Relation)
	if err != nil {
		return err
	}
	trigger := &Trigger{
		Name:     stmt.Trigname,
		Events:   Events(stmt.Events),
		Before:   stmt.Row && stmt.Timing&(before|insteadOf) != 0,
		Function: s.triggerFunction(stmt.Funcname, syntax.Strings(stmt.Args)),
		When:     stmt.WhenClause,
	}
	table.dropTrigger(trigger.Name)
	table.Triggers = append(table.Triggers, trigger)
	return nil
}

func (r *Relation) dropTrigger(name string) {
	r.Triggers = slices.DeleteFunc(r.Triggers, func(trigger *Trigger) bool { return trigger.Name == name })
}

func (s *Schema) createRule(stmt *ast.RuleStmt) error {
	table, err := s.mustFind(stmt.Relation)
	if err != nil {
		return err
	}
	events := map[ast.CmdType]Events{
		ast.CmdType_CMD_INSERT: OnInsert, ast.CmdType_CMD_UPDATE: OnUpdate, ast.CmdType_CMD_DELETE: OnDelete,
	}
	event, ok := events[stmt.Event]
	if !ok {
		return fmt.Errorf("cachegen does not follow a rule ON SELECT, which turns %s into a view", table)
	}
	table.dropRule(stmt.Rulename)
	table.Rules = append(table.Rules, &Rule{stmt.Rulename, event})
	return nil
}

func (r *Relation) dropRule(name string) {
	r.Rules = slices.DeleteFunc(r.Rules, func(rule *Rule) bool { return rule.Name == name })
}
