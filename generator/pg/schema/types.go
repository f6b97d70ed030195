package schema

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachegen/cachegen/generator/pg/syntax"
	"github.com/cachegen/cachegen/generator/tables"
)

// A Type is the type of a column or a cast.
type Type struct {
	Name    string // without its schema; an array's ends in []
	Kind    tables.Kind
	Limited bool // a cast to it may cut a value short, as one to varchar(3) does

	domain bool // it may have a default of its own
}

// builtinTypes has the types whose equal values make equal tags. That rules out most: 1.0 equals
// 1.00, and 0 equals -0. Tags ignore case and trailing spaces, as citext and char(n) do.
var builtinTypes = map[string]tables.Kind{
	"int2": tables.Integer, "int4": tables.Integer, "int8": tables.Integer,
	"smallserial": tables.Integer, "serial": tables.Integer, "bigserial": tables.Integer,
	"serial2": tables.Integer, "serial4": tables.Integer, "serial8": tables.Integer,
	"text": tables.Text, "varchar": tables.Text, "bpchar": tables.Text, "citext": tables.Text,
	"uuid": tables.UUID, "bytea": tables.Bytes, "bool": tables.Boolean,
}

// Type resolves the name of a type.
func (s *Schema) Type(name *ast.TypeName) Type {
	last := syntax.Last(name.GetNames())
	if len(name.GetArrayBounds()) > 0 {
		return Type{Name: last + "[]"}
	}
	if declared, ok := s.types[last]; ok {
		return declared
	}
	return Type{Name: last, Kind: builtinTypes[last], Limited: len(name.GetTypmods()) > 0}
}

// ElementType is the type of the elements of an array type.
func (s *Schema) ElementType(name *ast.TypeName) Type {
	return s.Type(&ast.TypeName{Names: name.GetNames(), Typmods: name.GetTypmods()})
}

func (s *Schema) collatedType(name *ast.TypeName, collation *ast.CollateClause) Type {
	resolved := s.Type(name)
	if s.nondeterministic[syntax.Last(collation.GetCollname())] {
		resolved.Kind = tables.Incomparable
	}
	return resolved
}

func (s *Schema) declareType(name string, like Type) {
	like.Name = name
	if earlier, clash := s.types[name]; clash && earlier != like {
		like = Type{Name: name}
	}
	s.types[name] = like
}

func (s *Schema) createDomain(stmt *ast.CreateDomainStmt) {
	base := s.collatedType(stmt.TypeName, stmt.CollClause)
	base.domain = true
	s.declareType(syntax.Last(stmt.Domainname), base)
}

func (s *Schema) renameType(from, to string) {
	declared, ok := s.types[from]
	if !ok {
		return
	}
	s.declareType(to, declared)
	delete(s.types, from)
	for _, relation := range s.Relations {
		for _, column := range relation.Columns {
			if column.Type.Name == from {
				column.Type.Name = to
			}
		}
	}
}

// dropType also drops the columns of that type, as CASCADE does.
func (s *Schema) dropType(name string, cascade bool) {
	delete(s.types, name)
	if !cascade {
		return
	}
	for _, relation := range s.Relations {
		for _, column := range slices.Clone(relation.Columns) {
			if strings.TrimSuffix(column.Type.Name, "[]") == name {
				s.dropColumn(relation, column)
			}
		}
	}
}

func (s *Schema) createCollation(stmt *ast.DefineStmt) {
	name := syntax.Last(stmt.Defnames)
	if from, ok := syntax.Option(stmt.Definition, "from"); ok {
		s.nondeterministic[name] = s.nondeterministic[name] || s.nondeterministic[objectName(from)]
	}
	if value, ok := syntax.Option(stmt.Definition, "deterministic"); ok && value != nil {
		word := strings.ToLower(objectName(value))
		s.nondeterministic[name] = s.nondeterministic[name] || word != "true" && word != "on"
	}
}

// objectName returns the last part of a name, in whichever form the grammar gives it.
func objectName(node *ast.Node) string {
	switch node := syntax.Unwrap(node).(type) {
	case *ast.String:
		return node.Sval
	case *ast.List:
		return syntax.Last(node.Items)
	case *ast.TypeName:
		return syntax.Last(node.Names)
	case *ast.ObjectWithArgs:
		return syntax.Last(node.Objname)
	}
	return ""
}
