package multiprocess

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

const (
	module = "github.com/cachegen/cachegen"
	// releasedCommit is the last release. Its processes share a Redis with this one's during an upgrade.
	releasedCommit = "0439749"
)

var workDir = flag.String("builds", "", "keep the builds in this directory, and use any that it has as they are")

func TestMain(m *testing.M) {
	flag.Parse()
	if *workDir == "" {
		*workDir = must(os.MkdirTemp("", "cachegen-builds"))
		defer func() { _ = os.RemoveAll(*workDir) }()
	}
	m.Run()
}

// build returns the path of a service's program.
type build func() (string, error)

var (
	firstBuild    = newBuild("first", thisCheckout, "first")
	secondBuild   = newBuild("second", thisCheckout, "second")
	releasedBuild = newBuild("released", releasedCheckout, "first")
)

// checkout is a version of cachegen.
type checkout struct{ dir, generator string }

var thisCheckout = sync.OnceValues(func() (checkout, error) {
	return withGenerator(must(filepath.Abs("../..")), "cachegen")
})

var releasedCheckout = sync.OnceValues(func() (checkout, error) {
	dir, archive := filepath.Join(*workDir, releasedCommit), filepath.Join(*workDir, "released.tar")
	err := run("../..", "git", "archive", "--prefix", releasedCommit+"/", "-o", archive, releasedCommit)
	if err != nil {
		return checkout{}, fmt.Errorf("this test needs a clone with the project's history: %w", err)
	}
	if err := run(*workDir, "tar", "-xf", archive); err != nil {
		return checkout{}, err
	}
	return withGenerator(dir, "cachegen-released")
})

func withGenerator(dir, name string) (checkout, error) {
	c := checkout{dir, filepath.Join(*workDir, name)}
	return c, run(dir, "go", "build", "-buildvcs=false", "-o", c.generator, "./cmd/cachegen")
}

// newBuild makes a module of the service and one version of its interface. Every build has the same import path.
func newBuild(name string, from func() (checkout, error), rows string) build {
	return sync.OnceValues(func() (string, error) {
		dir := filepath.Join(*workDir, name)
		program := filepath.Join(dir, "service")
		if _, err := os.Stat(program); err == nil {
			return program, nil
		}
		cachegen, err := from()
		if err != nil {
			return "", err
		}
		sources := must(filepath.Glob("testdata/service/*.go"))
		sources = append(sources, "wire.go", filepath.Join("testdata", rows, "rows.go"),
			filepath.Join(cachegen.dir, "go.mod"), filepath.Join(cachegen.dir, "go.sum"))
		if err := copyAsMain(dir, sources); err != nil {
			return "", err
		}
		for _, command := range [][]string{
			{"go", "mod", "edit", "-module=example.com/service", "-require=" + module + "@v0.0.0"},
			{"go", "mod", "edit", "-replace=" + module + "=" + cachegen.dir},
			{cachegen.generator},
			{"go", "build", "-buildvcs=false", "-ldflags=-w", "-o", program},
		} {
			if err := run(dir, command[0], command[1:]...); err != nil {
				return "", err
			}
		}
		return program, nil
	})
}

func copyAsMain(dir string, files []string) error {
	err := os.MkdirAll(dir, 0o700)
	for _, file := range files {
		text, readErr := os.ReadFile(file)
		text = bytes.Replace(text, []byte("package multiprocess"), []byte("package main"), 1)
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(dir, filepath.Base(file)), text, 0o600))
	}
	return err
}

func run(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The mutants command runs this first, so that the tests which it then runs side by side find the builds.
func TestServicesBuild(t *testing.T) {
	for _, b := range []build{firstBuild, secondBuild} {
		_, err := b()
		check(t, err)
	}
}
