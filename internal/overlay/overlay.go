// Package overlay shows the go command a changed source file, and leaves the real one alone.
package overlay

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Replace writes into dir an overlay in which file has with in the place of old, and returns the value
// for -overlay. The file must have old exactly once.
func Replace(dir, file, old, with string) (string, error) {
	path, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if n := strings.Count(string(source), old); n != 1 {
		return "", fmt.Errorf("%s has %q %d times, want once", file, old, n)
	}
	changed, overlay := filepath.Join(dir, "changed"), filepath.Join(dir, "overlay.json")
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {path: changed}})
	return overlay, errors.Join(err,
		os.WriteFile(overlay, replace, 0o600),
		os.WriteFile(changed, []byte(strings.Replace(string(source), old, with, 1)), 0o600))
}
