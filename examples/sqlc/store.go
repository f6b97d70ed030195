// Package library caches queries that sqlc generated for pgx. cachegen works out the evictions from
// the SQL, so no query has a directive. After changing schema.sql or query.sql, run sqlc and then cachegen:
//
//	CGO_ENABLED=0 go run github.com/sqlc-dev/sqlc/cmd/sqlc@v1.31.1 generate
//	go generate
package library

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cachegen/cachegen/runtime"
)

//go:generate go tool cachegen

//cache:schema schema.sql

// Store is sqlc's interface.
//
//cache:wrap sqlc ttl=5m notfound=pgx.ErrNoRows
type Store interface{ Querier }

// InTx runs body in a transaction. Its reads skip the cache, and its evictions follow the commit.
func InTx(ctx context.Context, pool *pgxpool.Pool, cache *runtime.Cache, body func(context.Context, Store) error) error {
	return cache.Tx(ctx, func(ctx context.Context) error {
		return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			return body(ctx, NewCachedStore(New(pool).WithTx(tx), cache))
		})
	})
}
