package guard

import (
	"context"
	"crypto/rand"
	"database/sql"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

// postgres is a schema of its own, in which note 1 has the text "old".
type postgres struct {
	pool *pgxpool.Pool
	db   *sql.DB
}

func newPostgres(t *testing.T, tracer pgx.QueryTracer) postgres {
	server := os.Getenv("CACHEGEN_POSTGRES_URL")
	if server == "" {
		t.Skip("CACHEGEN_POSTGRES_URL is not set; .ci/postgres starts a server and sets it")
	}
	schema := "test_" + strings.ToLower(rand.Text())
	config := must(pgxpool.ParseConfig(server))
	config.ConnConfig.RuntimeParams["search_path"] = schema
	config.ConnConfig.Tracer = tracer
	p := postgres{must(pgxpool.NewWithConfig(t.Context(), config)), stdlib.OpenDB(*config.ConnConfig)}
	t.Cleanup(func() {
		must(p.db.Exec("DROP SCHEMA " + schema + " CASCADE"))
		check(t, p.db.Close())
		p.pool.Close()
	})
	must(p.db.Exec("CREATE SCHEMA " + schema + "; CREATE TABLE notes (id bigint PRIMARY KEY, text text)"))
	must(p.db.Exec(insertNote, 1, "old"))
	return p
}

// sqlQueries holds a *sql.DB or a *sql.Tx, as the code that sqlc generates does.
type sqlQueries struct {
	db interface {
		QueryRowContext(context.Context, string, ...any) *sql.Row
		ExecContext(context.Context, string, ...any) (sql.Result, error)
	}
}

func (q sqlQueries) read(ctx context.Context, id int64) (text string, err error) {
	err = q.db.QueryRowContext(ctx, selectText, id).Scan(&text)
	return text, err
}

func (q sqlQueries) exec(ctx context.Context, statement string, id int64, text string) error {
	_, err := q.db.ExecContext(ctx, statement, id, text)
	return err
}

// pgxQueries holds a pool or a pgx.Tx.
type pgxQueries struct {
	db interface {
		QueryRow(context.Context, string, ...any) pgx.Row
		Exec(context.Context, string, ...any) (pgconn.CommandTag, error)
	}
}

func (q *pgxQueries) read(ctx context.Context, id int64) (text string, err error) {
	err = q.db.QueryRow(ctx, selectText, id).Scan(&text)
	return text, err
}

func (q *pgxQueries) exec(ctx context.Context, statement string, id int64, text string) error {
	_, err := q.db.Exec(ctx, statement, id, text)
	return err
}
