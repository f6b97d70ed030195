package load

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

func TestUnreadableExportDataEndsTheRunAndBlamesVersionSkew(t *testing.T) {
	path := filepath.Join(t.TempDir(), "export")
	if err := os.WriteFile(path, []byte("a format from the future"), 0o666); err != nil {
		t.Fatal(err)
	}
	p := &Program{
		sources: map[string]*Package{},
		listed:  map[string]*packages.Package{"dep": {PkgPath: "dep", ExportFile: path}},
	}
	if _, err := p.Import("dep"); err == nil || p.Err() == nil || !strings.Contains(p.Err().Error(), "the go command is newer") {
		t.Errorf("Import gave %v and Err gave %v", err, p.Err())
	}
}
