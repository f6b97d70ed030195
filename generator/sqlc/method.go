package sqlc

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/pg/query"
)

// A method is a query, and how its Go method runs it.
type method struct {
	query.Call
	kind string // as in "one"

	names map[string]string // of the parameters: sqlc's, to those that directives use
}

func (m *method) isBatch() bool { return strings.HasPrefix(m.kind, "batch") }

var (
	errShape = errors.New("sqlc wrote it in a form that cachegen does not know; " +
		"declare it again in the interface, with its tables or with //cache:pass")

	kindComment = regexp.MustCompile(`^-- name: \S+ :(\w+)`)
	// runners are the methods that take a query and then its arguments: pgx's, database/sql's,
	// those that sqlc adds for prepared statements, and a batch's.
	runners = []string{
		"QueryRow", "Query", "Exec", "QueryRowContext", "QueryContext", "ExecContext",
		"queryRow", "query", "exec", "Queue",
	}
)

// method finds the method of Queries that has the name and signature of an interface's, or nil.
func (s *source) method(wanted *types.Func) (*method, error) {
	decl := s.methods["Queries."+wanted.Name()]
	if decl == nil {
		return nil, nil
	}
	m := &method{}
	m.nameParams(decl, wanted.Signature())
	called := calls(decl)
	if copying := called["CopyFrom"]; copying != nil {
		return s.copyFrom(m, decl, copying)
	}
	for _, runner := range runners {
		if called[runner] == nil {
			continue
		}
		args := called[runner].Args
		at := slices.IndexFunc(args, func(arg ast.Expr) bool { return s.sql(arg) != "" })
		if at < 0 {
			// MySQL and SQLite build the query at run time for sqlc.slice, and MySQL for :copyfrom.
			return nil, errors.New("its SQL is not a constant, as it always is for PostgreSQL; for another engine, " +
				"take sqlc off //cache:wrap, and declare each query's tables with reads=, insert, update and delete")
		}
		m.SQL = s.sql(args[at])
		kind := kindComment.FindStringSubmatch(m.SQL)
		if kind == nil {
			return nil, errShape
		}
		m.kind = kind[1]
		if m.isBatch() {
			m.readBatch(decl)
		} else {
			m.readArguments(args[at+1:], called["Scan"])
		}
		return m, nil
	}
	return nil, nil // It is WithTx or Close.
}

// reserved are the names that mean something else in a directive's expression.
var reserved = regexp.MustCompile(`^(_|ctx|each|nil|true|false|ret[0-9]*)?$`)

func (m *method) nameParams(decl *ast.FuncDecl, signature *types.Signature) {
	m.names = map[string]string{}
	position := 0 // without the context
	index := 0
	for _, field := range decl.Type.Params.List {
		for _, name := range field.Names {
			param := signature.Params().At(index)
			index++
			if gotypes.IsContext(param.Type()) {
				continue
			}
			m.names[name.Name] = param.Name()
			if reserved.MatchString(param.Name()) {
				m.names[name.Name] = model.PositionalName(position)
			}
			position++
		}
	}
}

func (m *method) readArguments(args []ast.Expr, scan *ast.CallExpr) {
	for _, arg := range args {
		var expression string
		if root, fields := path(arg); m.names[root] != "" {
			expression = m.names[root] + fields
		}
		m.Params = append(m.Params, expression)
	}
	if scan == nil {
		return
	}
	m.FirstRow = m.kind == "one"
	row := "each(ret)"
	if m.FirstRow {
		row = "ret"
	}
	for _, target := range scan.Args {
		var expression string
		if root, fields := path(target); root != "" {
			expression = row + fields
		}
		m.Results = append(m.Results, expression)
	}
}

// readBatch reads: for _, a := range arg { vals := []any{a.X, a.Y}; batch.Queue(query, vals...) }.
func (m *method) readBatch(decl *ast.FuncDecl) {
	m.NoResults = true
	for _, statement := range decl.Body.List {
		loop, ok := statement.(*ast.RangeStmt)
		if !ok {
			continue
		}
		list, _ := path(loop.X)
		element, _ := path(loop.Value)
		for _, value := range elements(loop.Body) {
			var expression string
			if root, fields := path(value); root == element && m.names[list] != "" {
				expression = "each(" + m.names[list] + ")" + fields
			}
			m.Params = append(m.Params, expression)
		}
	}
}

// copyFrom reads CopyFrom(ctx, table, columns, &iterator{rows: arg}) as an INSERT of each row.
func (s *source) copyFrom(m *method, decl *ast.FuncDecl, call *ast.CallExpr) (*method, error) {
	if len(call.Args) != 4 {
		return nil, errShape
	}
	values := s.methods[typeName(call.Args[3])+".Values"]
	if values == nil {
		return nil, errShape
	}
	params := decl.Type.Params.List
	rows := m.names[params[len(params)-1].Names[0].Name]
	var placeholders []string
	for i, value := range elements(values.Body) {
		var expression string
		_, fields := path(value)
		if field, ok := strings.CutPrefix(fields, ".rows[]"); ok {
			expression = "each(" + rows + ")" + field
		}
		m.Params = append(m.Params, expression)
		placeholders = append(placeholders, fmt.Sprint("$", i+1))
	}
	m.kind = "copyfrom"
	m.NoResults = true
	m.SQL = fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)",
		identifiers(call.Args[1], "."), identifiers(call.Args[2], ", "), strings.Join(placeholders, ", "))
	return m, nil
}

// elements returns those of the first composite literal in a node.
func elements(root ast.Node) []ast.Expr {
	for node := range ast.Preorder(root) {
		if literal, ok := node.(*ast.CompositeLit); ok {
			return literal.Elts
		}
	}
	return nil
}

func identifiers(list ast.Expr, separator string) string {
	var quoted []string
	for _, element := range elements(list) {
		quoted = append(quoted, `"`+strings.ReplaceAll(stringValue(element), `"`, `""`)+`"`)
	}
	return strings.Join(quoted, separator)
}
