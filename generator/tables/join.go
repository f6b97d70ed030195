package tables

import (
	"slices"
	"strings"
)

// followsForeignKey reports whether a table that a declared read binds only to ret
// is joined along a foreign key, so that no row can be waiting for its partner.
func (s *Schema) followsForeignKey(read *Statement, o *Occurrence) bool {
	return slices.ContainsFunc(s.Cascades, func(c Cascade) bool {
		isChild := func(other Occurrence) bool { return other.Table == c.Child }
		if !c.Enforced || c.Parent != o.Table || !slices.ContainsFunc(read.Occurrences, isChild) {
			return false
		}
		return !slices.ContainsFunc(o.Shown.Columns(), func(column string) bool {
			i := slices.Index(c.ParentColumns, column)
			return i < 0 || !s.comesFrom(o.Shown[column], c.Child, c.ChildColumns[i])
		})
	})
}

// comesFrom reports whether a value of the result is that of a foreign key's column.
// The directive does not say, so either the field has the column's name, or the
// table has no other column that could refer to a row.
func (s *Schema) comesFrom(value Value, table, column string) bool {
	plain := func(name string) string { return strings.ToLower(strings.NewReplacer("_", "", ".", "").Replace(name)) }
	if _, fields, _ := strings.Cut(value.Expr, ")."); plain(fields) == plain(column) {
		return true
	}
	child := s.Tables[table]
	if child == nil || child.Column(column) == nil {
		return false
	}
	return !slices.ContainsFunc(child.Columns, func(other Column) bool {
		isOwnID := len(child.Keys) > 0 && slices.Equal(child.Keys[0], []string{other.Name})
		inForeignKey := slices.ContainsFunc(s.Cascades, func(c Cascade) bool {
			return c.Enforced && c.Child == table && slices.Contains(c.ChildColumns, other.Name)
		})
		return other.Kind == child.Column(column).Kind && !isOwnID && !inForeignKey
	})
}
