// Command mutants breaks the runtime in one way at a time, and fails unless the tests that guard
// that rule then fail. Run it from the module's root, optionally with a part of some mutants' names.
//
// It changes no file. All the mutants reach the compiler together as an overlay, each behind a test
// of an environment variable, so that the tests are built only once.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// concurrentTests may exceed the processors, since most of these tests wait.
const concurrentTests = 4

func main() {
	filter := ""
	if len(os.Args) > 1 {
		filter = os.Args[1]
	}
	if err := run(filter); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(filter string) error {
	dir, err := os.MkdirTemp("", "mutants")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	overlay, err := writeOverlay(dir)
	if err != nil {
		return err
	}
	if err := os.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -overlay="+overlay); err != nil {
		return err
	}
	if err := build(dir); err != nil {
		return err
	}

	var tests errgroup.Group
	tests.SetLimit(concurrentTests)
	var mu sync.Mutex
	var survivals error
	count := 0
	for _, m := range mutants {
		if !strings.Contains(m.name, filter) {
			continue
		}
		count++
		for _, test := range m.caughtBy {
			tests.Go(func() error {
				err := test.wantFailure(dir, m.name)
				mu.Lock()
				defer mu.Unlock()
				survivals = errors.Join(survivals, err)
				return nil
			})
		}
	}
	if err := errors.Join(tests.Wait(), survivals); err != nil {
		return err
	}
	if count == 0 {
		return fmt.Errorf("no mutant's name has %q", filter)
	}
	fmt.Println("all", count, "mutants were caught")
	return nil
}

// build compiles the test programs, and then the services that the tests of several processes run.
func build(dir string) error {
	compile := exec.Command("go", "test", "-c", "-vet=off", "-o", dir, "./"+inProcessTests, "./"+processTests)
	services := acrossProcesses("TestServicesBuild").command(dir, "")
	for _, cmd := range []*exec.Cmd{compile, services} {
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd, err, out)
		}
	}
	return nil
}

const (
	inProcessTests = "internal/integration"
	processTests   = "internal/multiprocess"
)

// test is a package's directory, and a pattern for its -run flag.
type test struct{ pkg, pattern string }

func inProcess(pattern string) test       { return test{inProcessTests, pattern} }
func acrossProcesses(pattern string) test { return test{processTests, pattern} }

func (t test) command(dir, mutant string) *exec.Cmd {
	args := []string{"-test.run", t.pattern, "-test.timeout", "3m", "-test.failfast"}
	if t.pkg == processTests {
		args = append(args, "-builds", dir)
	} else {
		args = append(args, "-history.ops", "500000")
	}
	cmd := exec.Command(filepath.Join(dir, filepath.Base(t.pkg)+".test"), args...)
	cmd.Dir, cmd.Env = t.pkg, append(os.Environ(), variable+"="+mutant)
	return cmd
}

func (t test) wantFailure(dir, mutant string) error {
	out, _ := t.command(dir, mutant).CombinedOutput()
	if !bytes.Contains(out, []byte("--- FAIL")) {
		return fmt.Errorf("SURVIVED: %s, in %s\n%s", mutant, t.pattern, out)
	}
	fmt.Printf("caught: %s, by %s\n", mutant, t.pattern)
	return nil
}
