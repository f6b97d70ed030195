// Package doctest checks that the Go in the manual compiles: every go block of README.md and docs/*.md must be quoted
// from a Go file of this repository. Indentation and blank lines do not count, and a line "// ..." stands for any
// number of lines.
package doctest

import (
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const (
	root    = "../.."
	skip    = "// ..."
	goFence = "```go"
)

type line struct {
	number int
	text   string
}

// block is the runs of lines between a go block's skips.
type block struct {
	start int
	runs  [][]line
}

func TestManualQuotesCompiledCode(t *testing.T) {
	problems, blocks := checkManual(t, os.DirFS(root), func(name string) bool {
		built, err := build.Default.MatchFile(filepath.Join(root, path.Dir(name)), path.Base(name))
		if err != nil {
			t.Fatal(err)
		}
		return built
	})
	for _, problem := range problems {
		t.Error(problem)
	}
	if blocks == 0 {
		t.Error("the manual has no go block")
	}
}

func checkManual(t *testing.T, repo fs.FS, built func(name string) bool) (problems []string, blocks int) {
	sources := compiledSources(t, repo, built)
	for _, pattern := range []string{"README.md", "docs/*.md"} {
		docs, err := fs.Glob(repo, pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, doc := range docs {
			for _, b := range goBlocks(readLines(t, repo, doc)) {
				blocks++
				if missing, ok := b.firstMissing(sources); ok {
					problems = append(problems, fmt.Sprintf("%s:%d: the go block at line %d is in no compiled file; not found: %s",
						doc, missing.number, b.start, missing.text))
				}
			}
		}
	}
	return problems, blocks
}

func compiledSources(t *testing.T, repo fs.FS, built func(name string) bool) (sources [][]line) {
	err := fs.WalkDir(repo, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && !compiledDir(name):
			return fs.SkipDir
		case !entry.IsDir() && path.Ext(name) == ".go" && built(name):
			sources = append(sources, readLines(t, repo, name))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return sources
}

// compiledDir leaves out what the go command ignores, except the golden packages in the top testdata.
func compiledDir(name string) bool {
	base := path.Base(name)
	ignored := strings.HasPrefix(base, ".") || strings.HasPrefix(base, "_") || base == "testdata" || base == "refusals"
	return name == "." || name == "testdata" || !ignored
}

func readLines(t *testing.T, repo fs.FS, name string) (lines []line) {
	data, err := fs.ReadFile(repo, name)
	if err != nil {
		t.Fatal(err)
	}
	for i, text := range strings.Split(strings.TrimPrefix(string(data), "\uFEFF"), "\n") {
		if text = strings.TrimSpace(text); text != "" {
			lines = append(lines, line{i + 1, text})
		}
	}
	return lines
}

func goBlocks(doc []line) (blocks []block) {
	var open *block
	for _, l := range doc {
		switch {
		case open == nil:
			if strings.Fields(l.text)[0] == goFence {
				blocks = append(blocks, block{start: l.number, runs: [][]line{nil}})
				open = &blocks[len(blocks)-1]
			}
		case l.text == "```":
			open = nil
		case l.text == skip:
			open.runs = append(open.runs, nil)
		default:
			last := &open.runs[len(open.runs)-1]
			*last = append(*last, l)
		}
	}
	return blocks
}

// firstMissing returns the line at which the source that has most of the block leaves off, or false if one has it all.
func (b block) firstMissing(sources [][]line) (line, bool) {
	lines, most := slices.Concat(b.runs...), 0
	for _, source := range sources {
		most = max(most, b.linesIn(source))
	}
	if most == len(lines) {
		return line{}, false
	}
	return lines[most], true
}

// linesIn counts the block's leading lines that source has.
func (b block) linesIn(source []line) (found int) {
	for _, run := range b.runs {
		length, end := longestPrefix(run, source)
		if found += length; length < len(run) {
			break
		}
		source = source[end:]
	}
	return found
}

// longestPrefix finds the first place where source has as much of the start of run as anywhere.
func longestPrefix(run, source []line) (length, end int) {
	for start := range source {
		n := 0
		for n < len(run) && start+n < len(source) && source[start+n].text == run[n].text {
			n++
		}
		if n > length {
			length, end = n, start+n
		}
	}
	return length, end
}

func TestRule(t *testing.T) {
	for name, test := range map[string]struct{ block, want string }{
		"a run":                   {"a()\nb()", ""},
		"indentation, CRLF, gaps": {"  b()\r\n\r\n\t\tc()\r", ""},
		"skips":                   {"// ...\na()\n// ...\nb()\n  // ...\nd()\n// ...", ""},
		"a false start":           {"a()\ne()", ""},
		"a changed line":          {"a()\nb()\n\nx()\nd()", "docs/page.md:6: the go block at line 2 is in no compiled file; not found: x()"},
		"a gap without a skip":    {"b()\nd()", "not found: d()"},
		"out of order":            {"d()\n// ...\nb()", "not found: b()"},
		"one line used twice":     {"d()\n// ...\nd()", "not found: d()"},
		"two files":               {"a()\n// ...\ngolden()", "not found: golden()"},
		"a golden package":        {"golden()", ""},
		"a refusal":               {"refused()", "not found: refused()"},
		"other test data":         {"input()", "not found: input()"},
		"a file that is left out": {"ignored()", "not found: ignored()"},
	} {
		t.Run(name, func(t *testing.T) {
			repo := fstest.MapFS{
				"docs/page.md":             {Data: []byte("Text\n```go\n" + test.block + "\n```\n```gomod\nnot Go\n```\n")},
				"code.go":                  {Data: []byte("\ta()\n\tb()\n\n\tc()\n\td()\n\ta()\n\te()\n")},
				"ignored.go":               {Data: []byte("ignored()")},
				"testdata/good/x.go":       {Data: []byte("golden()")},
				"testdata/refusals/a/x.go": {Data: []byte("refused()")},
				"cmd/testdata/x.go":        {Data: []byte("input()")},
			}
			problems, blocks := checkManual(t, repo, func(name string) bool { return name != "ignored.go" })
			if got := strings.Join(problems, "\n"); blocks != 1 || !strings.HasSuffix(got, test.want) || (got == "") != (test.want == "") {
				t.Errorf("got %q for %d blocks, want %q for one", got, blocks, test.want)
			}
		})
	}
}
