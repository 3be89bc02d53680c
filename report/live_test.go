package report

import (
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/results"
)

func TestALateGeneratorOpensTheVerdict(t *testing.T) {
	r := &results.Results{
		Warnings:   []string{results.FellBehind},
		Strategies: []results.Strategy{{Name: "a", Metrics: results.Metrics{"hit_ratio": {Mean: 0.5}}}},
		Live: &results.Live{Cache: "one", DB: "another", Strategies: []results.Twin{{
			Name: "a", Simulated: results.Metrics{"hit_ratio": {Mean: 0.9}}, Lags: []results.Lag{{}, {LateShare: 0.25, Max: 2}},
		}}},
	}
	list := verdict(r).Blocks[0].(List)
	if list[0].Text != results.FellBehind || !strings.Contains(list[0].Details[0], "25%") || list[len(list)-1].Text == results.FellBehind {
		t.Errorf("the lag is not said once, at the top: %+v", list)
	}
	if want := "a, hit_ratio: 50% live, 90% simulated"; len(list[1].Details) != 1 || list[1].Details[0] != want {
		t.Errorf("got %+v, want %q", list[1], want)
	}
}
