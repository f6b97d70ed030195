// Package locallibrary is examples/sqlc with local= added to its wrap directive.
package locallibrary

import (
	"github.com/jackc/pgx/v5"

	library "github.com/cachegen/cachegen/examples/sqlc"
)

//go:generate go tool cachegen

//cache:schema ../../examples/sqlc/schema.sql

// Store is sqlc's interface.
//
//cache:wrap sqlc ttl=5m local=1m notfound=errNoRows
type Store interface{ library.Querier }

var errNoRows = pgx.ErrNoRows
