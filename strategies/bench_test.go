package strategies_test

import (
	"math"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/strategies"
)

// BenchmarkParts reports each part's time for one call to its Env, and its rate as a share of
// cache-aside's. The two take turns and each counts its best run, so that a busy machine slows both.
func BenchmarkParts(b *testing.B) {
	w := calm.with("duration: 20s", "data: {keys: 10k}", "workload: {rate: 10k/s, popularity: {zipf: 0.8}}", "cache: {nodes: 4, start: cold}")
	cost := func(b *testing.B, design string) float64 {
		began := time.Now()
		run := simtest.Run(b, w.text(design))["s0"].Runs[0]
		return float64(time.Since(began)) / float64(run.Operations)
	}
	for _, part := range strategies.Parts() {
		if part.ForPages || part.Name == "batch_misses" {
			continue // sim's BenchmarkPages has them
		}
		design := part.Name
		if part.Role == strategies.Defence {
			design += ": true"
		}
		b.Run(part.Name, func(b *testing.B) {
			own, baseline := math.Inf(1), math.Inf(1)
			for b.Loop() {
				own, baseline = min(own, cost(b, design)), min(baseline, cost(b, plain))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(own, "ns/operation")
			b.ReportMetric(baseline/own, "of-cache-aside")
		})
	}
}
