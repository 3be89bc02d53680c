package workload

import (
	"errors"
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

func perSecond(rate units.Rate) *Rate        { return &Rate{Constant: &rate} }
func zipf(exponent float64) *Popularity      { return &Popularity{Zipf: &exponent} }
func seconds(n time.Duration) *time.Duration { return new(n * time.Second) }

func items(keys units.Count) Data {
	return Data{Keys: keys, ValueSize: units.Constant[units.Bytes](100), Stock: 7}
}

// populate checks the streams first, so that no test rests on a scenario that would be refused.
func populate(tb testing.TB, keys units.Count, streams ...Stream) *Population {
	tb.Helper()
	for i, s := range streams {
		if err := errors.Join(s.Check(), s.CheckAgainst(items(keys), time.Hour), s.CheckBeside(streams[:i], items(keys))); err != nil {
			tb.Fatal(err)
		}
	}
	return NewPopulation([]Data{items(keys)}, streams, 1)
}

func drain(g *Generator) []Arrival {
	var all []Arrival
	buf := make([]Arrival, 1024)
	for n := g.Fill(buf); n > 0; n = g.Fill(buf) {
		all = append(all, buf[:n]...)
	}
	return all
}

func where(all []Arrival, keep func(Arrival) bool) []Arrival {
	var kept []Arrival
	for _, a := range all {
		if keep(a) {
			kept = append(kept, a)
		}
	}
	return kept
}

func byKey(all []Arrival) map[rows.Key]int {
	counts := map[rows.Key]int{}
	for _, a := range all {
		counts[a.Key]++
	}
	return counts
}

// wantCount allows 4.5 standard deviations of a Poisson count.
func wantCount(t *testing.T, what string, got int, want float64) {
	t.Helper()
	if math.Abs(float64(got)-want) > 4.5*math.Sqrt(want) {
		t.Errorf("%s: %d, want about %.0f", what, got, want)
	}
}

// wantFit is a chi-square test at 1 in 10,000. It joins neighbouring bins until 10 are expected.
func wantFit(t *testing.T, what string, got, want []float64) {
	t.Helper()
	var chi, bins, seen, expected float64
	for i := range want {
		if seen, expected = seen+got[i], expected+want[i]; expected >= 10 {
			chi, bins, seen, expected = chi+(seen-expected)*(seen-expected)/expected, bins+1, 0, 0
		}
	}
	if p := (distuv.ChiSquared{K: bins}).Survival(chi); !(p > 1e-4) || seen > 30 {
		t.Errorf("%s: chi-square %.0f over %.0f bins, and %.0f left over", what, chi, bins, seen)
	}
}
