package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"strings"
)

// drawChart draws each ratio as a bar on a logarithmic axis, with a line between its quartiles.
func drawChart(rows []row) []byte {
	const width, parity, perDoubling, step, top = 900, 540, 70, 26, 40
	x := func(ratio float64) float64 { return parity + perDoubling*math.Log2(ratio) }
	bottom := top + step*len(rows)

	var svg bytes.Buffer
	line := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	line(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" %s>`,
		width, bottom+30, `font-family="sans-serif" font-size="13"`)
	line(`<rect width="100%%" height="100%%" fill="white"/>`)
	line(`<text x="10" y="22" font-weight="bold">%s</text>`,
		"Speed relative to the fastest peer of the same kind (black line: the quartiles)")
	for tick := 0.25; tick <= 16; tick *= 2 {
		line(`<path d="M%.0f %dV%d" stroke="#ccc"/>`, x(tick), top, bottom)
		line(`<text x="%.0f" y="%d" text-anchor="middle">%gx</text>`, x(tick), bottom+18, tick)
	}
	for i, r := range rows {
		y := top + step*i
		name := html.EscapeString(strings.ReplaceAll(r.name, "`", ""))
		line(`<text x="10" y="%d">%s</text>`, y+17, name)
		best, ok := r.best()
		if !ok {
			continue
		}
		q := r.ratioTo(best)
		line(`<rect x="%.1f" y="%d" width="%.1f" height="16" fill="#3b7dd8"/>`,
			min(x(q.median), parity), y+4, math.Abs(x(q.median)-parity))
		line(`<path d="M%.1f %dH%.1f" stroke="black" stroke-width="2"/>`, x(q.low), y+12, x(q.high))
		line(`<text x="%.1f" y="%d">%sx</text>`, max(x(q.high), parity)+8, y+17, round(q.median, 2))
	}
	line("</svg>")
	return svg.Bytes()
}
