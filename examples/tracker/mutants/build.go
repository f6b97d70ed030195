package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

//go:embed harness.go.txt
var harness string

// build compiles one test binary for all the mutants, in a copy of the tracker. Each is an interface
// with a db= of its own. It returns the tracker's copy, and the mutants that the generator refuses.
func build(scratch string, mutants []mutant) (dir string, refused map[int]bool, err error) {
	dir = filepath.Join(scratch, "tracker")
	if err := copyModule(scratch); err != nil {
		return "", nil, err
	}
	generator := filepath.Join(scratch, "cachegen")
	if _, err := run(".", "go", "build", "-o", generator, "github.com/cachegen/cachegen/cmd/cachegen"); err != nil {
		return "", nil, err
	}
	files := map[string]string{}
	for n, m := range mutants {
		files[fmt.Sprintf("mutant%d.go", n)], files[fmt.Sprintf("mutant%d.sql", n)] = source(n, m), m.schema
	}
	if err := writeFiles(dir, files); err != nil {
		return "", nil, err
	}
	if refused, err = generate(generator, dir); err != nil {
		return "", nil, err
	}

	var constructors strings.Builder
	for n := range mutants {
		if !refused[n] {
			const line = "%d: func(s Store, c *runtime.Cache) withoutTx { return NewCachedMutant%[1]d(s, c) },\n"
			fmt.Fprintf(&constructors, line, n)
		}
	}
	text := strings.Replace(harness, "// CONSTRUCTORS", constructors.String(), 1)
	if err := writeFiles(dir, map[string]string{"harness_test.go": text}); err != nil {
		return "", nil, err
	}
	_, err = run(dir, "go", "test", "-c", "-o", "mutants.test",
		"-vet=off", "-gcflags=-N -l -dwarf=false", "-ldflags=-w") // only to build it sooner
	return dir, refused, err
}

func copyModule(scratch string) error {
	for _, dir := range []string{"tracker", "internal"} {
		if err := os.CopyFS(filepath.Join(scratch, dir), os.DirFS(dir)); err != nil {
			return err
		}
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if err := writeFiles(scratch, map[string]string{name: string(text)}); err != nil {
			return err
		}
	}
	root, err := filepath.Abs("..")
	if err != nil {
		return err
	}
	_, err = run(scratch, "go", "mod", "edit", "-replace", "github.com/cachegen/cachegen="+root)
	return err
}

// source leaves out the transactions, whose callbacks would need the mutant's own type.
func source(n int, m mutant) string {
	name := "mutant" + strconv.Itoa(n)
	text, _, _ := strings.Cut(m.store, "\t// Atomically")
	return strings.NewReplacer(
		"type Store interface", "type Mutant"+strconv.Itoa(n)+" interface",
		"db=tracker", "db="+name, "schema.sql", name+".sql",
	).Replace(text) + "}\n"
}

var refusal = regexp.MustCompile(`(?m)^\S*mutant(\d+)\.go:\d+`)

// generate removes the mutants that the generator refuses, until it accepts the rest.
func generate(generator, dir string) (refused map[int]bool, _ error) {
	refused = map[int]bool{}
	for {
		output, err := run(dir, generator, ".")
		matches := refusal.FindAllStringSubmatch(output, -1)
		if err == nil || matches == nil {
			return refused, err
		}
		for _, match := range matches {
			n, _ := strconv.Atoi(match[1])
			refused[n] = true
			if err := os.RemoveAll(filepath.Join(dir, "mutant"+match[1]+".go")); err != nil {
				return nil, err
			}
		}
	}
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func run(dir, program string, args ...string) (output string, _ error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	text, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, text)
	}
	return string(text), err
}
