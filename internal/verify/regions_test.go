package verify

import (
	"testing"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
)

func TestWhatConvergesInTwoRegions(t *testing.T) {
	for _, c := range []struct {
		design string
		fault  Fault
		cause  explain.Cause // empty if it converges
	}{
		{"lease", None, explain.LaggingReplica},
		{"lease, remote: none", None, explain.NotTold},
		{"cdc-update, remote: none", None, explain.NotTold},
		{"lease, remote: replicated", None, ""},
		{"lease, remote: replicated", LostMessage, ""},
		{"lease, remote: replicated, remote_marker: true", None, ""},
		{"cache-aside, remote: replicated", None, explain.LateFill},
		{"cache-aside, hold_off: true", None, ""},
		{"cache-aside, hold_off: true", LostMessage, explain.CutOff},
		{"cache-aside, hold_off: true", LockExpiry, explain.LateFill},
		{"cdc-update", None, ""},
	} {
		s, err := scenario.Parse("regions.yaml", []byte("workload: {rate: 1/s}\nregions: [us, eu]\nstrategies: [{pattern: "+c.design+"}]"))
		if err != nil {
			t.Fatal(err)
		}
		options := Options{Readers: 1, Writers: 1, Instances: 4, Fault: c.fault, Budget: 100_000, Regions: [2]string{"us", "eu"}}
		_, found := verdicts(t, s.Strategies[0].Specs[0], options)
		got := found.Properties.Converges
		if c.cause == "" && got.Verdict != results.Holds || c.cause != "" && (got.Story == nil || got.Cause != string(c.cause)) {
			t.Errorf("%s under %s: got %+v with %+v, want %q", c.design, c.fault, got, got.Story, c.cause)
		}
		if found.Properties.FreshReads.Verdict != results.Broken {
			t.Errorf("%s: a far read is always stale for a while, and the search missed it", c.design)
		}
	}
}
