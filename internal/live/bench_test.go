package live

import (
	"context"
	"testing"
)

// BenchmarkSustainedRate asks a real Redis and PostgreSQL for 20,000 requests a second.
func BenchmarkSustainedRate(b *testing.B) {
	s := storesAt(b, server(b, "REDIS"), server(b, "POSTGRES"))
	config := configOf(b, s, `
duration: 20s
data: {keys: 100k, value_size: 1KiB}
workload: {rate: 20k/s, mix: {read: 95%, update: 5%}}
db: {connections: 16}
strategies: cache-aside`)
	for b.Loop() {
		result, lag, err := s.perform(context.Background(), config, 0)
		must(b, err)
		b.ReportMetric(get(result, "requests")*(1-get(result, "error_ratio"))/config.Duration.Seconds(), "answered/s")
		b.ReportMetric(100*lag.LateShare, "%late")
		b.ReportMetric(1e3*lag.Mean, "ms-mean-lag")
		b.ReportMetric(1e3*get(result, "latency_p50"), "ms-p50")
		b.ReportMetric(1e3*get(result, "latency_p99"), "ms-p99")
	}
}
