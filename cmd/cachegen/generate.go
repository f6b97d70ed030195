package main

import (
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/cachegen/cachegen/generator"
	"github.com/cachegen/cachegen/generator/diag"
)

var generateCommand = command{
	args: "[-check] [-tags list] [packages]",
	summary: `Cachegen writes a Redis caching wrapper for each interface that has a
//cache:wrap directive, in the packages named or the current one. The wrappers
of users.go go in users_cachegen.go.

	//go:generate go tool cachegen

	//cache:wrap ttl=5m notfound=sql.ErrNoRows
	type Users interface {
		//cache:get reads=users(id=id)
		GetByID(ctx context.Context, id int64) (*User, error)

		//cache:update users(id=u.ID)
		Save(ctx context.Context, u *User) error
	}

A method's directives are get, batch, insert, update, delete, evict, put, lock,
tx and pass.`,
	setup: func(flags *flag.FlagSet) func([]string, io.Writer, io.Writer) error {
		check := flags.Bool("check", false, "write nothing; show output that is missing, differs or is orphaned")
		version := flags.Bool("version", false, "print the version")
		tags := tagsFlag(flags)
		return func(args []string, stdout, stderr io.Writer) error {
			if *version {
				printVersion(stdout)
				return nil
			}
			result, err := runGenerator(generator.Generate, *tags, args, stderr)
			if result == nil {
				return err
			}
			if *check {
				return errors.Join(err, showStale(result.Files, stderr))
			}
			if failure := write(result.Files); failure != nil {
				return failure
			}
			return err
		}
	},
}

func tagsFlag(flags *flag.FlagSet) *string {
	return flags.String("tags", "", "a comma-separated `list` of build tags, as for go build")
}

func printVersion(stdout io.Writer) {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	printf(stdout, "cachegen %s %s\n", version, runtime.Version())
}

// runGenerator prints the problems that it finds. With those, it returns both
// the result for the other packages and errReported.
func runGenerator(
	generate func(generator.Config) (*generator.Result, error), tags string, patterns []string, stderr io.Writer,
) (*generator.Result, error) {
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern, "-") {
			return nil, usageError("flags go before packages; move " + pattern)
		}
		if strings.HasSuffix(pattern, ".go") && isFile(pattern) {
			return nil, usageError(pattern + " is a file; name the directory of its package")
		}
	}
	result, err := generate(generator.Config{Tags: tags, Patterns: patterns})
	if err != nil || len(result.Problems) == 0 {
		return result, err
	}
	for _, problem := range result.Problems {
		printProblem(stderr, problem)
	}
	return result, errReported
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func printProblem(stderr io.Writer, problem diag.Diagnostic) {
	if problem.Pos.Filename == "" {
		printf(stderr, "cachegen: %s\n", problem)
		return
	}
	problem.Pos.Filename = relative(problem.Pos.Filename)
	printf(stderr, "%s\n", problem)
}

// relative shortens a path below the current directory.
func relative(path string) string {
	dir, _ := os.Getwd() // without it, Rel fails
	if short, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(short) {
		return short
	}
	return path
}

func showStale(files []generator.File, stderr io.Writer) (err error) {
	for _, file := range files {
		path := relative(file.Path)
		switch file.Status {
		case generator.Current:
			continue
		case generator.Missing:
			printf(stderr, "%s: missing; run cachegen\n", path)
		case generator.Outdated:
			printf(stderr, "%s: out of date; run cachegen\n%s", path,
				diff.Diff(path, file.Old, path+" (regenerated)", file.New))
		case generator.Orphaned:
			printf(stderr, "%s: orphaned; run cachegen to remove it\n", path)
		}
		err = errReported
	}
	return err
}

func write(files []generator.File) error {
	var failures []error
	for _, file := range files {
		switch file.Status {
		case generator.Missing, generator.Outdated:
			failures = append(failures, replace(file.Path, file.New))
		case generator.Orphaned:
			failures = append(failures, os.Remove(file.Path))
		}
	}
	return errors.Join(failures...)
}

// replace renames a whole file into place, so that neither a crash nor a build
// that runs meanwhile sees half of it. The go command ignores the .tmp file.
func replace(path string, text []byte) error {
	draft := path + "." + strconv.Itoa(os.Getpid()) + ".tmp"
	err := os.WriteFile(draft, text, 0o666)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // it may never have been made
	}
	return err
}
