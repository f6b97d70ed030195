package schema

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sqlc-dev/oliphant/ast"
	"github.com/sqlc-dev/oliphant/parser"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/pg/syntax"
)

const dumpRemedy = "point //cache:schema at the output of pg_dump --schema-only instead"

// Load replays the files, and the migrations in the directories, in order. It stops at the first
// problem, since what follows would rest on it. A problem with a path itself has no position.
func Load(paths ...string) (*Schema, *diag.Diagnostic) {
	s := newSchema()
	for _, path := range paths {
		files, err := sqlFiles(path)
		if err != nil {
			return nil, &diag.Diagnostic{Message: err.Error()}
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				return nil, &diag.Diagnostic{Message: err.Error()}
			}
			if problem := s.replay(file, text); problem != nil {
				return nil, problem
			}
		}
	}
	s.resetSearchPath()
	return s, nil
}

// Parse is Load for the text of one file.
func Parse(filename, text string) (*Schema, *diag.Diagnostic) {
	s := newSchema()
	if problem := s.replay(filename, []byte(text)); problem != nil {
		return nil, problem
	}
	s.resetSearchPath()
	return s, nil
}

func newSchema() *Schema {
	return &Schema{
		byName:           map[string][]*Relation{},
		functions:        map[string][]*Function{},
		operators:        map[string][]string{},
		types:            map[string]Type{},
		nondeterministic: map[string]bool{},
		searchPath:       []string{defaultSchema},
	}
}

// resetSearchPath undoes SET search_path, which the connections that run queries never saw.
func (s *Schema) resetSearchPath() { s.searchPath = []string{defaultSchema} }

var (
	version     = regexp.MustCompile(`^[Vv]?0*([0-9]+)`)
	goMigration = regexp.MustCompile(`^[0-9]+_.*\.go$`)
)

// sqlFiles lists a directory's migrations in the order in which they run.
func sqlFiles(path string) ([]string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not there; name a file of DDL or a directory of migrations, "+
			"relative to this file", filepath.Base(path))
	}
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		file := filepath.Join(path, entry.Name())
		switch {
		case entry.IsDir(), name[0] == '.', strings.HasSuffix(name, ".down.sql"), name == "down.sql":
		case goMigration.MatchString(name) && !strings.HasSuffix(name, "_test.go"):
			return nil, fmt.Errorf("%s is a migration in Go, which cachegen cannot follow; %s", file, dumpRemedy)
		case strings.HasSuffix(name, ".sql"):
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no .sql files; name the directory that holds the migrations", path)
	}
	slices.SortStableFunc(files, compareVersions)
	return files, nil
}

// compareVersions puts 9_a.sql before 10_b.sql, as migration tools do. Files with no number go last.
func compareVersions(a, b string) int {
	first := version.FindStringSubmatch(filepath.Base(a))
	second := version.FindStringSubmatch(filepath.Base(b))
	if first == nil || second == nil {
		return cmp.Compare(len(second), len(first))
	}
	return cmp.Or(cmp.Compare(len(first[1]), len(second[1])), cmp.Compare(first[1], second[1]))
}

var (
	// The markers are those of goose, sql-migrate, dbmate and tern.
	upMarker   = regexp.MustCompile(`(?i)^\s*--\s*(\+goose\s+|\+migrate\s+|migrate:)up\b`)
	downMarker = regexp.MustCompile(
		`(?i)^\s*--(\s*(\+goose\s+|\+migrate\s+|migrate:)down\b|-- create above / drop below ----)`)
	psqlCommand = regexp.MustCompile(`^\\(restrict|unrestrict|connect)\b`)
)

// upPart blanks what does not run in a migration upwards, so that positions stay as they are.
func upPart(text []byte) string {
	var kept strings.Builder
	down := false
	for line := range bytes.Lines(text) {
		down = downMarker.Match(line) || down && !upMarker.Match(line)
		if down || psqlCommand.Match(line) {
			kept.WriteString("\n")
		} else {
			kept.Write(line)
		}
	}
	return kept.String()
}

func (s *Schema) replay(filename string, content []byte) *diag.Diagnostic {
	text := upPart(bytes.TrimPrefix(content, []byte("\ufeff")))
	problemAt := func(offset int, message string) *diag.Diagnostic {
		before := text[:offset]
		return &diag.Diagnostic{Message: message, Pos: token.Position{
			Filename: filename,
			Line:     1 + strings.Count(before, "\n"),
			Column:   offset - strings.LastIndexByte(before, '\n'),
		}}
	}
	if offset := strings.IndexByte(text, 0); offset >= 0 {
		return problemAt(offset, "this file has a zero byte, as UTF-16 does; save it as UTF-8")
	}
	tree, err := parser.ParseToTree(text)
	if err != nil {
		return problemAt(errorOffset(text, err), err.Error()+"; //cache:schema reads PostgreSQL only, "+
			"so for another engine leave it out, and declare tables with reads=, insert, update and delete")
	}
	s.Checksum = syntax.Checksum(s.Checksum, tree)
	for _, stmt := range tree.Stmts {
		if err := s.apply(stmt.Stmt); err != nil {
			return problemAt(start(text, stmt), err.Error()+"; "+dumpRemedy)
		}
	}
	return nil
}

// errorOffset converts the parser's position, which counts characters from 1.
func errorOffset(text string, err error) int {
	offset := 0
	if syntaxError, ok := errors.AsType[*parser.Error](err); ok {
		for range syntaxError.Cursorpos - 1 {
			_, size := utf8.DecodeRuneInString(text[offset:])
			offset += size
		}
	}
	return offset
}

var leadingComments = regexp.MustCompile(`^(?s:\s|--[^\n]*|/\*.*?\*/)*`)

func start(text string, stmt *ast.RawStmt) int {
	offset := int(stmt.StmtLocation)
	return offset + len(leadingComments.FindString(text[offset:]))
}
