package schema

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"
	"github.com/sqlc-dev/oliphant/parser"

	"github.com/cachegen/cachegen/generator/pg/syntax"
)

// A body is what a function's code does.
type body struct {
	level   Level       // without the functions that it calls
	trees   []*ast.Node // its statements and expressions
	sets    []string    // columns of NEW
	setsAll bool
}

var opaque = body{level: RunsAnything, setsAll: true}

func analyseBody(stmt *ast.CreateFunctionStmt) body {
	var b body
	if stmt.SqlBody != nil {
		b.addTree(stmt.SqlBody)
		return b
	}
	language, _ := syntax.Option(stmt.Options, "language")
	code, _ := syntax.Option(stmt.Options, "as")
	text := syntax.Last(code.GetList().GetItems())
	switch strings.ToLower(objectName(language)) {
	case "sql":
		b.addSQL(text)
	case "plpgsql":
		b.addPLpgSQL(stmt, text)
	default:
		return opaque
	}
	return b
}

func (b *body) addSQL(text string) {
	tree, err := parser.ParseToTree(text)
	if err != nil {
		*b = opaque
		return
	}
	for _, stmt := range tree.Stmts {
		b.addTree(stmt.Stmt)
	}
}

func (b *body) addTree(tree *ast.Node) {
	b.trees = append(b.trees, tree)
	syntax.Inspect(tree, func(node syntax.Message) bool {
		switch node.(type) {
		case *ast.SelectStmt, *ast.ReturnStmt:
		case *ast.RangeVar, *ast.NotifyStmt, *ast.LockStmt:
			b.level = max(b.level, Varies)
		case *ast.InsertStmt, *ast.UpdateStmt, *ast.DeleteStmt, *ast.MergeStmt, *ast.TruncateStmt,
			*ast.RefreshMatViewStmt:
			b.level = max(b.level, Writes)
		case *ast.IntoClause:
			b.level = RunsAnything
		default:
			if strings.HasSuffix(syntax.Kind(node), "Stmt") {
				b.level = RunsAnything
			}
		}
		return true
	})
}

var (
	// plainStatements do nothing but evaluate their expressions and queries.
	plainStatements = set(`assert assign block case execsql exit foreach_a fori fors if loop perform raise
		return return_next while`)

	assignment = regexp.MustCompile(`(?s)^((?:"[^"]*"|[^":=])*):?=(.*)$`)
	newColumn  = regexp.MustCompile(`^(?i:new)\s*\.\s*(?:"([^"]+)"|([a-zA-Z_][a-zA-Z0-9_]*))\s*(?:[.\[].*)?$`)
	variable   = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)
	returns    = regexp.MustCompile(`(?i)\breturn\b\s*([^;]*);`)
	alias      = regexp.MustCompile(`(?i)\balias\s+for\b`)
	comments   = regexp.MustCompile(`(?m)^\s*--.*$`)
)

func (b *body) addPLpgSQL(stmt *ast.CreateFunctionStmt, code string) {
	var tree any
	if text, err := parsePLpgSQL(stmt); err != nil || json.Unmarshal([]byte(text), &tree) != nil {
		*b = opaque
		return
	}
	b.addJSON("", tree)

	// The tree does not say which variable a RETURN gives back, or which names are aliases.
	b.setsAll = b.setsAll || alias.MatchString(code)
	for _, match := range returns.FindAllStringSubmatch(comments.ReplaceAllString(code, ""), -1) {
		switch strings.ToLower(strings.Join(strings.Fields(match[1]), "")) {
		case "new", "old", "null", "coalesce(new,old)":
		default:
			b.setsAll = true
		}
	}
}

func parsePLpgSQL(stmt *ast.CreateFunctionStmt) (string, error) {
	node := &ast.Node{Node: &ast.Node_CreateFunctionStmt{CreateFunctionStmt: stmt}}
	text, err := oliphant.Deparse(&ast.ParseResult{Stmts: []*ast.RawStmt{{Stmt: node}}})
	if err != nil {
		return "", err
	}
	text, err = parser.ParsePlPgSqlToJSON(text)
	// Like libpg_query, the parser closes a brace too many after each of a trigger's TG_ variables.
	return strings.ReplaceAll(text, ",{}}", ",{}"), err
}

// addJSON visits a value of the PL/pgSQL tree, which is found under the given key.
func (b *body) addJSON(key string, value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			b.addJSON(key, element)
		}
	case map[string]any:
		if kind, ok := strings.CutPrefix(key, "PLpgSQL_stmt_"); ok && !plainStatements[kind] {
			// RETURN QUERY is plain too, unless it has EXECUTE.
			if kind != "return_query" || value["dynquery"] != nil {
				b.level = RunsAnything
				b.setsAll = true
			}
		}
		switch key {
		case "PLpgSQL_expr":
			query, _ := value["query"].(string)
			mode, _ := value["parseMode"].(float64)
			b.addExpression(query, int(mode))
		case "PLpgSQL_stmt_foreach_a":
			b.setsAll = true // The tree does not name its target.
		case "target", "var":
			b.addTargets(value)
		}
		for inner, element := range value {
			b.addJSON(inner, element)
		}
	}
}

func (b *body) addExpression(text string, parseMode int) {
	const statement, expression = 0, 2 // The modes above these are assignments.
	switch parts := assignment.FindStringSubmatch(text); {
	case parseMode == statement:
		b.addSQL(text)
	case parseMode == expression:
		b.addSQL("SELECT " + text)
	case parts != nil:
		b.addTarget(parts[1])
		b.addSQL("SELECT " + parts[1] + ", " + parts[2])
	default:
		*b = opaque
	}
}

// addTargets takes the variables of an INTO or a FOR.
func (b *body) addTargets(target map[string]any) {
	for _, held := range target {
		datum, _ := held.(map[string]any)
		fields, isRow := datum["fields"].([]any)
		if !isRow {
			name, _ := datum["refname"].(string)
			b.addTarget(name)
		}
		for _, field := range fields {
			described, _ := field.(map[string]any)
			name, _ := described["name"].(string)
			// These names have lost their quotes, so either case may be meant.
			b.addTarget(name)
			b.sets = append(b.sets, strings.TrimPrefix(name, "new."))
		}
	}
}

// addTarget takes the left side of an assignment. Any but a plain variable or a column of NEW
// could reach every column: OLD can be returned in NEW's place, and a label can qualify NEW.
func (b *body) addTarget(target string) {
	target = strings.TrimSpace(target)
	if match := newColumn.FindStringSubmatch(target); match != nil {
		b.sets = append(b.sets, match[1]+strings.ToLower(match[2]))
		return
	}
	record := strings.EqualFold(target, "new") || strings.EqualFold(target, "old")
	b.setsAll = b.setsAll || record || !variable.MatchString(target)
}
