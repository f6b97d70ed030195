// Package sqlckinds caches what sqlc writes for every kind of query, under most of its options.
// The two stores share their tables, so each one's writes evict the other's reads.
//
// After changing the SQL, run sqlc and then cachegen:
//
//	CGO_ENABLED=0 go run github.com/sqlc-dev/sqlc/cmd/sqlc@v1.31.1 generate
//	go generate
package sqlckinds

import (
	"context"

	"github.com/cachegen/cachegen/compat/sqlckinds/pgxdb"
	"github.com/cachegen/cachegen/compat/sqlckinds/stddb"
)

//go:generate go tool cachegen

//cache:schema migrations db=league

// PGX takes its connection as an argument of each method.
//
//cache:wrap sqlc db=league notfound=pgx.ErrNoRows ignore=db
type PGX interface{ pgxdb.Querier }

// Std uses database/sql and prepared statements.
//
//cache:wrap sqlc db=league notfound=sql.ErrNoRows
type Std interface {
	stddb.Querier

	//cache:get ttl=1h
	CountTransfers(ctx context.Context) (int64, error)
}
