package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// row is a scenario's result.
type row struct {
	name string
	comparison
}

func printCells(w io.Writer, cells ...string) {
	_, _ = fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
}

// layout prints a table in Markdown.
type layout interface {
	printHeader(io.Writer)
	print(io.Writer, row)
}

// byContender has a line for each contender, with its ratio to the first. It heads their details.
type byContender []string

func (details byContender) printHeader(w io.Writer) {
	printCells(w, append([]string{"Set-up", "Requests", "Ratio (quartiles)"}, details...)...)
	printRule(w, 2+len(details))
}

func (byContender) print(w io.Writer, r row) {
	for i, f := range r.figures {
		times := ""
		if i > 0 {
			times = comparison{figures: []figure{f}}.ratioTo(r.figures[0]).String()
		}
		printCells(w, append([]string{f.name, r.format(f), times}, f.details...)...)
	}
}

// printRule goes under the header of a column of names and so many columns of figures.
func printRule(w io.Writer, figures int) {
	printCells(w, append([]string{"---"}, slices.Repeat([]string{"--:"}, figures)...)...)
}

// byScenario has a line for each scenario, with cachegen's ratio to the best other contender.
type byScenario struct {
	against string
	// subject stands in for cachegen, if it is set.
	subject string
}

func (l byScenario) printHeader(w io.Writer) {
	printCells(w, "Work", cmp.Or(l.subject, "cachegen"), l.against, "Ratio (quartiles)", "Notes")
	printCells(w, "---", "--:", "---", "--:", "---")
}

func (byScenario) print(w io.Writer, r row) {
	var other, times string
	if best, ok := r.best(); ok {
		other = best.name + ": " + r.format(best)
		times = r.ratioTo(best).String()
	}
	var notes []string
	if r.note != "" {
		notes = append(notes, r.note)
	}
	if r.serverBusy >= 0.1 {
		notes = append(notes, "Redis "+round(100*r.serverBusy, 2)+"% busy")
	}
	for _, f := range r.figures[1:] {
		if f.aside || *verbose {
			notes = append(notes, f.name+": "+r.format(f))
		}
	}
	printCells(w, r.name, r.format(r.figures[0]), other, times, strings.Join(notes, "; "))
}

// printStaleReads gives every contender's figure for the rows that count stale reads, unless the
// row itself has shown them all.
func printStaleReads(w io.Writer, rows []row) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
		return r.figures[0].reads == 0 || len(r.figures) <= 2
	})
	if len(rows) == 0 {
		return
	}
	header := []string{"Contender"}
	var names []string
	for _, r := range rows {
		header = append(header, r.name)
		for _, f := range r.figures {
			if !slices.Contains(names, f.name) {
				names = append(names, f.name)
			}
		}
	}
	_, _ = fmt.Fprintln(w)
	printCells(w, header...)
	printRule(w, len(rows))
	for _, name := range names {
		cells := []string{name}
		for _, r := range rows {
			cell := ""
			if i := slices.IndexFunc(r.figures, func(f figure) bool { return f.name == name }); i >= 0 {
				cell = r.format(r.figures[i])
			}
			cells = append(cells, cell)
		}
		printCells(w, cells...)
	}
}

// format gives the median, and the share of stale reads if they were counted.
func (c comparison) format(f figure) string {
	value, prefix := f.median(), ""
	switch {
	case c.unit != "/s":
	case value >= 1e6:
		value, prefix = value/1e6, "M"
	case value >= 1e3:
		value, prefix = value/1e3, "k"
	}
	text := round(value, 3) + prefix + c.unit
	switch {
	case f.reads == 0:
		return text
	case f.stale == 0:
		return text + ", none stale"
	}
	return text + ", " + round(100*float64(f.stale)/float64(f.reads), 2) + "% stale"
}

// String leaves out quartiles that are equal, as they are for a single round.
func (q ratio) String() string {
	text := round(q.median, 2) + "x"
	if q.low == q.high {
		return text
	}
	return fmt.Sprintf("%s (%s–%s)", text, round(q.low, 2), round(q.high, 2))
}

// round shows at least so many significant digits, and no exponent.
func round(value float64, digits int) string {
	if value <= 0 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	decimals := digits - 1 - int(math.Floor(math.Log10(value)))
	return strconv.FormatFloat(value, 'f', max(0, decimals), 64)
}
