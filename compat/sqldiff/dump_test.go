package sqldiff_test

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os/exec"
	"slices"
	"testing"

	"github.com/cachegen/cachegen/compat/internal/pgtest"
	"github.com/cachegen/cachegen/compat/sqldiff/world"
	"github.com/cachegen/cachegen/generator/pg/schema"
	"github.com/cachegen/cachegen/generator/tables"
)

// A dump is PostgreSQL's own account of what the migrations come to.
func TestMigrationsAndTheirDumpAgree(t *testing.T) {
	for seed := range uint64(3) {
		migrations := world.New(seed).Files(seed)["schema.sql"]
		address, err := url.Parse(pgtest.Server(t))
		check(t, err)
		address.Path = pgtest.Connect(t, migrations, nil).Config().Database
		dump, err := exec.CommandContext(t.Context(), "pg_dump", "--schema-only", address.String()).Output()
		check(t, err)
		if got, want := summarize(t, migrations), summarize(t, string(dump)); got != want {
			t.Errorf("seed %d:\nmigrations %s\ndump       %s", seed, got, want)
		}
	}
}

func summarize(t *testing.T, ddl string) string {
	parsed, problem := schema.Parse("schema.sql", ddl)
	if problem != nil {
		t.Fatal(problem)
	}
	summary := parsed.Tables()
	slices.SortFunc(summary.Cascades, func(a, b tables.Cascade) int { return cmp.Compare(a.Child, b.Child) })
	text, err := json.Marshal(summary)
	check(t, err)
	return string(text)
}
