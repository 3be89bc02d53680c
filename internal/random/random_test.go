package random

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cachedrill/cachedrill/units"
)

type distribution = units.Distribution[int64]

const draws = 1_000_000

// wantShare allows 4.5 standard errors.
func wantShare(t *testing.T, what string, count int, share float64) {
	t.Helper()
	if math.Abs(float64(count)-share*draws) > 4.5*math.Sqrt(draws*share*(1-share)) {
		t.Errorf("%s: %d of %d, want a share of %v", what, count, draws, share)
	}
}

func TestSourcesRepeatAndAreIndependent(t *testing.T) {
	sequence := func(s Source) []float64 {
		values := make([]float64, 100_000)
		for i := range values {
			values[i] = s.Float()
		}
		return values
	}
	first := sequence(New(1, "a"))
	if !slices.Equal(first, sequence(New(1, "a"))) {
		t.Error("the same seed and purpose gave other draws")
	}
	for _, other := range [][]float64{sequence(New(2, "a")), sequence(New(1, "b")), append(slices.Clone(first[1:]), 0)} {
		if r := stat.Correlation(first, other, nil); math.Abs(r) > 4.5/math.Sqrt(100_000) {
			t.Errorf("correlation %v", r)
		}
	}
}

func TestDrawsFollowTheory(t *testing.T) {
	logNormal := distuv.LogNormal{Mu: math.Log(3e6), Sigma: math.Log(20.0/3) / distuv.UnitNormal.Quantile(0.99)}
	for name, c := range map[string]struct {
		distribution
		theory interface {
			Quantile(float64) float64
			Mean() float64
			StdDev() float64
		}
	}{
		"exponential": {distribution{Exponential: new(int64(5e6))}, distuv.Exponential{Rate: 1 / 5e6}},
		"uniform":     {distribution{Uniform: []int64{1e6, 9e6}}, distuv.Uniform{Min: 1e6, Max: 9e6}},
		"log-normal":  {distribution{Median: new(int64(3e6)), P99: new(int64(20e6))}, logNormal},
		"quantiles of a log-normal": {distribution{Quantiles: &units.Quantiles[int64]{
			P50: new(int64(3e6)), P90: new(int64(logNormal.Quantile(0.9))), P99: new(int64(20e6)),
		}}, logNormal},
	} {
		s, values := NewSampler(c.distribution), sortedDraws(c.distribution)
		for _, u := range []float64{0.0001, 0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 0.99, 0.999, 0.9999, 0.99998} {
			want := c.theory.Quantile(u)
			below, _ := slices.BinarySearch(values, want)
			wantShare(t, name, below, u)
			if got := float64(s.Quantile(u)); math.Abs(got-want) > 1+want/1e6 {
				t.Errorf("%s: Quantile(%v) = %v, want %v", name, u, got, want)
			}
		}
		want := c.theory.Mean()
		if got := stat.Mean(values, nil); math.Abs(s.Mean()/want-1) > 1e-6 || math.Abs(got-want) > 4.5*c.theory.StdDev()/math.Sqrt(draws) {
			t.Errorf("%s: Mean() = %v, of the draws %v, want %v", name, s.Mean(), got, want)
		}
	}
}

func sortedDraws(d distribution) []float64 {
	s, source, values := NewSampler(d), New(1, "draws"), make([]float64, draws)
	for i := range values {
		values[i] = float64(s.Draw(&source))
	}
	slices.Sort(values)
	return values
}

func TestDashboardQuantilesComeBack(t *testing.T) {
	q := units.Quantiles[int64]{Min: new(int64(0)), P50: new(int64(2e6)), P90: new(int64(3e6)), P99: new(int64(80e6)), Max: new(int64(2e9))}
	values := sortedDraws(distribution{Quantiles: &q})
	for u, value := range map[float64]int64{0.5: *q.P50, 0.9: *q.P90, 0.99: *q.P99} {
		below, _ := slices.BinarySearch(values, float64(value))
		wantShare(t, "below a given point", below, u)
	}
	if values[0] != 0 || values[draws-1] != 2e9 {
		t.Errorf("draws run from %v to %v", values[0], values[draws-1])
	}
}

func TestConstantsAndExtremes(t *testing.T) {
	source := New(1, "")
	var zero Sampler
	constant, huge := NewSampler(units.Constant(int64(units.Never))), NewSampler(distribution{Median: new(int64(1)), P99: new(int64(1e18))})
	if zero.Draw(&source) != 0 || constant.Draw(&source) != int64(units.Never) || source != New(1, "") {
		t.Error("a constant is wrong, or took a draw")
	}
	for range 10_000 {
		if value := huge.Draw(&source); value < 0 || value > int64(units.Never) {
			t.Fatalf("drew %d", value)
		}
	}
}

func TestBadDistributionsAreRefused(t *testing.T) {
	one, two := new(int64(1)), new(int64(2))
	for i, d := range []distribution{
		{}, {Constant: one, Exponential: one}, {Constant: new(int64(-1))}, {Uniform: []int64{1}}, {Uniform: []int64{2, 1}},
		{Median: one}, {P99: one}, {Median: two, P99: one}, {Median: new(int64(0)), P99: one},
		{Quantiles: &units.Quantiles[int64]{P50: one}}, {Quantiles: &units.Quantiles[int64]{P50: two, Max: one}},
	} {
		if d.Check() == nil {
			t.Errorf("case %d passed", i)
		}
	}
	if err := (distribution{Median: one, P99: one}).Check(); err != nil {
		t.Error(err)
	}
}

func BenchmarkDraw(b *testing.B) {
	for name, d := range map[string]distribution{
		"exponential": {Exponential: new(int64(5e6))},
		"log-normal":  {Median: new(int64(3e6)), P99: new(int64(20e6))},
	} {
		b.Run(name, func(b *testing.B) {
			s, source := NewSampler(d), New(1, name)
			for b.Loop() {
				s.Draw(&source)
			}
		})
	}
}
