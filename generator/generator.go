// Package generator makes cached wrappers from //cache: directives.
//
// Its stages are packages:
//
//   - load finds and type-checks the source, and directive parses its comments;
//   - build makes the model, with expr for expressions and shape for types;
//   - pairing works out which reads each write of a table evicts;
//   - check compares the finished models, and fingerprint hashes them;
//   - templates turns the model into Go.
//
// It writes no file and prints nothing.
package generator

import (
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cachegen/cachegen/generator/build"
	"github.com/cachegen/cachegen/generator/check"
	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/fingerprint"
	"github.com/cachegen/cachegen/generator/load"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/pairing"
	"github.com/cachegen/cachegen/templates"
)

// Config selects the packages to generate for.
type Config struct {
	Dir      string   // where the go command runs; "" for the current directory
	Tags     string   // as for go build -tags
	Patterns []string // as for go build; none means "."
}

// A Result is what a run found. A package with problems is left out of Packages and Files.
type Result struct {
	Packages []*model.Package
	Files    []File            // by path
	Problems []diag.Diagnostic // sorted
}

// Generate works out every output file. Its error is a failure to load the
// packages at all; mistakes in them are the result's Problems.
func Generate(config Config) (*Result, error) { return run(config, true) }

// Describe is Generate without the Files.
func Describe(config Config) (*Result, error) { return run(config, false) }

func run(config Config, render bool) (*Result, error) {
	patterns := config.Patterns
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	program, err := load.Load(load.Config{Dir: config.Dir, Tags: config.Tags}, patterns)
	if err != nil {
		return nil, err
	}
	built, peers, err := buildModule(program)
	if err != nil {
		return nil, err
	}
	pairing.Packages(built)
	built = checkWithPeers(built, peers)
	checkBuilds(built)
	for _, pkg := range built {
		pairing.WholeTags(pkg, wholeTagsFor(program, pkg.Model))
	}
	if err := program.Err(); err != nil {
		return nil, err
	}

	result := &Result{}
	var valid []build.Result
	for _, pkg := range built {
		problems := slices.Concat(pkg.Problems.Items, obstacles(pkg))
		if len(problems) > 0 || incomplete(pkg, built) {
			result.Problems = append(result.Problems, problems...)
			continue
		}
		fingerprint.Assign(pkg.Model)
		valid = append(valid, pkg)
		if len(pkg.Model.Files) > 0 {
			result.Packages = append(result.Packages, pkg.Model)
		}
	}
	if render {
		result.Files, err = renderAll(valid)
		if err != nil {
			return nil, err
		}
	}
	result.Problems = diag.Sorted(result.Problems)
	foundNothing := len(result.Packages)+len(result.Files)+len(result.Problems) == 0
	if foundNothing && !slices.ContainsFunc(program.Roots, wrapsInOtherBuilds) {
		result.Problems = []diag.Diagnostic{{
			Message: "no interface in " + strings.Join(patterns, " ") +
				" has a //cache:wrap directive; write one on the line above an interface",
		}}
	}
	return result, nil
}

// buildModels starts again whenever a directive turns out to name a package that
// was not loaded, because types from two loads cannot be compared.
func buildModels(program *load.Program) ([]build.Result, error) {
	for {
		if err := program.TypeCheck(); err != nil {
			return nil, err
		}
		built := build.Program(program)
		if err := program.Err(); err != nil || !program.Incomplete() {
			return built, err
		}
	}
}

// checkWithPeers cross-checks all the models, and returns those that are not of
// peers. Peers go first, because a disagreement is reported in the later package.
func checkWithPeers(built []build.Result, peers []*load.Package) []build.Result {
	var others, own []build.Result
	for _, pkg := range built {
		if slices.Contains(peers, pkg.Source) {
			others = append(others, pkg)
		} else {
			own = append(own, pkg)
		}
	}
	check.Packages(append(others, own...))
	return own
}

func renderAll(packages []build.Result) ([]File, error) {
	files := make([][]File, len(packages))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, pkg := range packages {
		group.Go(func() error {
			texts, err := templates.Render(pkg.Model)
			files[i] = outputs(pkg.Source, texts)
			return err
		})
	}
	err := group.Wait()
	all := slices.Concat(files...)
	slices.SortFunc(all, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return all, err
}

func wrapsInOtherBuilds(pkg *load.Package) bool {
	return slices.ContainsFunc(pkg.Inactive, func(file *load.File) bool { return file.Directives.Wraps() })
}
