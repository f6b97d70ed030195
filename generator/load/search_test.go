package load

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// A newer Go may have more. Its standard packages need an import directive until they are listed.
func TestListedStandardPackagesExistUnderTheirNames(t *testing.T) {
	out, err := exec.Command("go", "list", "-e", "-find", "-f", "{{.Name}} {{.ImportPath}}", "std").Output()
	if err != nil {
		t.Fatal(err)
	}
	actual := strings.Split(strings.ReplaceAll(string(out), "\r", ""), "\n")
	for name, paths := range standard() {
		for _, path := range paths {
			if !slices.Contains(actual, name+" "+path) {
				t.Errorf("go list std has no package %s at %s", name, path)
			}
		}
	}
}
