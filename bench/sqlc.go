package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Each table refers to an earlier one, so that deletes cascade several levels down.
const (
	sqlcTable = `CREATE TABLE t{n} (
	id bigserial PRIMARY KEY, parent_id bigint NOT NULL REFERENCES t{parent} ON DELETE CASCADE,
	name text NOT NULL, note text, rank int NOT NULL DEFAULT 0, created timestamptz NOT NULL DEFAULT now());
`
	sqlcQueries = `-- name: Get{n} :one
SELECT t.*, p.name AS parent FROM t{n} t JOIN t{parent} p ON p.id = t.parent_id WHERE t.id = $1;
-- name: List{n} :many
SELECT * FROM t{n} WHERE parent_id = $1 ORDER BY rank LIMIT {revision};
-- name: Add{n} :one
INSERT INTO t{n} (parent_id, name, note) VALUES ($1, $2, $3) RETURNING *;
-- name: Rename{n} :exec
UPDATE t{n} SET name = $2 WHERE id = $1;
-- name: Drop{n} :exec
DELETE FROM t{n} WHERE id = $1;
`
	sqlcConfig = `version: "2"
sql:
  - engine: postgresql
    schema: schema.sql
    queries: query.sql
    gen: {go: {package: db, out: ., emit_interface: true}}
`
	sqlcStore = `package db

//cache:schema schema.sql

//cache:wrap sqlc notfound=sql.ErrNoRows
type Store interface{ Querier }
`
)

// writeSQL makes a package with five queries for each table. The revision changes some of them.
func (p project) writeSQL(tables, revision int) (dir string) {
	var schema, queries strings.Builder
	for n := range tables {
		fill := strings.NewReplacer("{n}", fmt.Sprint(n), "{parent}", fmt.Sprint(n/3),
			"{revision}", fmt.Sprint(revision))
		schema.WriteString(fill.Replace(sqlcTable))
		queries.WriteString(fill.Replace(sqlcQueries))
	}
	dir = filepath.Join(p.dir, "db")
	p.check(os.MkdirAll(dir, 0o700))
	for name, text := range map[string]string{
		"schema.sql": schema.String(), "query.sql": queries.String(), "sqlc.yaml": sqlcConfig, "store.go": sqlcStore,
	} {
		p.check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

// againstSqlc runs the two tools one after the other, as a developer does who has edited a query.
func againstSqlc(r *rig) comparison {
	p := r.newProject()
	install := exec.Command("go", "install", "github.com/sqlc-dev/sqlc/cmd/sqlc@v1.31.1")
	install.Env = append(os.Environ(), "CGO_ENABLED=0", "GOBIN="+p.dir)
	if out, err := install.CombinedOutput(); err != nil {
		r.Fatalf("%s: %v\n%s", install, err, out)
	}
	revision := 0
	generate := func(tables int) (times []float64, lines int) {
		revision++
		dir := p.writeSQL(tables, revision)
		sqlc := p.exec(dir, filepath.Join(p.dir, "sqlc"), "generate")
		cachegen := p.exec(dir, p.cachegen)
		output, err := os.ReadFile(filepath.Join(dir, "store_cachegen.go"))
		r.check(err)
		return []float64{cachegen, sqlc}, bytes.Count(output, []byte("\n"))
	}
	_, few := generate(10)
	_, many := generate(100)
	figures := interleave(max(*rounds/5, 3), []string{"cachegen", "sqlc generate"}, func(tool int) float64 {
		times, _ := generate(100)
		return times[tool]
	})
	note := fmt.Sprintf("%d lines, %.1f times those for a tenth of the queries and tables",
		many, float64(many)/float64(few))
	return comparison{figures: figures, unit: " ms", lowerIsBetter: true, note: note}
}
