package results

import "testing"

func TestAgreement(t *testing.T) {
	metrics := func(name string, value, staleReads Number) Metrics {
		return Metrics{name: {Mean: value}, "stale_reads": {Runs: []Number{staleReads}}}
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
