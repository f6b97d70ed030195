package generator

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// generateAll puts each source in a package of its own, p0, p1 and so on.
func generateAll(t *testing.T, sources ...string) *Result {
	t.Helper()
	root := t.TempDir()
	files := map[string]string{"go.mod": "module example.com/m\n\ngo 1.26\n"}
	for i, source := range sources {
		files[fmt.Sprintf("p%d/p.go", i)] = "package p\n" + source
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
	if len(result.Problems) > 0 || len(result.Files) != len(sources) {
		t.Fatalf("got %d files and the problems %v", len(result.Files), result.Problems)
	}
	return result
}

func TestFingerprintChangesOnlyWithTheMeaningOfAnEntry(t *testing.T) {
	const original = `
var ErrA, ErrB error
type Row struct{ ID int; Name string }
//cache:wrap
type Repo interface {
	//cache:get ttl=1m notfound=ErrA tags=row(id)
	Get(id int) (Row, error)
	//cache:pass
	Save()
}`
	edits := []struct {
		old, new string
		changes  bool
	}{
		{"ttl=1m", "ttl=2m local=1s", false},
		{"id", "rowID", false},
		{"Name string", "Name string `json:\"-\"`", false},
		{"Name string", "Title string", true},
		{"(Row,", "(*Row,", true},
		{"id int", "id int8", true},
		{"row(id)", "row(ret.ID)", true},
		{"cache:pass", "cache:evict Get", true},
		{"=ErrA", "=ErrB", true},
	}
	sources := []string{original}
	for _, edit := range edits {
		sources = append(sources, strings.ReplaceAll(original, edit.old, edit.new))
	}
	packages := generateAll(t, sources...).Packages
	fingerprint := func(i int) uint64 { return packages[i].Files[0].Wrappers[0].Methods[0].Read.Fingerprint }
	for i, edit := range edits {
		if changed := fingerprint(i+1) != fingerprint(0); changed != edit.changes {
			t.Errorf("from %q to %q: changed is %v", edit.old, edit.new, changed)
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
