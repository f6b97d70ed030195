package schema

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"
)

func (s *Schema) rename(stmt *ast.RenameStmt) error {
	switch stmt.RenameType {
	case ast.ObjectType_OBJECT_SCHEMA:
		s.renameSchema(stmt.Subname, stmt.Newname)
	case ast.ObjectType_OBJECT_TYPE, ast.ObjectType_OBJECT_DOMAIN:
		s.renameType(objectName(stmt.Object), stmt.Newname)
	case ast.ObjectType_OBJECT_COLLATION:
		s.nondeterministic[stmt.Newname] = s.nondeterministic[objectName(stmt.Object)]
	case ast.ObjectType_OBJECT_FUNCTION, ast.ObjectType_OBJECT_PROCEDURE, ast.ObjectType_OBJECT_ROUTINE:
		s.renameFunction(stmt.Object.GetObjectWithArgs(), stmt.Newname)
	default:
	}
	if stmt.Relation == nil {
		return nil
	}
	relation := s.Find(stmt.Relation.Schemaname, stmt.Relation.Relname)
	if relation != nil {
		return s.renameIn(relation, stmt)
	}
	if table := s.tableOfIndex(stmt.Relation.Schemaname, stmt.Relation.Relname); table != nil {
		table.renameConstraint(stmt.Relation.Relname, stmt.Newname)
	}
	return nil
}

func (s *Schema) renameSchema(from, to string) {
	for _, relation := range s.Relations {
		if relation.Schema == from {
			relation.Schema = to
		}
	}
	for _, overloads := range s.functions {
		for _, function := range overloads {
			if function.schema == from {
				function.schema = to
			}
		}
	}
}

// renameIn renames a relation or one of its parts.
func (s *Schema) renameIn(relation *Relation, stmt *ast.RenameStmt) error {
	switch stmt.RenameType {
	case ast.ObjectType_OBJECT_TABLE, ast.ObjectType_OBJECT_VIEW, ast.ObjectType_OBJECT_MATVIEW,
		ast.ObjectType_OBJECT_FOREIGN_TABLE, ast.ObjectType_OBJECT_SEQUENCE:
		s.byName[relation.Name] = without(s.byName[relation.Name], relation)
		relation.Name = stmt.Newname
		s.byName[relation.Name] = append(s.byName[relation.Name], relation)
	case ast.ObjectType_OBJECT_COLUMN:
		if relation.View != nil {
			relation.View.Renames = append(relation.View.Renames, Rename{stmt.Subname, stmt.Newname})
			return nil
		}
		for _, member := range relation.withDescendants() {
			columns, err := member.mustColumns(stmt.Subname)
			if err != nil {
				return err
			}
			columns[0].Name = stmt.Newname
		}
	case ast.ObjectType_OBJECT_TABCONSTRAINT:
		relation.renameConstraint(stmt.Subname, stmt.Newname)
	case ast.ObjectType_OBJECT_TRIGGER:
		for _, trigger := range relation.Triggers {
			if trigger.Name == stmt.Subname {
				trigger.Name = stmt.Newname
			}
		}
	case ast.ObjectType_OBJECT_RULE:
		for _, rule := range relation.Rules {
			if rule.Name == stmt.Subname {
				rule.Name = stmt.Newname
			}
		}
	default:
	}
	return nil
}

func (r *Relation) renameConstraint(from, to string) {
	for _, name := range r.constraintNames() {
		if *name == from {
			*name = to
		}
	}
}

func (s *Schema) tableOfIndex(schema, index string) *Relation {
	var found *Relation
	for _, table := range s.Relations {
		if table.key(index) == nil && !slices.Contains(table.indexes, index) {
			continue
		}
		if table.Schema == schema || schema == "" && (found == nil || table.Schema == s.searchPath[0]) {
			found = table
		}
	}
	return found
}

// move follows SET SCHEMA.
func (s *Schema) move(stmt *ast.AlterObjectSchemaStmt) {
	if relation := s.Find(stmt.Relation.GetSchemaname(), stmt.Relation.GetRelname()); relation != nil {
		relation.Schema = stmt.Newschema
	}
	if name := stmt.Object.GetObjectWithArgs(); name != nil {
		for _, function := range s.functionsNamed(name) {
			function.schema = stmt.Newschema
		}
	}
}
