// Command mutants breaks one rule of the SQL analysis at a time, and fails unless the differential
// test then finds a stale read. It changes no file: the broken source reaches the compiler as an
// overlay. Run it in compat, optionally with a part of some mutants' names:
//
//	../.ci/postgres go run ./sqldiff/mutants
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cachegen/cachegen/internal/overlay"
)

type mutant struct {
	name      string
	file      string // below generator
	old, with string
}

var mutants = []mutant{
	{"a function that reads a table is pure", "pg/schema/body.go", "max(b.level, Varies)", "max(b.level, Pure)"},
	{"OR binds", "pg/query/condition.go", "== ast.BoolExprType_AND_EXPR", "!= ast.BoolExprType_NOT_EXPR"},
	{"ON binds the side that is kept", "pg/query/from.go", "optional = right.terms,", "optional = rows.terms,"},
	{"the first row stands for all", "pg/query/write.go", "a.call.FirstRow && !single", "single && !single"},
	{"an upsert only inserts", "pg/query/insert.go", "ONCONFLICT_UPDATE", "ON_CONFLICT_ACTION_UNDEFINED + 9"},
	{"deletes do not cascade", "tables/cascade.go", "action = c.OnDelete", "action = NoAction"},
	{"generated columns never change", "tables/cascade.go", "overlap(column.Inputs, step.Set)", "false"},
	{"new values are not evicted", "tables/rules.go", "step.Op != Delete && moves", "step.Op == Insert"},
	{"OFFSET is like LIMIT", "pg/query/select.go", "q.offset = stmt.LimitOffset != nil", "q.offset = false"},
	{"an outer join is like an inner one", "pg/query/from.go", "o.nullable = true", "o.nullable = false"},
	{"a lookup needs no foreign key", "pg/query/read.go", "= followsForeignKey(joined)", "= true"},
	{"nothing is evicted whole", "tables/pair.go", "w.Whole = addTag(", "_ = addTag("},
	{"triggers set nothing", "pg/schema/triggers.go", "trigger.Before &&", "false &&"},
	{"numeric compares as text", "pg/schema/types.go", `"text":`, `"numeric": tables.Text, "text":`},
	{"all collations are deterministic", "pg/schema/types.go", "resolved.Kind = tables.Incomparable", ""},
}

func main() {
	var failures error
	for _, m := range mutants {
		if len(os.Args) > 1 && !strings.Contains(m.name, os.Args[1]) {
			continue
		}
		if err := m.check(); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", m.name, err))
		}
	}
	if err := errors.Join(failures, os.RemoveAll(filepath.Join("sqldiff", "_worlds"))); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

var staleRead = regexp.MustCompile(`STALE (after write \d+, \w+).*\n\s*(\w+)`)

func (m mutant) check() error {
	dir, err := os.MkdirTemp("", "mutant")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is only a temporary directory
	broken, err := overlay.Replace(dir, filepath.Join("..", "generator", m.file), m.old, m.with)
	if err != nil {
		return err
	}
	// The test is meant to fail, so only its output counts.
	output, _ := exec.Command("go", "test", "-vet=off", "-overlay", broken, "-failfast", "./sqldiff").CombinedOutput()
	caught := staleRead.FindSubmatch(output)
	if caught == nil {
		return fmt.Errorf("SURVIVED\n%s", output)
	}
	fmt.Printf("caught: %s, by %s %s\n", m.name, caught[2], caught[1])
	return nil
}
