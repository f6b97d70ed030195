package codecs_test

import (
	"os/exec"
	"testing"
)

// TestStoredFormat runs testdata/values, which ./... leaves out, once its generated file is known to be current.
func TestStoredFormat(t *testing.T) {
	for _, arguments := range [][]string{{"run", "./cmd/cachegen", "-check"}, {"test", "-vet=all"}} {
		command := exec.CommandContext(t.Context(), "go", append(arguments, "./testdata/values")...)
		command.Dir = "../.."
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command.Args, err, output)
		}
	}
}
