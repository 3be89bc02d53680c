package sim_test

import (
	"os"
	"testing"

	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

// BenchmarkRun is for profiling. The figures that the docs give come from ../bench.
func BenchmarkRun(b *testing.B) {
	for _, name := range []string{"baseline", "loaded", "five-lines"} {
		b.Run(name, func(b *testing.B) {
			source, err := os.ReadFile("../bench/" + name + ".yaml")
			if err != nil {
				b.Fatal(err)
			}
			config, requests := study.Config(simtest.Parse(b, string(source)), 0, 0), 0.0
			for b.Loop() {
				result, err := sim.Run(b.Context(), config)
				if err != nil {
					b.Fatal(err)
				}
				requests += result.Scopes[0].Values["requests"]
			}
			b.ReportMetric(float64(b.Elapsed())/requests, "ns/request")
		})
	}
}
