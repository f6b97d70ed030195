package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachegen/cachegen/generator/pg/syntax"
	"github.com/cachegen/cachegen/generator/tables"
)

func (s *Schema) createTable(stmt *ast.CreateStmt, kind Kind) error {
	if s.eventTrigger != "" {
		return fmt.Errorf("the event trigger %s may add to this table", s.eventTrigger)
	}
	table := s.create(stmt.Relation, kind, stmt.IfNotExists)
	if table == nil {
		return nil
	}
	table.Partitioned = stmt.Partspec != nil
	table.Incomplete = stmt.OfTypename != nil
	for _, name := range stmt.InhRelations {
		parent, err := s.mustFind(name.GetRangeVar())
		if err != nil {
			return err
		}
		if err := link(parent, table); err != nil {
			return err
		}
		table.copyColumns(parent)
	}

	// A constraint may name a column that comes after it.
	var constraints []constraint
	for _, element := range stmt.TableElts {
		switch element := syntax.Unwrap(element).(type) {
		case *ast.ColumnDef:
			constraints = append(constraints, s.addColumn(table, element)...)
		case *ast.Constraint:
			constraints = append(constraints, constraint{Constraint: element})
		case *ast.TableLikeClause:
			model, err := s.mustFind(element.Relation)
			if err != nil {
				return err
			}
			table.copyLike(model)
		}
	}
	return s.addConstraints(table, constraints)
}

func (s *Schema) createTableAs(into *ast.IntoClause, object ast.ObjectType, ifNotExists bool) {
	kind := Table
	if object == ast.ObjectType_OBJECT_MATVIEW {
		kind = MaterializedView
	}
	if relation := s.create(into.Rel, kind, ifNotExists); relation != nil {
		relation.Incomplete = true
	}
}

func link(parent, child *Relation) error {
	if slices.Contains(child.withDescendants(), parent) {
		return fmt.Errorf("%s would be its own ancestor", child)
	}
	parent.children = append(parent.children, child)
	child.parents = append(child.parents, parent)
	return nil
}

func unlink(parent, child *Relation) {
	parent.children = without(parent.children, child)
	child.parents = without(child.parents, parent)
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == item })
}

// withDescendants returns r and the tables to which a change of its columns spreads.
func (r *Relation) withDescendants() []*Relation {
	all := []*Relation{r}
	for i := 0; i < len(all); i++ {
		for _, child := range all[i].children {
			if !slices.Contains(all, child) {
				all = append(all, child)
			}
		}
	}
	return all
}

func (r *Relation) copyColumns(from *Relation) {
	r.Incomplete = r.Incomplete || from.Incomplete || from.Kind == View
	for _, column := range from.Columns {
		if r.Column(column.Name) == nil {
			clone := *column
			r.Columns = append(r.Columns, &clone)
		}
	}
	for _, column := range from.Columns {
		if len(column.Inputs) > 0 {
			r.generate(r.Column(column.Name), column.Default)
		}
	}
}

// copyLike takes on defaults and generated columns but no keys, whatever INCLUDING says.
// Both can only cause more evictions.
func (r *Relation) copyLike(model *Relation) {
	r.copyColumns(model)
	r.Checks = append(r.Checks, model.Checks...)
}

// addColumn returns the column's constraints, for the caller to add.
func (s *Schema) addColumn(table *Relation, def *ast.ColumnDef) []constraint {
	column := table.Column(def.Colname) // It may be inherited.
	if column == nil {
		column = &Column{Name: def.Colname}
		table.Columns = append(table.Columns, column)
	}
	if def.TypeName != nil {
		s.setType(column, def)
	}
	var constraints []constraint
	for _, node := range def.Constraints {
		next := node.GetConstraint()
		switch next.Contype {
		case ast.ConstrType_CONSTR_ATTR_DEFERRABLE, ast.ConstrType_CONSTR_ATTR_DEFERRED,
			ast.ConstrType_CONSTR_ATTR_NOT_ENFORCED:
			// The grammar gives these apart from the constraint that they qualify.
			if len(constraints) > 0 {
				last := constraints[len(constraints)-1]
				last.Deferrable = true
				last.SkipValidation = last.SkipValidation || next.Contype == ast.ConstrType_CONSTR_ATTR_NOT_ENFORCED
			}
		default:
			constraints = append(constraints, constraint{next, column})
		}
	}
	return constraints
}

func (s *Schema) setType(column *Column, def *ast.ColumnDef) {
	column.Type = s.collatedType(def.TypeName, def.CollClause)
	serial := column.Type.Kind == tables.Integer && strings.Contains(column.Type.Name, "serial")
	column.Implicit = column.Implicit || serial || column.Type.domain
}

// generate makes column one that is computed from others.
func (r *Relation) generate(column *Column, expression *ast.Node) {
	column.Default = expression
	column.Implicit = true
	column.Inputs = nil
	syntax.Inspect(expression, func(node syntax.Message) bool {
		if reference, ok := node.(*ast.ColumnRef); ok {
			if input := r.Column(syntax.Last(reference.Fields)); input != nil {
				column.Inputs = append(column.Inputs, input)
			} else {
				// The expression was copied from a table whose column has been renamed.
				column.Inputs = append(column.Inputs, r.Columns...)
			}
		}
		return true
	})
}

// mustColumns returns columns that a statement needs.
func (r *Relation) mustColumns(names ...string) ([]*Column, error) {
	columns := make([]*Column, len(names))
	for i, name := range names {
		columns[i] = r.Column(name)
		if columns[i] != nil {
			continue
		}
		if !r.Incomplete {
			return nil, fmt.Errorf("no earlier statement gives %s a column %s", r, name)
		}
		columns[i] = &Column{Name: name, Implicit: true}
		r.Columns = append(r.Columns, columns[i])
	}
	return columns, nil
}

func (s *Schema) dropColumn(table *Relation, column *Column) {
	if !slices.Contains(table.Columns, column) {
		return
	}
	table.Columns = without(table.Columns, column)
	table.Keys = slices.DeleteFunc(table.Keys, func(key *Key) bool { return slices.Contains(key.Columns, column) })
	for _, relation := range s.Relations {
		relation.ForeignKeys = slices.DeleteFunc(relation.ForeignKeys, func(key *ForeignKey) bool {
			return slices.Contains(key.Columns, column) || slices.Contains(key.References, column)
		})
	}
	for _, other := range table.Columns {
		if slices.Contains(other.Inputs, column) {
			s.dropColumn(table, other)
		}
	}
}
