package main

import (
	"cmp"
	"slices"
)

// figure is what one contender achieved.
type figure struct {
	name string
	// samples has one value for each round, in order.
	samples []float64
	// aside keeps it out of the ratio, because it is not like for like.
	aside bool
	// reads is 0 unless the work has both reads and writes. Stale of them returned an old row.
	reads, stale int64
	// details are further cells, for a table that has a line for each contender.
	details []string
}

func (f figure) median() float64 { return quantile(f.samples, 0.5) }

// comparison is cachegen's figure and then the others'.
type comparison struct {
	figures       []figure
	unit          string
	lowerIsBetter bool
	note          string
	// serverBusy is the share of cachegen's turns in which Redis's one thread was working. However
	// cheap the client became, it could be faster only by the inverse of that, for the same commands.
	serverBusy float64
}

// ratio is the median and the quartiles of the rounds' ratios. Above 1, cachegen is better.
type ratio struct{ low, median, high float64 }

// best returns the best of the figures that cachegen is compared with, if there are any.
func (c comparison) best() (figure, bool) {
	others := slices.DeleteFunc(slices.Clone(c.figures[1:]), func(f figure) bool { return f.aside })
	if len(others) == 0 {
		return figure{}, false
	}
	byMedian := func(a, b figure) int { return cmp.Compare(a.median(), b.median()) }
	if c.lowerIsBetter {
		return slices.MinFunc(others, byMedian), true
	}
	return slices.MaxFunc(others, byMedian), true
}

// ratioTo divides within each round, so that a change in the machine's speed cancels out.
func (c comparison) ratioTo(other figure) ratio {
	var ratios []float64
	for round, ours := range c.figures[0].samples {
		if c.lowerIsBetter {
			ratios = append(ratios, other.samples[round]/ours)
		} else {
			ratios = append(ratios, ours/other.samples[round])
		}
	}
	return ratio{quantile(ratios, 0.25), quantile(ratios, 0.5), quantile(ratios, 0.75)}
}

func quantile(samples []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[int(q*float64(len(sorted)-1)+0.5)]
}
