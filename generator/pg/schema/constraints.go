package schema

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachegen/cachegen/generator/pg/syntax"
)

// A constraint is written on a column, or else on the table.
type constraint struct {
	*ast.Constraint
	column *Column
}

func (c constraint) columns(table *Relation, names []*ast.Node) ([]*Column, error) {
	if c.column != nil {
		return []*Column{c.column}, nil
	}
	return table.mustColumns(syntax.Strings(names)...)
}

// addConstraints adds foreign keys last, since one may refer to its own table's primary key.
func (s *Schema) addConstraints(table *Relation, constraints []constraint) error {
	for _, foreign := range []bool{false, true} {
		for _, c := range constraints {
			if (c.Contype == ast.ConstrType_CONSTR_FOREIGN) != foreign {
				continue
			}
			if err := s.addConstraint(table, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Schema) addConstraint(table *Relation, c constraint) error {
	switch c.Contype {
	case ast.ConstrType_CONSTR_DEFAULT:
		c.column.Default = c.RawExpr
		c.column.Implicit = true
	case ast.ConstrType_CONSTR_IDENTITY:
		c.column.Implicit = true
	case ast.ConstrType_CONSTR_GENERATED:
		table.generate(c.column, c.RawExpr)
	case ast.ConstrType_CONSTR_CHECK:
		table.Checks = append(table.Checks, c.RawExpr)
	case ast.ConstrType_CONSTR_PRIMARY, ast.ConstrType_CONSTR_UNIQUE:
		return s.addKey(table, c)
	case ast.ConstrType_CONSTR_FOREIGN:
		return s.addForeignKey(table, c)
	default:
	}
	return nil
}

func (s *Schema) addKey(table *Relation, c constraint) error {
	key := &Key{Name: c.Conname, Primary: c.Contype == ast.ConstrType_CONSTR_PRIMARY, Deferrable: c.Deferrable}
	if c.Indexname != "" {
		index := table.key(c.Indexname)
		if index == nil {
			return nil
		}
		table.Keys = without(table.Keys, index)
		key.Name = cmp.Or(key.Name, index.Name)
		key.Columns = index.Columns
	} else {
		var err error
		if key.Columns, err = c.columns(table, c.Keys); err != nil {
			return err
		}
	}
	switch {
	case key.Name != "":
	case key.Primary:
		key.Name = s.chooseName(table, nil, "pkey")
	default:
		key.Name = s.chooseName(table, append(Names(key.Columns), syntax.Strings(c.Including)...), "key")
	}
	table.Keys = append(table.Keys, key)
	return nil
}

func (r *Relation) key(name string) *Key {
	for _, key := range r.Keys {
		if key.Name == name {
			return key
		}
	}
	return nil
}

func (s *Schema) addForeignKey(table *Relation, c constraint) error {
	parent, err := s.mustFind(c.Pktable)
	if err != nil {
		return err
	}
	key := &ForeignKey{
		Name: c.Conname, Child: table, Parent: parent,
		OnDelete: Action(c.FkDelAction), OnUpdate: Action(c.FkUpdAction),
		Valid: !c.SkipValidation && !c.FkWithPeriod,
	}
	if key.Columns, err = c.columns(table, c.FkAttrs); err != nil {
		return err
	}
	if key.References, err = parent.mustColumns(syntax.Strings(c.PkAttrs)...); err != nil {
		return err
	}
	if key.DeleteSets, err = table.mustColumns(syntax.Strings(c.FkDelSetCols)...); err != nil {
		return err
	}
	if len(key.DeleteSets) == 0 {
		key.DeleteSets = key.Columns
	}
	for _, candidate := range parent.Keys {
		if candidate.Primary && len(c.PkAttrs) == 0 {
			key.References = candidate.Columns
		}
	}
	if len(key.References) != len(key.Columns) {
		return fmt.Errorf("cachegen cannot tell which columns of %s this foreign key refers to", parent)
	}
	if key.Name == "" {
		key.Name = s.chooseName(table, Names(key.Columns), "fkey")
	}
	table.ForeignKeys = append(table.ForeignKeys, key)
	return nil
}

// createIndex records an index if it makes plain columns unique among all rows.
func (s *Schema) createIndex(stmt *ast.IndexStmt) error {
	table := s.Find(stmt.Relation.Schemaname, stmt.Relation.Relname)
	if table == nil {
		return nil
	}
	var names []string
	plain := stmt.Unique && stmt.WhereClause == nil && table.Kind == Table
	for _, node := range stmt.IndexParams {
		element := node.GetIndexElem()
		names = append(names, cmp.Or(element.Name, "expr"))
		plain = plain && element.Name != "" && len(element.Collation)+len(element.Opclass) == 0
	}
	name := stmt.Idxname
	if name == "" {
		all := slices.Clone(names)
		for _, node := range stmt.IndexIncludingParams {
			all = append(all, node.GetIndexElem().Name)
		}
		name = s.chooseName(table, all, "idx")
	}
	if s.nameTaken(table.Schema, name) {
		return nil // IF NOT EXISTS
	}
	if !plain {
		table.indexes = append(table.indexes, name)
		return nil
	}
	columns, err := table.mustColumns(names...)
	table.Keys = append(table.Keys, &Key{Name: name, Columns: columns})
	return err
}

// chooseName names a constraint or an index as PostgreSQL does, so that it can be dropped by name.
func (s *Schema) chooseName(table *Relation, columns []string, label string) string {
	const longest = 63
	for attempt := 0; ; attempt++ {
		suffix := "_" + label
		if attempt > 0 {
			suffix += strconv.Itoa(attempt)
		}
		first, second, separator := table.Name, strings.Join(columns, "_"), ""
		if second != "" {
			separator = "_"
		}
		for len(first)+len(separator)+len(second)+len(suffix) > longest {
			if len(first) > len(second) {
				first = first[:len(first)-1]
			} else {
				second = second[:len(second)-1]
			}
		}
		name := strings.ToValidUTF8(first, "") + separator + strings.ToValidUTF8(second, "") + suffix
		if !s.nameTaken(table.Schema, name) {
			return name
		}
	}
}

func (s *Schema) nameTaken(schema, name string) bool {
	return slices.ContainsFunc(s.Relations, func(r *Relation) bool {
		return r.Schema == schema && slices.ContainsFunc(r.constraintNames(), func(other *string) bool {
			return *other == name
		})
	})
}

// constraintNames points to the names of the table's keys, foreign keys and indexes.
func (r *Relation) constraintNames() []*string {
	var names []*string
	for _, key := range r.Keys {
		names = append(names, &key.Name)
	}
	for _, key := range r.ForeignKeys {
		names = append(names, &key.Name)
	}
	for i := range r.indexes {
		names = append(names, &r.indexes[i])
	}
	return names
}

var keyName = regexp.MustCompile(`_[pf]?key[0-9]*$`)

func (s *Schema) dropConstraint(table *Relation, name string, ifExists bool) {
	known := slices.ContainsFunc(table.constraintNames(), func(other *string) bool { return *other == name })
	if !known && !ifExists && keyName.MatchString(name) {
		// It may be any of the table's keys, so none can be relied on.
		for _, key := range table.Keys {
			key.Deferrable = true
		}
		table.distrustForeignKeys()
	}
	table.ForeignKeys = slices.DeleteFunc(table.ForeignKeys, func(key *ForeignKey) bool { return key.Name == name })
	table.indexes = without(table.indexes, name)
	if key := table.key(name); key != nil {
		table.Keys = without(table.Keys, key)
		// CASCADE may have dropped those that depended on it.
		for _, foreign := range s.ReferencesTo(table) {
			foreign.Valid = foreign.Valid && !slices.Contains(key.Columns, foreign.References[0])
		}
	}
}

func (r *Relation) distrustForeignKeys() {
	for _, key := range r.ForeignKeys {
		key.Valid = false
	}
}
