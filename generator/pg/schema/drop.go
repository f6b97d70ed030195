package schema

import (
	"slices"

	"github.com/cachegen/cachegen/generator/pg/syntax"
	"github.com/sqlc-dev/oliphant/ast"
)

func (s *Schema) drop(stmt *ast.DropStmt) {
	for _, object := range stmt.Objects {
		parts := syntax.Strings(object.GetList().GetItems())
		switch stmt.RemoveType {
		case ast.ObjectType_OBJECT_TABLE, ast.ObjectType_OBJECT_VIEW, ast.ObjectType_OBJECT_MATVIEW,
			ast.ObjectType_OBJECT_FOREIGN_TABLE, ast.ObjectType_OBJECT_SEQUENCE:
			s.dropRelation(s.findToDrop(parts, stmt.MissingOk))
		case ast.ObjectType_OBJECT_INDEX:
			schema, index := qualified(parts)
			if table := s.tableOfIndex(schema, index); table != nil {
				s.dropConstraint(table, index, true)
			}
		case ast.ObjectType_OBJECT_TRIGGER:
			if table := s.findToDrop(parts[:len(parts)-1], stmt.MissingOk); table != nil {
				table.dropTrigger(parts[len(parts)-1])
			}
		case ast.ObjectType_OBJECT_RULE:
			if table := s.findToDrop(parts[:len(parts)-1], stmt.MissingOk); table != nil {
				table.dropRule(parts[len(parts)-1])
			}
		case ast.ObjectType_OBJECT_FUNCTION, ast.ObjectType_OBJECT_PROCEDURE, ast.ObjectType_OBJECT_ROUTINE:
			s.dropFunction(object.GetObjectWithArgs())
		case ast.ObjectType_OBJECT_TYPE, ast.ObjectType_OBJECT_DOMAIN:
			s.dropType(objectName(object), stmt.Behavior == ast.DropBehavior_DROP_CASCADE)
		case ast.ObjectType_OBJECT_EVENT_TRIGGER:
			if s.eventTrigger == objectName(object) {
				s.eventTrigger = ""
			}
		case ast.ObjectType_OBJECT_SCHEMA:
			for _, relation := range s.Relations {
				if relation.Schema == objectName(object) {
					s.dropRelation(relation)
				}
			}
		default:
		}
	}
}

// findToDrop does not let DROP IF EXISTS reach a namesake outside the search path.
func (s *Schema) findToDrop(parts []string, ifExists bool) *Relation {
	schema, name := qualified(parts)
	relation := s.Find(schema, name)
	if relation != nil && ifExists && schema == "" && !slices.Contains(s.searchPath, relation.Schema) {
		return nil
	}
	return relation
}

func qualified(parts []string) (schema, name string) {
	if len(parts) > 1 {
		schema = parts[len(parts)-2]
	}
	return schema, parts[len(parts)-1]
}

// dropRelation also drops what depends on it: without CASCADE, the migration would have failed.
func (s *Schema) dropRelation(relation *Relation) {
	if !slices.Contains(s.Relations, relation) {
		return
	}
	s.Relations = without(s.Relations, relation)
	s.byName[relation.Name] = without(s.byName[relation.Name], relation)
	for _, parent := range relation.parents {
		unlink(parent, relation)
	}
	for _, child := range relation.children {
		s.dropRelation(child)
	}
	for _, other := range s.Relations {
		other.ForeignKeys = slices.DeleteFunc(other.ForeignKeys, func(key *ForeignKey) bool {
			return key.Parent == relation
		})
		if other.View == nil {
			continue
		}
		for _, source := range other.View.Sources {
			if source.Relation == relation {
				s.dropRelation(other)
			}
		}
	}
}
