package sim_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/cachedrill/cachedrill/internal/simtest"
)

// Stores that take no time, for theory that assumes so.
const (
	instantCache = "latency: 0s, op_time: 0s, bandwidth: unlimited"
	instantDB    = "db: {read: 0s, write: 0s}"
)

// only runs a scenario of one strategy.
func only(t *testing.T, format string, args ...any) *simtest.Outcome {
	t.Helper()
	for _, outcome := range simulate(t, format, args...) {
		return outcome
	}
	return nil
}

func simulate(t *testing.T, format string, args ...any) map[string]*simtest.Outcome {
	t.Helper()
	return simtest.Run(t, fmt.Sprintf(format, args...))
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.6g, want %.6g ± %.2g", what, got, want, tolerance)
	}
}

func between(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if !(got >= low && got <= high) {
		t.Errorf("%s = %.6g, want from %.6g to %.6g", what, got, low, high)
	}
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

func mean(values []float64) float64 { return sum(values) / float64(len(values)) }

// zipf returns each rank's share of the traffic.
func zipf(keys int, exponent float64) []float64 {
	shares := make([]float64, keys)
	for rank := range shares {
		shares[rank] = math.Pow(float64(rank+1), -exponent)
	}
	total := sum(shares)
	for rank := range shares {
		shares[rank] /= total
	}
	return shares
}
