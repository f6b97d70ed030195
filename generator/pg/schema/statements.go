package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachegen/cachegen/generator/pg/syntax"
	"github.com/cachegen/cachegen/generator/tables"
)

// irrelevant lists the statements that cannot change which rows a query reads or changes.
var irrelevant = strings.Fields(`
	AlterCollationStmt AlterDatabaseRefreshCollStmt AlterDatabaseSetStmt AlterDatabaseStmt
	AlterDefaultPrivilegesStmt AlterDomainStmt AlterEnumStmt AlterEventTrigStmt AlterExtensionContentsStmt
	AlterExtensionStmt AlterFdwStmt AlterForeignServerStmt AlterObjectDependsStmt AlterOpFamilyStmt
	AlterOperatorStmt AlterOwnerStmt AlterPolicyStmt AlterPublicationStmt AlterRoleSetStmt AlterRoleStmt
	AlterSeqStmt AlterStatsStmt AlterSubscriptionStmt AlterSystemStmt AlterTSConfigurationStmt
	AlterTSDictionaryStmt AlterTableMoveAllStmt AlterTableSpaceOptionsStmt AlterTypeStmt AlterUserMappingStmt
	CheckPointStmt ClusterStmt CommentStmt CompositeTypeStmt ConstraintsSetStmt CopyStmt CreateAmStmt
	CreateConversionStmt CreateExtensionStmt CreateFdwStmt CreateForeignServerStmt CreateOpClassStmt
	CreateOpFamilyStmt CreatePLangStmt CreatePolicyStmt CreatePublicationStmt CreateRangeStmt CreateRoleStmt
	CreateStatsStmt CreateSubscriptionStmt CreateTableSpaceStmt CreateTransformStmt CreateUserMappingStmt
	CreatedbStmt DiscardStmt DropRoleStmt DropSubscriptionStmt DropTableSpaceStmt DropUserMappingStmt
	DropdbStmt GrantRoleStmt GrantStmt ImportForeignSchemaStmt ListenStmt LoadStmt LockStmt NotifyStmt
	ReassignOwnedStmt RefreshMatViewStmt ReindexStmt SecLabelStmt TruncateStmt VacuumStmt VariableShowStmt`)

// apply replays one statement.
func (s *Schema) apply(node *ast.Node) error {
	switch stmt := syntax.Unwrap(node).(type) {
	case *ast.CreateStmt:
		return s.createTable(stmt, Table)
	case *ast.CreateForeignTableStmt:
		return s.createTable(stmt.BaseStmt, ForeignTable)
	case *ast.CreateTableAsStmt:
		s.createTableAs(stmt.Into, stmt.Objtype, stmt.IfNotExists)
	case *ast.CreateSeqStmt:
		s.create(stmt.Sequence, Sequence, stmt.IfNotExists)
	case *ast.ViewStmt:
		s.createView(stmt)
	case *ast.AlterTableStmt:
		return s.alterTable(stmt)
	case *ast.IndexStmt:
		return s.createIndex(stmt)
	case *ast.CreateTrigStmt:
		return s.createTrigger(stmt)
	case *ast.RuleStmt:
		return s.createRule(stmt)
	case *ast.CreateFunctionStmt:
		s.createFunction(stmt)
	case *ast.AlterFunctionStmt:
		s.alterFunction(stmt)
	case *ast.CreateEnumStmt:
		s.declareType(syntax.Last(stmt.TypeName), Type{Kind: tables.Text})
	case *ast.CreateDomainStmt:
		s.createDomain(stmt)
	case *ast.DefineStmt:
		s.define(stmt)
	case *ast.CreateCastStmt:
		name := syntax.Last(stmt.Func.GetObjname())
		s.casts = append(s.casts, cast{s.Type(stmt.Targettype).Name, name})
	case *ast.CreateEventTrigStmt:
		if s.CallEffect(syntax.Last(stmt.Funcname)).Level == RunsAnything {
			s.eventTrigger = stmt.Trigname
		}
	case *ast.RenameStmt:
		return s.rename(stmt)
	case *ast.AlterObjectSchemaStmt:
		s.move(stmt)
	case *ast.DropStmt:
		s.drop(stmt)
	case *ast.CreateSchemaStmt:
		return s.createSchema(stmt)
	case *ast.VariableSetStmt:
		s.set(stmt)
	case *ast.TransactionStmt:
		if strings.Contains(stmt.Kind.String(), "ROLLBACK") {
			return errors.New("cachegen cannot tell what ROLLBACK undoes")
		}
	case *ast.SelectStmt:
		if stmt.IntoClause != nil {
			s.createTableAs(stmt.IntoClause, ast.ObjectType_OBJECT_TABLE, false)
		}
		return s.checkCalls(stmt, Unknown)
	case *ast.CallStmt:
		return s.checkCalls(stmt, Unknown)
	case *ast.InsertStmt, *ast.UpdateStmt, *ast.DeleteStmt, *ast.MergeStmt:
		return s.checkCalls(stmt, RunsAnything)
	case *ast.DoStmt:
		return errors.New("cachegen cannot tell what a DO block does to the schema")
	default:
		if kind := syntax.Kind(stmt); !slices.Contains(irrelevant, kind) {
			return fmt.Errorf("cachegen cannot tell what this statement (%s) does to the schema", kind)
		}
	}
	return nil
}

// checkCalls refuses a statement that may change the schema through a function.
func (s *Schema) checkCalls(stmt syntax.Message, refused Level) error {
	var err error
	syntax.Inspect(stmt, func(node syntax.Message) bool {
		if call, ok := node.(*ast.FuncCall); ok {
			name := syntax.Last(call.Funcname)
			if level := s.CallEffect(name).Level; level == refused || level == RunsAnything {
				err = fmt.Errorf("cachegen cannot tell what %s() does to the schema", name)
			}
		}
		return err == nil
	})
	return err
}

func (s *Schema) define(stmt *ast.DefineStmt) {
	name := syntax.Last(stmt.Defnames)
	switch stmt.Kind {
	case ast.ObjectType_OBJECT_COLLATION:
		s.createCollation(stmt)
	case ast.ObjectType_OBJECT_AGGREGATE:
		s.functions[name] = append(s.functions[name], &Function{Name: name, body: body{level: Varies}})
	case ast.ObjectType_OBJECT_OPERATOR:
		for _, option := range []string{"function", "procedure"} {
			if function, ok := syntax.Option(stmt.Definition, option); ok {
				s.operators[name] = append(s.operators[name], objectName(function))
			}
		}
	default:
	}
}

func (s *Schema) createSchema(stmt *ast.CreateSchemaStmt) error {
	outer := s.searchPath
	defer func() { s.searchPath = outer }()
	s.searchPath = append([]string{stmt.Schemaname}, outer...)
	for _, element := range stmt.SchemaElts {
		if err := s.apply(element); err != nil {
			return err
		}
	}
	return nil
}

func (s *Schema) set(stmt *ast.VariableSetStmt) {
	if stmt.Name != "search_path" {
		return
	}
	s.searchPath = nil
	for _, arg := range stmt.Args {
		if name := arg.GetAConst().GetSval().GetSval(); name != "" && name != "$user" {
			s.searchPath = append(s.searchPath, name)
		}
	}
	if len(s.searchPath) == 0 {
		s.resetSearchPath()
	}
}

// create adds a relation. It returns nil if IF NOT EXISTS makes the statement do nothing.
func (s *Schema) create(name *ast.RangeVar, kind Kind, ifNotExists bool) *Relation {
	relation := &Relation{Schema: name.Schemaname, Name: name.Relname, Kind: kind}
	if name.Relpersistence == "t" {
		relation.Schema = "pg_temp"
		relation.Kind = TemporaryTable
	}
	if relation.Schema == "" {
		relation.Schema = s.searchPath[0]
	}
	if earlier := s.exactly(relation.Schema, relation.Name); earlier != nil {
		if ifNotExists {
			return nil
		}
		s.dropRelation(earlier)
	}
	s.Relations = append(s.Relations, relation)
	s.byName[relation.Name] = append(s.byName[relation.Name], relation)
	return relation
}

// mustFind returns a relation that a statement needs.
func (s *Schema) mustFind(name *ast.RangeVar) (*Relation, error) {
	relation := s.Find(name.Schemaname, name.Relname)
	if relation == nil {
		return nil, fmt.Errorf("no earlier statement creates %s", name.Relname)
	}
	return relation, nil
}

func (s *Schema) createView(stmt *ast.ViewStmt) {
	body := &ViewBody{
		Query:   stmt.Query.GetSelectStmt(),
		Aliases: syntax.Strings(stmt.Aliases),
		Sources: map[*ast.RangeVar]Source{},
	}
	syntax.Inspect(stmt.Query, func(node syntax.Message) bool {
		if name, ok := node.(*ast.RangeVar); ok {
			if relation := s.Find(name.Schemaname, name.Relname); relation != nil {
				body.Sources[name] = relation.Source()
			}
		}
		return true
	})
	view := s.create(stmt.View, View, stmt.Replace)
	if view == nil {
		// OR REPLACE keeps the view's triggers, and the views that are built on it.
		view = s.Find(stmt.View.Schemaname, stmt.View.Relname)
	}
	view.View = body
}
