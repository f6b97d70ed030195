// Command mutants breaks one rule of the table directives at a time, and fails
// unless the differential test then finds a stale read. It changes no file: the
// broken source reaches the compiler as an overlay. Run it from the module's
// root, optionally with a part of some mutants' names.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/cachegen/cachegen/internal/overlay"
)

type mutant struct{ name, file, old, with string }

const (
	rules    = "generator/tables/rules.go"
	cascades = "generator/tables/cascade.go"
	pairs    = "generator/tables/pair.go"
	tags     = "generator/tables/tags.go"
	emitted  = "templates/tables.go"
	fold     = "runtime/tables/fold.go"
)

var mutants = []mutant{
	{"no whole eviction without a common column", rules, "return Outcome{Whole: otherwise}", "return Outcome{}"},
	{"an update forgets new values", rules, "return leaving.and(arriving)", "return leaving"},
	{"an update forgets old values", rules, "return leaving.and(arriving)", "return arriving"},
	{"an insert spares a joined list", rules, "if isList &&", "if isList && false &&"},
	{
		"an update never changes a joined key", rules, "step.Op == Update && !step.maySet(o.Shown",
		"step.Op == Update || !step.maySet(o.Shown",
	},
	{"set does not replace a value", cascades, "step.New = kept.with(step.New)", "step.New = step.New.with(step.Old)"},
	{"no cascades", cascades, "action = c.OnDelete", "action = NoAction"},
	{
		"cascades stop at children", cascades, "if cascade.Parent != steps[i].Table {",
		"if cascade.Parent != steps[i].Table || steps[i].Via != nil {",
	},
	{"a shared parent leaves its child scoped", pairs, "delete(db.Scoped, step.Table)", "_ = step"},
	{"no eviction crosses scopes", tags, "Scoped: t.db.Scoped[kind.table]", "Scoped: true"},
	{"a zero on a read is a value", tags, "tag.Blanks || !u.read.Derived", "false && !u.read.Derived"},
	{"a nil on a write is a value", pairs, "eviction.Declared || !effect.Step.derived", "false"},
	{"an empty list on a read means none", emitted, "either(t.Derived || fromResult, nil, attach)", "nil"},
	{"an empty list on a write means none", emitted, "either(whole == nil, nil,", "either(true, nil,"},
	{"null entries ignore tags from ret", emitted, "tag.setIf(t.Derived &&", "tag.setIf(true &&"},
	{"writes leave Bloom filters alone", pairs, "write.keepFilter(effect)", ""},
	{"an old value is read after the call", "generator/build/tables.go", "m.keepOldValuesEarly(change)", ""},
	{"case matters", fold, `strings.ToLower(strings.TrimRight(s, " "))`, `strings.TrimRight(s, " ")`},
	{"trailing spaces matter", fold, `strings.ToLower(strings.TrimRight(s, " "))`, `strings.ToLower(s)`},
	{"accents matter", fold, "unicode.Is(unicode.Mn, r)", "false"},
}

func main() {
	var failures error
	for _, m := range mutants {
		if len(os.Args) > 1 && !strings.Contains(m.name, os.Args[1]) {
			continue
		}
		if err := m.check(); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", m.name, err))
		} else {
			fmt.Println("caught:", m.name)
		}
	}
	if failures != nil {
		fmt.Fprintln(os.Stderr, failures)
		os.Exit(1)
	}
}

func (m mutant) check() error {
	dir, err := os.MkdirTemp("", "mutant")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	broken, err := overlay.Replace(dir, m.file, m.old, m.with)
	if err != nil {
		return err
	}
	test := exec.Command("go", "test", "-vet=off", "-count=1", "-failfast", "./internal/tablemodel", "-model.seeds=4")
	// Through the environment it also reaches the program that the test generates.
	test.Env = append(os.Environ(), "GOFLAGS="+os.Getenv("GOFLAGS")+" -overlay="+broken)
	out, _ := test.CombinedOutput() // it should fail, and for one reason only
	if !bytes.Contains(out, []byte("STALE")) {
		return fmt.Errorf("SURVIVED\n%s", out)
	}
	return nil
}
