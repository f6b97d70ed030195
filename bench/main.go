// Command bench measures generated wrappers beside other Go caches on real Redis, and prints the
// results as Markdown tables.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/zeromicro/go-zero/core/logx"
)

var (
	only    = flag.String("run", "", "run only the rows that match this regular expression")
	rounds  = flag.Int("rounds", 21, "interleaved rounds; slow rows run a third as many")
	window  = flag.Duration("time", 50*time.Millisecond, "length of one contender's turn in a round")
	verbose = flag.Bool("v", false, "list every contender's figure")
	chart   = flag.String("chart", "", "draw the first table's ratios in this SVG file")

	cpuProfile = flag.String("cpuprofile", "",
		"write the CPU profile of cachegen alone in one row of hits or mixed work")
	memProfile = flag.String("memprofile", "", "write its allocations likewise")
)

func main() {
	flag.Parse()
	logx.Disable() // go-zero would print its statistics into the tables every minute.
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	if *rounds < 1 || *window <= 0 {
		return fmt.Errorf("-rounds is %d and -time is %s, and both must be positive", *rounds, *window)
	}
	tables, err := chosenTables(*only)
	if err != nil {
		return err
	}
	var measured [][]row
	for _, t := range tables {
		fmt.Printf("\n## %s\n\n", t.title)
		t.layout.printHeader(os.Stdout)
		var rows []row
		for _, s := range t.scenarios {
			r := row{s.name, withRig(s.measure)}
			t.layout.print(os.Stdout, r)
			rows = append(rows, r)
		}
		printStaleReads(os.Stdout, rows)
		measured = append(measured, rows)
	}
	if *chart == "" {
		return nil
	}
	return os.WriteFile(*chart, drawChart(measured[0]), 0o644)
}

// chosenTables keeps the scenarios whose names match pattern, and the tables that have any.
func chosenTables(pattern string) ([]table, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	var chosen []table
	for _, t := range allTables() {
		t.scenarios = slices.DeleteFunc(t.scenarios, func(s scenario) bool {
			return !wanted.MatchString(s.name)
		})
		if len(t.scenarios) == 0 {
			continue
		}
		if t.needs != nil {
			if err := t.needs(); err != nil {
				return nil, err
			}
		}
		chosen = append(chosen, t)
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no row matches %q", pattern)
	}
	return chosen, nil
}
