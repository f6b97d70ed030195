// Package sqldiff_test checks the evictions that are derived from SQL against PostgreSQL itself.
package sqldiff_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/cachegen/cachegen/compat/internal/pgtest"
	"github.com/cachegen/cachegen/compat/sqldiff/world"
	"github.com/cachegen/cachegen/generator"
)

var (
	first  = flag.Uint64("seed", 1, "the first seed")
	worlds = flag.Uint64("worlds", 2, "how many seeds to try")
)

// Each world is a package with a random schema and random queries, which is generated, built and tested.
func TestCacheAgreesWithPostgreSQL(t *testing.T) {
	pgtest.Server(t)
	for seed := *first; seed < *first+*worlds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			// The go command leaves this directory out of ./..., and its name is fixed so that builds are cached.
			dir := filepath.Join("_worlds", fmt.Sprint("seed", seed))
			generate(t, dir, world.New(seed).Files(seed))
			test := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-count=1", "-v", "./"+dir)
			output, err := test.CombinedOutput()
			t.Logf("%s", output)
			if err != nil {
				t.Fatalf("%v; the world is kept in %s", err, dir)
			}
			check(t, os.RemoveAll(dir))
		})
	}
}

func generate(t *testing.T, dir string, files map[string]string) {
	check(t, os.RemoveAll(dir))
	check(t, os.MkdirAll(dir, 0o700))
	for name, text := range files {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	result, err := generator.Generate(generator.Config{Dir: dir})
	check(t, err)
	if len(result.Problems) > 0 {
		t.Fatal(result.Problems)
	}
	for _, file := range result.Files {
		// A run also covers other packages that use tables, and a mutant must not rewrite those.
		if filepath.Base(filepath.Dir(file.Path)) == filepath.Base(dir) {
			check(t, os.WriteFile(file.Path, file.New, 0o600))
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
