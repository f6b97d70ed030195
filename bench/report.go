package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
	"strconv"
)

type row struct {
	scenario
	comparison
}

func printHeader() {
	fmt.Println("| Work | cachegen | Best other | Ratio | Goal | Notes |")
	fmt.Println("|---|--:|---|--:|--:|---|")
}

func (r row) ratio() float64 { return r.ratioTo(r.best()) }

func (r row) print() {
	goal, note := "", r.note
	if r.goal > 0 {
		if goal = fmt.Sprintf("%.3gx", r.goal); r.ratio() < r.goal {
			goal += ", missed"
		}
	}
	if plain := r.without(autoPipelined); len(plain.figures) < len(r.figures) && plain.best() != r.best() {
		note = fmt.Sprintf("%.2fx without auto-pipelining%s", plain.ratioTo(plain.best()), note)
	}
	if *verbose {
		for _, f := range r.figures[1:] {
			note += fmt.Sprintf(" [%s %s]", f.name, r.format(f))
		}
	}
	fmt.Printf("| %s | %s | %s, %s | %.2fx | %s | %s |\n", r.name, r.format(r.figures[0]), r.format(r.best()), r.best().name, r.ratio(), goal, note)
}

// format rounds to three digits, which is more than a shared machine repeats.
func (r row) format(f figure) string {
	value, prefix := f.value, ""
	switch {
	case r.unit != "/s":
	case value >= 1e6:
		value, prefix = value/1e6, "M"
	case value >= 1e3:
		value, prefix = value/1e3, "k"
	}
	return strconv.FormatFloat(value, 'f', max(0, 2-int(math.Floor(math.Log10(value)))), 64) + prefix + r.unit
}

// drawChart draws the ratios as bars on a logarithmic axis, with a mark at each goal.
func drawChart(rows []row) []byte {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.goal == 0 })
	const width, origin, perDoubling, step, top = 860, 400, 70, 26, 40
	x := func(ratio float64) float64 { return origin + perDoubling*math.Log2(ratio) }
	bottom := top + step*len(rows)

	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">`+"\n", width, bottom+30)
	fmt.Fprintln(&svg, `<rect width="100%" height="100%" fill="white"/>`)
	fmt.Fprintln(&svg, `<text x="10" y="22" font-weight="bold">How many times better than the best other contender (black mark: the goal)</text>`)
	for ratio := 1.0; ratio <= 32; ratio *= 2 {
		fmt.Fprintf(&svg, `<path d="M%.0f %dV%d" stroke="#ccc"/>`, x(ratio), top, bottom)
		fmt.Fprintf(&svg, `<text x="%.0f" y="%d" text-anchor="middle">%gx</text>`+"\n", x(ratio), bottom+18, ratio)
	}
	for i, r := range rows {
		y, end := top+step*i, x(r.ratio())
		fmt.Fprintf(&svg, `<text x="10" y="%d">%s</text>`, y+17, html.EscapeString(r.name))
		fmt.Fprintf(&svg, `<rect x="%.1f" y="%d" width="%.1f" height="16" fill="#3b7dd8"/>`, min(end, origin), y+4, math.Abs(end-origin))
		fmt.Fprintf(&svg, `<path d="M%.1f %dv22" stroke="black" stroke-width="2"/>`, x(r.goal), y+1)
		fmt.Fprintf(&svg, `<text x="%.1f" y="%d">%.2fx</text>`+"\n", max(end, x(r.goal))+8, y+17, r.ratio())
	}
	fmt.Fprintln(&svg, "</svg>")
	return svg.Bytes()
}
