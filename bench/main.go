// Command bench measures generated wrappers beside other Go caches on real Redis, and prints a table of ratios.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"
)

var (
	only    = flag.String("run", "", "run only the rows that match this regular expression")
	rounds  = flag.Int("rounds", 31, "interleaved rounds, of which the median counts; slow rows run a fifth as many")
	window  = flag.Duration("time", 60*time.Millisecond, "length of one contender's turn in a round")
	verbose = flag.Bool("v", false, "list every contender's figure")
	chart   = flag.String("chart", "", "write a chart of the rows with a goal to this SVG file")
	profile = flag.String("cpuprofile", "", "run only cachegen, and write its CPU profile to this file")
)

// A scenario measures one row of the table.
type scenario struct {
	name string
	// goal is the ratio to reach, or 0 for none.
	goal    float64
	measure func(*rig) comparison
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	scenarios := slices.DeleteFunc(allScenarios(), func(s scenario) bool { return !wanted.MatchString(s.name) })
	if len(scenarios) == 0 {
		return fmt.Errorf("no row matches %q", *only)
	}
	printHeader()
	var rows []row
	for _, s := range scenarios {
		rows = append(rows, row{s, withRig(s.measure)})
		rows[len(rows)-1].print()
	}
	if *chart == "" {
		return nil
	}
	return os.WriteFile(*chart, drawChart(rows), 0o644)
}

func allScenarios() []scenario {
	return []scenario{
		{"Hit, one row, one caller", 1.2, hits(oneRow, 1, single)},
		{"Hit, one row, 64 callers", 4, hits(oneRow, 64, single)},
		{"Hit, 100 rows, one caller", 3, hits(hundredRows, 1, single)},
		{"Hit, 100 rows, 64 callers", 3, hits(hundredRows, 64, single)},
		{"Miss, one caller", 1, misses(1)},
		{"Miss, 64 callers", 2, misses(64)},
		{"Local hit, 64 callers", 10, localHits},
		{"Stampede of 256 callers in 8 caches, p99", 1, stampede},
		{"Redis memory for a one-row entry", 1 / 0.7, memory},
		{"Cached batch of 100, one caller", 2, batches(1, false)},
		{"Contended sales", 2, sales(0)},

		{"Contended sales of 1 ms", 0, sales(time.Millisecond)},
		{"Hot key that expires every second, slowest read", 0, hotKey},
		{"Zipf keys, 5% writes, 64 callers", 0, zipf},
		{"Hit, argument tag, one caller", 0, againstUntagged(argumentTag, 1)},
		{"Hit, argument tag, 64 callers", 0, againstUntagged(argumentTag, 64)},
		{"Hit, result tag, 64 callers", 0, againstUntagged(resultTag, 64)},
		{"Hit with an observer that does nothing, 64 callers", 0, observed},
		{"Cached batch of 100, 64 callers", 0, batches(64, false)},
		{"Cached batch of 100 with tags, 64 callers", 0, batches(64, true)},
		{"Hit, struct key, 64 callers", 0, hits(structKey, 64, single)},
		{"Hit, one row, 8 callers", 0, hits(oneRow, 8, single)},
		{"Hit, one row, 1,000 callers", 0, hits(oneRow, 1000, single)},
		{"Hit, 100 bytes, 64 callers", 0, hits(document(100, true), 64, single)},
		{"Hit, 10 KB of prose, 64 callers", 0, hits(document(10_000, true), 64, single)},
		{"Hit, 1 MB of prose, 8 callers", 0, hits(document(1_000_000, true), 8, single)},
		{"Hit, 1 MB of random letters, 8 callers", 0, hits(document(1_000_000, false), 8, single)},
		{"Hit, 100 bytes, 8 callers, beside 100 reads of 1 MB a second", 0, besideLargeEntries},
		{"Hit, one row, 64 callers, cluster of 3", 0, hits(oneRow, 64, cluster)},
		{"Hit, one row, one caller, 1 ms away", 0, hits(oneRow, 1, distant)},
		{"Hit, one row, 64 callers, 1 ms away", 0, hits(oneRow, 64, distant)},
		{"Hit, one row, one caller, beside a bare GET", 0, againstBareGet(1)},
		{"Hit, one row, 64 callers, beside a bare GET", 0, againstBareGet(64)},

		{"Generate one package", 1, againstMoq(1)},
		{"Generate 100 packages", 10, againstMoq(100)},
		{"Generate 1,000 methods, beside ten times 100", 0, growth},
		{"500 sqlc queries over 100 tables, beside `sqlc generate`", 0.5, againstSqlc},
	}
}
