package report

// This file holds what a page needs to show a line chart's values, and to fit its axis to some of its lines.

import (
	"cmp"
	"slices"
	"strconv"
)

type plotData struct {
	X      []float64 `json:"x"`
	Titles []string  `json:"titles"`
	Rows   []plotRow `json:"rows"`

	Top    float64     `json:"top"`
	Bottom float64     `json:"bottom"`
	Log    bool        `json:"log"`
	Scales []plotScale `json:"scales"` // the narrowest first, and the one that holds all lines last
}

type plotRow struct {
	Mark   Mark     `json:"mark"`
	Values []string `json:"values"`
}

// plotScale suits positive values from Least to Most, and 0 if Zero is set. The rest is in the axis's own terms.
type plotScale struct {
	Least float64    `json:"least"`
	Most  float64    `json:"most"`
	Zero  bool       `json:"zero"`
	Low   float64    `json:"low"`
	High  float64    `json:"high"`
	Ticks []plotTick `json:"ticks"`
}

type plotTick struct {
	Place float64 `json:"place"`
	Label string  `json:"label"`
}

// valueText writes a value for a page. Shares near 100% differ only in their later digits.
func valueText(value float64) string {
	if value > 0.9 && value < 1 {
		return strconv.FormatFloat(value, 'g', 7, 64)
	}
	return strconv.FormatFloat(value, 'g', 4, 64)
}

// narrower returns a scale for every choice among some series, and then s itself. A choice's scale depends only
// on its least and its largest value and on whether it has a zero, so pairs of series give them all.
func (s scale) narrower(series [][]float64) (all []plotScale) {
	var ends [][]float64
	zeros := [][]float64{nil}
	for _, values := range series {
		if slices.Contains(values, 0) {
			zeros = [][]float64{nil, {0}}
		}
		if positive := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return v == 0 || !drawable(v) }); len(positive) > 0 {
			ends = append(ends, []float64{slices.Min(positive), slices.Max(positive)})
		}
	}
	for i, a := range ends {
		for _, b := range ends[i:] {
			for _, zero := range zeros {
				all = withScale(all, s.fit(slices.Concat(a, b, zero)).plotted(min(a[0], b[0]), max(a[1], b[1]), zero != nil))
			}
		}
	}
	slices.SortStableFunc(all, func(a, b plotScale) int { return cmp.Compare(a.High-a.Low, b.High-b.Low) })
	return append(all, s.plotted(0, 0, true))
}

func (s scale) plotted(least, most float64, zero bool) plotScale {
	rounded := func(value float64) float64 {
		value, _ = strconv.ParseFloat(valueText(value), 64) // it was just written
		return value
	}
	p := plotScale{Least: rounded(least), Most: rounded(most), Zero: zero, Low: s.low, High: s.high}
	for _, tick := range s.ticks {
		p.Ticks = append(p.Ticks, plotTick{tick.Value, tick.Label})
	}
	return p
}

// withScale adds a scale, or widens what the same one is known to suit.
func withScale(all []plotScale, p plotScale) []plotScale {
	for i, known := range all {
		if known.Low == p.Low && known.High == p.High && slices.Equal(known.Ticks, p.Ticks) {
			all[i].Least, all[i].Most, all[i].Zero = min(known.Least, p.Least), max(known.Most, p.Most), known.Zero || p.Zero
			return all
		}
	}
	return append(all, p)
}
