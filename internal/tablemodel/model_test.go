package tablemodel_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachegen/cachegen/generator"
	"github.com/cachegen/cachegen/internal/tablemodel"

	// The generated program uses these. Importing them makes go test run this again when they change.
	_ "github.com/cachegen/cachegen/internal/redistest"
	_ "github.com/cachegen/cachegen/runtime/cached"
	_ "github.com/cachegen/cachegen/runtime/tables"
)

var (
	firstSeed = flag.Uint64("model.seed", 1, "the first seed")
	seeds     = flag.Uint64("model.seeds", 1, "how many repositories to make up")
	writes    = flag.Int("model.writes", 800, "how many writes to make on each")
)

const (
	cachegen = "github.com/cachegen/cachegen"
	// The module's path lets it import cachegen's internal packages.
	module = cachegen + "/madeup"
)

const program = `package madeup

import (
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/internal/tablemodel"
	"github.com/cachegen/cachegen/madeup/scoped"
	"github.com/cachegen/cachegen/madeup/shared"
	"github.com/cachegen/cachegen/runtime"
)

func TestRun(t *testing.T) {
	cache, err := runtime.New(redistest.Client(t), "model", runtime.WithTimeout(10*time.Second))
	if err != nil {
		t.Fatal(err)
	}
	defer cache.Close()
	run := tablemodel.NewRun(%d)
	a, b := scoped.Origin{DB: run.DB}, shared.Origin{DB: run.DB}
	run.Cache = cache
	run.Scoped = tablemodel.Store{Origin: a, Wrapper: scoped.NewCachedRepository(a, cache)}
	run.Shared = tablemodel.Store{Origin: b, Wrapper: shared.NewCachedRepository(b, cache)}
	if err := run.Writes(t.Context(), %d); err != nil {
		t.Fatal(err)
	}
	t.Logf("%%d reads, %%d loads", run.Reads, run.Loads)
	// Freshness proves nothing if little is cached.
	if run.Loads > run.Reads/3 {
		t.Error("too few hits")
	}
}
`

func TestReadsAreFreshAfterEveryWrite(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			dir, spec := newModule(t), tablemodel.NewSpec(seed)
			write(t, filepath.Join(dir, "scoped", "store.go"), spec.Source("scoped", true))
			write(t, filepath.Join(dir, "shared", "store.go"), spec.Source("shared", false))
			write(t, filepath.Join(dir, "run_test.go"), fmt.Sprintf(program, seed, *writes))

			// A run for one package must find the other, and write its output too.
			result, err := generator.Generate(generator.Config{Dir: filepath.Join(dir, "shared")})
			if err != nil || result.Problems != nil {
				t.Fatalf("%v %+v", err, result)
			}
			for _, file := range result.Files {
				write(t, file.Path, string(file.New))
			}
			command := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-count=1", "-v", "-ldflags=-s -w",
				".")
			command.Dir = dir
			out, err := command.CombinedOutput()
			t.Logf("%s", out)
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

// newModule makes a module that has cachegen's own requirements.
func newModule(t *testing.T) string {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	dir := t.TempDir()
	requirements := fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", cachegen, root)
	write(t, filepath.Join(dir, "go.mod"), strings.Replace(read("go.mod"), cachegen, module, 1)+requirements)
	write(t, filepath.Join(dir, "go.sum"), read("go.sum"))
	return dir
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}
