// Package pgtest gives each test its own database on the PostgreSQL server at CACHEGEN_POSTGRES_URL.
package pgtest

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Server returns the server's URL, or skips the test.
func Server(t *testing.T) string {
	t.Helper()
	url := os.Getenv("CACHEGEN_POSTGRES_URL")
	if url == "" {
		t.Skip("CACHEGEN_POSTGRES_URL is not set; .ci/postgres starts a server and sets it")
	}
	return url
}

// Connect creates a database, runs the DDL in it, and returns a connection. The tracer may be nil.
func Connect(t *testing.T, ddl string, tracer pgx.QueryTracer) *pgx.Conn {
	t.Helper()
	config, err := pgx.ParseConfig(Server(t))
	if err != nil {
		t.Fatal("CACHEGEN_POSTGRES_URL is not a PostgreSQL URL")
	}
	name := "test_" + strings.ToLower(rand.Text())
	server := connect(t, config)
	exec(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { exec(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })

	config = config.Copy()
	config.Database = name
	config.Tracer = tracer
	config.RuntimeParams["synchronous_commit"] = "off"
	conn := connect(t, config)
	exec(t, conn, ddl)
	return conn
}

func connect(t *testing.T, config *pgx.ConnConfig) *pgx.Conn {
	t.Helper()
	conn, err := pgx.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := conn.Close(context.WithoutCancel(t.Context())); err != nil {
			t.Error(err)
		}
	})
	return conn
}

func exec(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	if _, err := conn.Exec(context.WithoutCancel(t.Context()), sql); err != nil {
		t.Fatal(err)
	}
}

// A Counter is a tracer that counts the statements that reach PostgreSQL.
type Counter struct{ atomic.Int64 }

// TraceQueryStart counts one statement.
func (c *Counter) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	c.Add(1)
	return ctx
}

// TraceQueryEnd does nothing.
func (*Counter) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
