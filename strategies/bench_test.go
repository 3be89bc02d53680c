package strategies_test

import (
	"testing"

	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/strategies"
)

// BenchmarkParts reports each part's time for one call to its Env, and its rate as
// a share of cache-aside's, which runs first.
func BenchmarkParts(b *testing.B) {
	w := calm.with("duration: 60s", "data: {keys: 10k}", "workload: {rate: 10k/s, popularity: {zipf: 0.8}}", "cache: {nodes: 4, start: cold}")
	var plainCost float64
	bench := func(name, design string) {
		b.Run(name, func(b *testing.B) {
			operations := 0.0
			for b.Loop() {
				runs, err := simtest.Try(w.text(design))
				if err != nil {
					b.Fatal(err)
				}
				operations += float64(runs["s0"].Runs[0].Operations)
			}
			cost := float64(b.Elapsed().Nanoseconds()) / operations
			if b.ReportMetric(cost, "ns/operation"); name == plain {
				plainCost = cost
			}
			if plainCost > 0 {
				b.ReportMetric(plainCost/cost, "of-cache-aside")
			}
		})
	}
	bench(plain, plain)
	for _, part := range strategies.Parts() {
		switch {
		case part.Role == strategies.Defence:
			bench(part.Name, part.Name+": true")
		case part.Name != plain:
			bench(part.Name, part.Name)
		}
	}
}
