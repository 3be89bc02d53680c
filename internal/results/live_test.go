package results

import (
	"testing"

	"github.com/cachedrill/cachedrill/internal/metric"
)

func TestAgreement(t *testing.T) {
	metrics := func(name string, value, staleReads Number) Metrics {
		return Metrics{name: {Mean: value, Low: Null, High: Null}, "stale_reads": {Runs: []Number{staleReads}}}
	}
	for _, c := range []struct {
		name                   string
		live, simulated, stale Number
		want                   Agreement
	}{
		{"hit_ratio", 0.909, 0.9, 0, Agrees},
		{"hit_ratio", 0.889, 0.9, 0, Disagrees},
		{"hit_ratio", Null, 0.9, 0, Disagrees},
		{"hit_ratio", Null, Null, 0, TooFew},
		{"db_qps_mean", 104, 100, 0, Agrees},
		{"db_qps_mean", 94, 100, 0, Disagrees},
		{"db_qps_mean", 0, 0, 0, Agrees},
		{"stale_ratio", 0.014, 0.01, 100, Agrees},
		{"stale_ratio", 0.01, 0.016, 100, Disagrees},
		{"stale_ratio", 0.01, 0, 100, Disagrees},
		{"stale_ratio", 0.01, 0, 99, TooFew},
		{"latency_p99", 1, 2, 0, Unjudged},
	} {
		twin := Twin{Simulated: metrics(c.name, c.simulated, 0)}
		if got := twin.Agreement(metrics(c.name, c.live, c.stale), c.name); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestStaleReadsFromAFewIncidentsDoNotDisagree(t *testing.T) {
	// Each seed has 100,000 reads, and each incident the same number of stale ones.
	metrics := func(perIncident float64, incidents ...float64) Metrics {
		one := perIncident / 100_000
		var ratios, counts []Number
		made := Incidents{Largest: one}
		for _, n := range incidents {
			ratios, counts, made.Squares = append(ratios, Number(n*one)), append(counts, Number(n*perIncident)), made.Squares+n*one*one
		}
		return Metrics{"stale_ratio": NewRareEstimate(metric.Metric{Unit: metric.Ratio}, ratios, made), "stale_reads": {Runs: counts}}
	}
	if got := (Twin{Simulated: metrics(500, 1, 0, 0)}).Agreement(metrics(500, 1, 1, 1), "stale_ratio"); got != TooFew {
		t.Errorf("three incidents against one: %q", got)
	}
	if got := (Twin{Simulated: metrics(1, 160, 170, 170)}).Agreement(metrics(1, 490, 500, 510), "stale_ratio"); got != Disagrees {
		t.Errorf("as many stale reads, each an incident of its own: %q", got)
	}
}
