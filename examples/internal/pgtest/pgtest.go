// Package pgtest gives each test of the examples its own schema on the PostgreSQL server at CACHEGEN_POSTGRES_URL.
package pgtest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"strings"
	"testing"
)

// Open creates a schema with the tables of the file schema.sql, and returns a handle and a URL for it. The test must
// import pgx's stdlib.
func Open(t *testing.T) (*sql.DB, string) {
	t.Helper()
	server := os.Getenv("CACHEGEN_POSTGRES_URL")
	if server == "" {
		t.Skip("CACHEGEN_POSTGRES_URL is not set; .ci/postgres starts a server and sets it")
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal("CACHEGEN_POSTGRES_URL is not a URL")
	}
	tables, err := os.ReadFile("schema.sql")
	if err != nil {
		t.Fatal(err)
	}

	schema := "test_" + strings.ToLower(rand.Text())
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	db, err := sql.Open("pgx", address.String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, err := db.ExecContext(context.WithoutCancel(t.Context()), "DROP SCHEMA IF EXISTS "+schema+" CASCADE"); err != nil {
			t.Error(err)
		}
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	if _, err := db.ExecContext(t.Context(), "CREATE SCHEMA "+schema+";"+string(tables)); err != nil {
		t.Fatal(err)
	}
	return db, address.String()
}
