// Package query works out which rows a PostgreSQL statement reads or changes.
//
// It gives each mention of a table its own terms, one for each column, and records the equalities
// that restrict them. Following those from the parameters gives the values that rows must have to
// matter; following them from the result gives the values of the rows that are shown.
//
// It never guesses. A read that it does not understand is not cached, and such a write is opaque.
package query

import (
	"fmt"

	"github.com/sqlc-dev/oliphant/ast"
	"github.com/sqlc-dev/oliphant/parser"

	"github.com/cachegen/cachegen/generator/pg/schema"
	"github.com/cachegen/cachegen/generator/pg/syntax"
	"github.com/cachegen/cachegen/generator/tables"
)

// A Call is a statement, and how a Go method runs it.
type Call struct {
	SQL string
	// Params has the Go expression for $1, $2 and so on, and Results the one for each column
	// of the result, in directive syntax. Any of them may be empty or missing.
	Params, Results []string
	// FirstRow is set if the method returns the first row only.
	FirstRow bool
	// NoResults is set if the method could not return rows, as one that runs a COPY or a batch.
	NoResults bool
}

// An Analysis is what a statement does.
type Analysis struct {
	// Statement has the occurrences of a read that can be cached, or the changes of a write.
	tables.Statement
	// NotCached says why the result cannot be cached, as in "it locks rows". It is empty if it can.
	NotCached string
	// Opaque says why the statement may make changes beyond those listed. It is empty if it cannot.
	Opaque string
	// Checksum covers the statement and the views that it goes through.
	Checksum uint64
}

// maxOccurrences bounds the work on views and CTEs that each name another several times.
const maxOccurrences = 500

// An analyzer holds the state of the analysis of one statement.
type analyzer struct {
	Analysis
	call   Call
	schema *schema.Schema

	occurrences []*occurrence
	expansions  int    // of views and CTEs
	unclear     string // the first thing that was not understood
	unknownCall string // harmless in a read, which is then not cached
	writes      bool
}

// Analyze returns an error only if the statement is not PostgreSQL.
func Analyze(s *schema.Schema, call Call) (Analysis, error) {
	tree, err := parser.ParseToTree(call.SQL)
	if err != nil {
		return Analysis{}, err
	}
	if last := lastParam(tree); last < len(call.Params) {
		// Another engine's ? can be read as an operator.
		return Analysis{}, fmt.Errorf("it has no $%d for its last argument", len(call.Params))
	}
	a := &analyzer{call: call, schema: s}
	a.Derived = true
	a.Checksum = syntax.Checksum(0, tree)
	if len(tree.Stmts) != 1 {
		a.opaque("it has %d statements", len(tree.Stmts))
		return a.Analysis, nil
	}
	a.statement(tree.Stmts[0].Stmt)
	switch {
	case a.writes && a.unclear != "":
		// What was worked out may rest on the part that was not understood.
		a.Changes = withoutValues(a.Changes)
		a.opaque("%s", a.unclear)
	case a.writes:
		a.notCached("it writes")
	}
	if a.NotCached != "" {
		a.Occurrences = nil
	}
	return a.Analysis, nil
}

func lastParam(tree *ast.ParseResult) int {
	last := 0
	syntax.Inspect(tree, func(node syntax.Message) bool {
		if param, ok := node.(*ast.ParamRef); ok {
			last = max(last, int(param.Number))
		}
		return true
	})
	return last
}

func (a *analyzer) statement(node *ast.Node) {
	a.checkCalls(node)
	switch stmt := syntax.Unwrap(node).(type) {
	case *ast.SelectStmt:
		a.read(a.selectStmt(stmt, &scope{}))
	case *ast.InsertStmt, *ast.UpdateStmt, *ast.DeleteStmt, *ast.MergeStmt:
		a.write(stmt, &scope{}, true)
	case *ast.TruncateStmt:
		a.truncate(stmt)
	case *ast.CallStmt:
		a.writes = true
	case *ast.NotifyStmt, *ast.ListenStmt, *ast.UnlistenStmt, *ast.LockStmt, *ast.VariableSetStmt,
		*ast.VariableShowStmt, *ast.ConstraintsSetStmt, *ast.RefreshMatViewStmt, *ast.VacuumStmt:
		a.notCached("it is not a SELECT")
	default:
		a.opaque("cachegen does not understand this kind of statement (%s)", syntax.Kind(stmt))
	}
	if a.writes && a.unknownCall != "" {
		a.opaque("%s", a.unknownCall)
	}
}

// checkCalls looks at the functions that a statement or a view calls.
func (a *analyzer) checkCalls(tree syntax.Message) {
	switch effect := a.schema.Effect(tree); effect.Level {
	case schema.Pure:
	case schema.Varies:
		a.notCached("it uses %s, whose value can change without a write", effect.Cause)
	case schema.Unknown:
		a.unknownCall = fmt.Sprintf("it calls %s, and cachegen cannot tell what that does", effect.Cause)
		a.notCached("%s", a.unknownCall)
	default:
		a.opaque("it calls %s, which may write tables", effect.Cause)
	}
}

func (a *analyzer) notCached(format string, args ...any) {
	if a.NotCached == "" {
		a.NotCached = fmt.Sprintf(format, args...)
	}
}

func (a *analyzer) opaque(format string, args ...any) {
	a.notCached(format, args...)
	if a.Opaque == "" {
		a.Opaque = fmt.Sprintf(format, args...)
	}
}

func (a *analyzer) notUnderstood(format string, args ...any) {
	a.notCached(format, args...)
	if a.unclear == "" {
		a.unclear = fmt.Sprintf(format, args...)
	}
}

func withoutValues(changes []tables.Change) []tables.Change {
	for i := range changes {
		changes[i].Old = nil
		changes[i].New = nil
	}
	return changes
}
