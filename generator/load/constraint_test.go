package load

import (
	"go/token"
	"testing"

	"github.com/cachegen/cachegen/generator/diag"
)

func TestConstraint(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"users.go", "package p\n\n//go:build late", ""},
		{"linux.go", "package p", ""},
		{"a_linux_b.go", "package p", ""},
		{"a_unix.go", "package p", ""},
		{"a_linux.go", "//go:build linux\n\npackage p", "linux"},
		{"a_js.pb.go", "package p", "js"},
		{"a_linux_windows.go", "package p", "windows"},
		{"a_b_darwin_arm64.go", "// Licence.\n\n//go:build a || b\n\npackage p", "(a || b) && darwin && arm64"},
		{"a.go", "package p\n\nimport \"C\"", "cgo"},
	} {
		file := &File{Path: c.name, text: []byte(c.text)}
		if problems := file.parse(&diag.List{Fset: token.NewFileSet()}); problems != nil {
			t.Fatal(problems)
		}
		if got := file.Constraint(); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
