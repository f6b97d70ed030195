package generator

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachegen/cachegen/generator/model"
)

// generate puts each source in a package of its own, p00, p01 and so on.
func generate(t *testing.T, sources ...string) *Result {
	t.Helper()
	root := t.TempDir()
	files := map[string]string{"go.mod": "module example.com/m\n\ngo 1.26\n"}
	for i, source := range sources {
		files[fmt.Sprintf("p%02d/p.go", i)] = "package p\n" + source
	}
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	result, err := Generate(Config{Dir: root, Patterns: []string{"./..."}})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// generateAll is generate for sources that have no problems.
func generateAll(t *testing.T, sources ...string) *Result {
	t.Helper()
	result := generate(t, sources...)
	if len(result.Problems) > 0 || len(result.Files) != len(sources) {
		t.Fatalf("got %d files and the problems %v", len(result.Files), result.Problems)
	}
	return result
}

func TestFingerprintAndDigestChangeOnlyWhenTheyMust(t *testing.T) {
	const original = `
import "context"
var ErrA, ErrB error
func tenant(context.Context) (string, error)
type Row struct{ ID int; Name string }
//cache:wrap
type Repo interface {
	//cache:get ttl=1m notfound=ErrA tags=row(id)
	Get(id int) (Row, error)
	//cache:pass
	Save() error
	//cache:evict Get(1)
	Create() error
	//cache:pass
	IDs() []int
}`
	edits := []struct {
		old, new            string
		fingerprint, digest bool // whether each changes
	}{
		{"ttl=1m", "ttl=2m local=1s stale=1m if=(id > 0)", false, false},
		{"id", "rowID", false, false},
		{"Name string", "Name string `json:\"-\"`", false, false},
		{"ttl=1m", "ignore=tenant(ctx)", false, false},
		{"pass\n\tSave", "evict Get(2) row(2)\n\tSave", false, false},
		{"Name string", "Title string", true, false},
		{"(Row,", "(*Row,", true, false},
		{"=ErrA", "=ErrB", true, false},
		{"ttl=1m", "unless=(ret.ID == 0)", true, false},
		{"ttl=1m", "until=time.Now()", true, false},
		{"ttl=1m", "secret", false, true},
		{"ttl=1m", "bloom=IDs", false, true},
		{"cache:wrap", "cache:wrap scope=tenant", false, true},
		{"id int", "id int8", true, true},
		{"ttl=1m", "key=id%10", true, true},
		{"row(id)", "row(ret.ID)", true, true},
		{"pass\n\tSave", "evict Get\n\tSave", true, true},
	}
	sources := []string{original}
	for _, edit := range edits {
		sources = append(sources, strings.ReplaceAll(original, edit.old, edit.new))
	}
	packages := generateAll(t, sources...).Packages
	read := func(i int) *model.Read { return packages[i].Files[0].Wrappers[0].Methods[0].Read }
	for i, edit := range edits {
		fingerprint, digest := read(i+1).Fingerprint != read(0).Fingerprint, read(i+1).Digest != read(0).Digest
		if fingerprint != edit.fingerprint || digest != edit.digest {
			t.Errorf("from %q to %q: the fingerprint changed: %v; the digest: %v",
				edit.old, edit.new, fingerprint, digest)
		}
	}
}

func TestIgnoreCtxNamesAParameterIfThereIsOne(t *testing.T) {
	const declarations = `
import "context"
type Gin struct{ context.Context }
//cache:wrap ignore=ctx
type Repo interface {
	//cache:get
	Plain(ctx context.Context) int
`
	packages := generateAll(t, declarations+"}", declarations+"//cache:get\nFramed(ctx *Gin) int\n}").Packages
	if !packages[0].Wrappers()[0].Methods[0].Read.IgnoreContext {
		t.Error("ignore=ctx does not vouch for the context")
	}
	for _, m := range packages[1].Wrappers()[0].Methods {
		if m.Read.IgnoreContext || m.Read.Key != nil {
			t.Errorf("%s: IgnoreContext is %v, and the key has %d parts", m.Name, m.Read.IgnoreContext, len(m.Read.Key))
		}
	}
}

func TestOutputGrowsWithTheMethodsAndNoFaster(t *testing.T) {
	source := func(methods int) string {
		var text strings.Builder
		text.WriteString("type Row struct{ ID int }\n//cache:wrap\ntype Repo interface {\n")
		for i := range methods / 2 {
			fmt.Fprintf(&text, "//cache:get tags=row(id)\nGet%04d(id int) (*Row, "+
				"error)\n//cache:evict row(r.ID) Get%04[1]d\nSave%04[1]d(r *Row) error\n", i)
		}
		return text.String() + "}"
	}
	files := generateAll(t, source(100), source(1000)).Files
	if small, large := len(files[0].New), len(files[1].New); large > 10*small {
		t.Errorf("100 methods take %d bytes and 1,000 take %d", small, large)
	}
	if n := bytes.Count(files[1].New, []byte("func encodeRow(")); n != 1 {
		t.Errorf("Row has %d encoders", n)
	}
}

// Without the limit, each of these takes minutes and gigabytes.
func TestTypesThatDoubleAtEachLevelAreRefused(t *testing.T) {
	var sources []string
	for _, level := range []string{
		"type T%d = struct{ A, B T%d }", "type T%d = struct{ A, B *T%d }", "type T%d struct{ A, B T%d }",
	} {
		source := "type T0 = int\n"
		for i := range 18 {
			source += fmt.Sprintf(level+"\n", i+1, i)
		}
		sources = append(sources, source+"type Row struct{ Deep []T18 }\n//cache:wrap\ntype Repo interface "+
			"{\n//cache:get\nGet() *Row\n}")
	}
	problems := generate(t, sources...).Problems
	if len(problems) != len(sources) {
		t.Fatalf("got the problems %v", problems)
	}
	for _, problem := range problems {
		if !strings.Contains(problem.Message, "has more than 20000 fields and elements") {
			t.Error(problem)
		}
	}
}
