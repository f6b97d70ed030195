package build

import (
	"go/token"

	"github.com/cachegen/cachegen/generator/tables"
)

// An sqlSchema is a database's DDL, as the SQL analysis knows it.
type sqlSchema struct{}

// loadSQLSchema reads files and directories of migrations. It reports their problems.
func (b *builder) loadSQLSchema(pos token.Pos, paths []string) *sqlSchema {
	b.errorf(pos, "this build cannot read the schema in %s; remove the directive", paths[0])
	return nil
}

func (*sqlSchema) tables() *tables.Schema { return &tables.Schema{} }

// describeQuery returns nil for a method that sqlc did not generate.
func (m *method) describeQuery(*sqlSchema) *query { return nil }
