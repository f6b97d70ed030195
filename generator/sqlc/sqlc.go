// Package sqlc describes the methods that sqlc generated, as table directives would.
//
// It reads sqlc's Go and not its configuration or its queries. The Go has the final SQL, the
// expression for each parameter and the field for each column, so renames and overrides need no care.
package sqlc

import (
	"fmt"
	"go/types"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/pg/query"
	"github.com/cachegen/cachegen/generator/pg/schema"
	"github.com/cachegen/cachegen/generator/tables"
)

// A Database is a loaded schema. It is not safe for concurrent use.
type Database struct {
	schema   *schema.Schema
	packages map[string]*source // by directory
}

// Load reads files of DDL and directories of migrations. A problem with a path itself has no position.
func Load(paths []string) (*Database, *diag.Diagnostic) {
	loaded, problem := schema.Load(paths...)
	if problem != nil {
		return nil, problem
	}
	return &Database{schema: loaded, packages: map[string]*source{}}, nil
}

// Schema returns a new summary of the schema.
func (db *Database) Schema() *tables.Schema { return db.schema.Tables() }

// Checksum changes when any statement of the schema does.
func (db *Database) Checksum() uint64 { return db.schema.Checksum }

// A Query is what one of sqlc's methods does. It is a write if it has Changes or is Opaque.
type Query struct {
	query.Analysis
	// Deferred is set for a :batch method, whose statements finish after it has returned.
	Deferred bool
}

// Describe analyses the method of that name which sqlc generated in dir. It returns nil if there is none.
func (db *Database) Describe(dir string, method *types.Func) (*Query, error) {
	if db.packages[dir] == nil {
		parsed, err := parseDirectory(dir)
		if err != nil {
			return nil, err
		}
		db.packages[dir] = parsed
	}
	found, err := db.packages[dir].method(method)
	if found == nil {
		return nil, err
	}
	analysis, err := query.Analyze(db.schema, found.Call)
	if err != nil {
		return nil, fmt.Errorf("its SQL is not PostgreSQL (%w); for another engine, take sqlc off //cache:wrap, "+
			"and declare each query's tables with reads=, insert, update and delete", err)
	}
	if analysis.NotCached == "" && found.kind != "one" && found.kind != "many" {
		analysis.NotCached = "a :" + found.kind + " method does not return its rows as values"
		analysis.Occurrences = nil
	}
	return &Query{Analysis: analysis, Deferred: found.isBatch()}, nil
}
