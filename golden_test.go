package cachegen_test

import (
	"bytes"
	"flag"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/tools/txtar"

	"github.com/cachegen/cachegen/generator"
	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/explain"

	// The goldens' tests use these. Importing them makes go test run this again when they change.
	_ "github.com/cachegen/cachegen/internal/redistest"
	_ "github.com/cachegen/cachegen/runtime/cached"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// Each package there has its output beside it, and tests that run that output.
const goldens = "./testdata/golden/..."

func generate(t *testing.T, config generator.Config) *generator.Result {
	t.Helper()
	result, err := generator.Generate(config)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func write(t *testing.T, path string, text []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
}

func expectSame(t *testing.T, name string, want, got []byte) {
	t.Helper()
	if d := diff.Diff(name, want, "now", got); d != nil {
		t.Errorf("if this change is right, run go test -update .\n%s", d)
	}
}

func TestGoldens(t *testing.T) {
	result := generate(t, generator.Config{Patterns: []string{goldens}})
	for _, problem := range result.Problems {
		t.Error(problem)
	}
	for _, file := range result.Files {
		if formatted, err := format.Source(file.New); err != nil || !bytes.Equal(formatted, file.New) {
			t.Errorf("gofmt would change %s: %v", file.Path, err)
		}
		switch {
		case file.Status == generator.Orphaned:
			t.Errorf("%s is an orphan", file.Path)
		case *update:
			write(t, file.Path, file.New)
		default:
			expectSame(t, file.Path, file.Old, file.New)
		}
	}

	// Alone, a package sees those that it embeds through export data, not source.
	t.Run("alone", func(t *testing.T) {
		alone := generate(t, generator.Config{Dir: "testdata/golden/embedding"})
		if len(alone.Files) != 1 || alone.Files[0].Status != generator.Current {
			t.Errorf("want one file that is current, got %d, and the problems %v", len(alone.Files), alone.Problems)
		}
	})
	t.Run("explain", testExplain)
	for _, verb := range []string{"vet", "test"} {
		t.Run(verb, func(t *testing.T) {
			if out, err := exec.CommandContext(t.Context(), "go", verb, goldens).CombinedOutput(); err != nil {
				t.Errorf("go %s: %v\n%s", verb, err, out)
			}
		})
	}
}

func testExplain(t *testing.T) {
	result := generate(t, generator.Config{Dir: "testdata/golden/shop"})
	report := explain.New(result.Packages)
	for name, text := range map[string]string{"shop.txt": report.Text(), "shop.mmd": report.Mermaid(),
		"shop.json": report.JSON()} {
		path := filepath.Join("testdata", "explain", name)
		if *update {
			write(t, path, []byte(text))
		}
		want, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		expectSame(t, path, []byte(strings.ReplaceAll(string(want), "\r\n", "\n")), []byte(text))
	}
}

// Each archive holds packages and, in its last file, every problem that they
// must give. All are loaded at once, as directories of one module.
func TestRefusals(t *testing.T) {
	paths, err := filepath.Glob("testdata/refusals/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no archives: %v", err)
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(root, "go.mod"), []byte("module example.com/m\n\ngo 1.26\n"))
	archives := map[string]*txtar.Archive{}
	dirOf := func(path string) string {
		return filepath.Join(root, strings.TrimSuffix(filepath.Base(path), ".txtar")) + string(filepath.Separator)
	}
	for _, path := range paths {
		if archives[path], err = txtar.ParseFile(path); err != nil {
			t.Fatal(err)
		}
		for _, file := range archives[path].Files {
			write(t, dirOf(path)+file.Name, file.Data)
		}
	}

	result := generate(t, generator.Config{Dir: root, Patterns: []string{"./..."}})
	unclaimed := len(result.Problems)
	for _, path := range paths {
		var got []byte
		for _, problem := range result.Problems {
			if name, ok := strings.CutPrefix(problem.Pos.Filename, dirOf(path)); ok {
				problem.Pos.Filename = filepath.ToSlash(name)
				got = append(got, problem.String()+"\n"...)
				unclaimed--
			}
		}
		want := &archives[path].Files[len(archives[path].Files)-1]
		if want.Name != "problems" || got == nil {
			t.Fatalf("%s must end with a file called problems, and must have some", path)
		}
		if *update {
			want.Data = got
			write(t, path, txtar.Format(archives[path]))
		}
		expectSame(t, path, want.Data, got)
	}
	if unclaimed > 0 {
		t.Errorf("%d problems are in no archive: %v", unclaimed, result.Problems)
	}
	for _, file := range result.Files {
		beside := func(p diag.Diagnostic) bool { return filepath.Dir(p.Pos.Filename) == filepath.Dir(file.Path) }
		if slices.ContainsFunc(result.Problems, beside) {
			t.Errorf("%s would be written, although its package has problems", file.Path)
		}
	}
}
