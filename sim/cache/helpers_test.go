package cache_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/cachedrill/cachedrill/internal/simtest"
)

// only runs a scenario of one strategy.
func only(t *testing.T, format string, args ...any) *simtest.Outcome {
	t.Helper()
	for _, outcome := range simtest.Run(t, fmt.Sprintf(format, args...)) {
		return outcome
	}
	return nil
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.6g, want %.6g ± %.2g", what, got, want, tolerance)
	}
}

func mean(values []float64) float64 { return stat.Mean(values, nil) }
