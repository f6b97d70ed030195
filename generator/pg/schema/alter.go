package schema

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"
)

func (s *Schema) alterTable(stmt *ast.AlterTableStmt) error {
	if stmt.Objtype == ast.ObjectType_OBJECT_INDEX || stmt.Objtype == ast.ObjectType_OBJECT_TYPE ||
		stmt.Objtype == ast.ObjectType_OBJECT_SEQUENCE {
		return nil
	}
	commands := make([]*ast.AlterTableCmd, 0, len(stmt.Cmds))
	for _, node := range stmt.Cmds {
		// Dumps change the owner of sequences and other things with ALTER TABLE.
		if command := node.GetAlterTableCmd(); command.Subtype != ast.AlterTableType_AT_ChangeOwner {
			commands = append(commands, command)
		}
	}
	table, err := s.mustFind(stmt.Relation)
	if len(commands) == 0 || err != nil && stmt.MissingOk {
		return nil
	}
	if err != nil || table.Kind == View {
		return err
	}
	// PostgreSQL drops first and adds constraints last, whatever the order of the commands.
	slices.SortStableFunc(commands, func(a, b *ast.AlterTableCmd) int { return pass(a) - pass(b) })
	for _, command := range commands {
		if err := s.alter(table, command, stmt.Relation.Inh); err != nil {
			return err
		}
	}
	return nil
}

func pass(command *ast.AlterTableCmd) int {
	switch command.Subtype {
	case ast.AlterTableType_AT_DropColumn, ast.AlterTableType_AT_DropConstraint:
		return 0
	case ast.AlterTableType_AT_AddColumn:
		return 1
	default:
		return 2
	}
}

func (s *Schema) alter(table *Relation, command *ast.AlterTableCmd, recurse bool) error {
	switch command.Subtype {
	case ast.AlterTableType_AT_AddColumn:
		def := command.Def.GetColumnDef()
		if table.Column(def.Colname) != nil && command.MissingOk {
			return nil
		}
		err := s.addConstraints(table, s.addColumn(table, def))
		for _, heir := range table.withDescendants()[1:] {
			heir.copyColumns(table)
		}
		return err
	case ast.AlterTableType_AT_AddConstraint:
		return s.addConstraint(table, constraint{Constraint: command.Def.GetConstraint()})
	case ast.AlterTableType_AT_DropConstraint:
		s.dropConstraint(table, command.Name, command.MissingOk)
	case ast.AlterTableType_AT_ValidateConstraint:
		for _, key := range table.ForeignKeys {
			key.Valid = key.Valid || key.Name == command.Name
		}
	case ast.AlterTableType_AT_AlterConstraint, ast.AlterTableType_AT_DisableTrigAll:
		// Either may stop a foreign key from being enforced.
		table.distrustForeignKeys()
		for _, key := range s.ReferencesTo(table) {
			key.Valid = false
		}
	case ast.AlterTableType_AT_EnableRowSecurity, ast.AlterTableType_AT_DisableRowSecurity:
		table.RowSecurity = command.Subtype == ast.AlterTableType_AT_EnableRowSecurity
	case ast.AlterTableType_AT_AttachPartition, ast.AlterTableType_AT_DetachPartition,
		ast.AlterTableType_AT_AddInherit, ast.AlterTableType_AT_DropInherit:
		return s.relink(table, command)
	case ast.AlterTableType_AT_DropColumn, ast.AlterTableType_AT_AlterColumnType,
		ast.AlterTableType_AT_ColumnDefault,
		ast.AlterTableType_AT_SetExpression, ast.AlterTableType_AT_DropExpression, ast.AlterTableType_AT_AddIdentity:
		if table.Column(command.Name) == nil && command.MissingOk {
			return nil
		}
		if _, err := table.mustColumns(command.Name); err != nil {
			return err
		}
		for _, member := range table.withDescendants() {
			if column := member.Column(command.Name); column != nil && (recurse || member == table) {
				s.alterColumn(member, column, command)
			}
		}
	default: // The rest concern storage, statistics and replication, or enable what is kept anyway.
	}
	return nil
}

func (s *Schema) alterColumn(table *Relation, column *Column, command *ast.AlterTableCmd) {
	switch command.Subtype {
	case ast.AlterTableType_AT_DropColumn:
		s.dropColumn(table, column)
	case ast.AlterTableType_AT_AlterColumnType:
		s.setType(column, command.Def.GetColumnDef())
	case ast.AlterTableType_AT_ColumnDefault, ast.AlterTableType_AT_AddIdentity:
		column.Default = command.Def
		column.Implicit = true
	case ast.AlterTableType_AT_SetExpression:
		table.generate(column, command.Def)
	case ast.AlterTableType_AT_DropExpression:
		table.generate(column, nil)
	default:
	}
}

func (s *Schema) relink(table *Relation, command *ast.AlterTableCmd) error {
	name := command.Def.GetRangeVar()
	if name == nil {
		name = command.Def.GetPartitionCmd().Name
	}
	other, err := s.mustFind(name)
	if err != nil {
		return err
	}
	switch command.Subtype {
	case ast.AlterTableType_AT_AttachPartition:
		return link(table, other)
	case ast.AlterTableType_AT_AddInherit:
		return link(other, table)
	case ast.AlterTableType_AT_DropInherit:
		unlink(other, table)
	default:
		unlink(table, other)
		return other.keepForeignKeys(table)
	}
	return nil
}

// keepForeignKeys gives a detached partition the foreign keys that it had through its parent.
func (r *Relation) keepForeignKeys(parent *Relation) error {
	for _, key := range parent.ForeignKeys {
		kept := *key
		kept.Child = r
		var err error
		if kept.Columns, err = r.mustColumns(Names(key.Columns)...); err != nil {
			return err
		}
		kept.DeleteSets, _ = r.mustColumns(Names(key.DeleteSets)...) // They are among Columns.
		r.ForeignKeys = append(r.ForeignKeys, &kept)
	}
	for _, grandparent := range parent.parents {
		if err := r.keepForeignKeys(grandparent); err != nil {
			return err
		}
	}
	return nil
}
