package integration

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestPlainWrapperLinksNoOptionalFeature(t *testing.T) {
	dependencies := func(pkg string) []string {
		return strings.Fields(string(must(exec.Command("go", "list", "-deps", pkg).Output())))
	}
	plain, full := dependencies("../godoc/greetings"), dependencies(".")
	for _, feature := range []string{
		"github.com/cachegen/cachegen/runtime/batches",
		"github.com/cachegen/cachegen/runtime/refresh",
		"github.com/cachegen/cachegen/runtime/internal/tasks",
		"github.com/cachegen/cachegen/runtime/bloom",
		"github.com/cachegen/cachegen/runtime/locks",
		"github.com/cachegen/cachegen/runtime/local",
		"github.com/maypok86/otter/v2",
	} {
		if slices.Contains(plain, feature) {
			t.Errorf("a wrapper with only get and evict links %s", feature)
		}
		if !slices.Contains(full, feature) {
			t.Errorf("a wrapper with every feature does not link %s: has it moved?", feature)
		}
	}
}
