package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// variable names the mutant that is switched on.
const variable = "CACHEGEN_MUTANT"

// mutant is one change to the runtime's source.
type mutant struct {
	name string
	file string // below runtime
	// In with, MUTANT stands for a condition that is true only while this mutant is switched on.
	old, with string
	// caughtBy are tests, each of which must fail.
	caughtBy []test
}

// scriptHook has Lua's conditions settled when a script is prepared, since Lua cannot read the variable.
var scriptHook = mutant{
	name: "the hook for scripts",
	file: "internal/pipeline/call.go",
	old:  "func NewScript(source string) *Script {",
	with: "func NewScript(source string) *Script {\nsource = mutateScript(source)",
}

// switchSource is added to each package that has a mutant.
const switchSource = `package %s

import ("os"; "regexp")

var mutantName = os.Getenv(%q)

func mutateScript(source string) string {
	return regexp.MustCompile("MUTANT<.*?>").ReplaceAllStringFunc(source, func(condition string) string {
		if condition == "MUTANT<"+mutantName+">" {
			return "true"
		}
		return "false"
	})
}
`

// writeOverlay returns the path of a file for the go command's -overlay flag.
func writeOverlay(dir string) (string, error) {
	sources := make(map[string]string)
	var problems error
	for _, m := range append(mutants, scriptHook) {
		problems = errors.Join(problems, m.apply(sources))
	}

	replace := make(map[string]string)
	for path, source := range sources {
		replace[path] = filepath.Join(dir, "source"+strconv.Itoa(len(replace)))
		problems = errors.Join(problems, os.WriteFile(replace[path], []byte(source), 0o600))
	}
	overlay := filepath.Join(dir, "overlay.json")
	text, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	return overlay, errors.Join(problems, err, os.WriteFile(overlay, text, 0o600))
}

// apply adds the mutant to the changed sources, which are by absolute path.
func (m mutant) apply(sources map[string]string) error {
	path, err := filepath.Abs(filepath.Join("runtime", m.file))
	if err != nil {
		return err
	}
	if sources[path] == "" {
		source, err := os.ReadFile(path)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		sources[path] = string(source)
	}
	if n := strings.Count(sources[path], m.old); n != 1 {
		return fmt.Errorf("%s: %s has %q %d times, want once", m.name, m.file, m.old, n)
	}

	condition := "MUTANT<" + m.name + ">"
	if filepath.Ext(path) == ".go" {
		condition = "(mutantName == " + strconv.Quote(m.name) + ")"
		pkg := filepath.Dir(path)
		sources[filepath.Join(pkg, "mutant.go")] = fmt.Sprintf(switchSource, filepath.Base(pkg), variable)
	}
	sources[path] = strings.Replace(sources[path], m.old, strings.ReplaceAll(m.with, "MUTANT", condition), 1)
	return nil
}
