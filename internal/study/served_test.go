package study

import (
	"fmt"
	"testing"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/sim"
)

func TestAFallbackCopyThatIsServedOpensAWindow(t *testing.T) {
	const text = `
duration: 15s
runs: 1
data: {keys: 50}
workload: {rate: 300/s}
faults: [{kind: cache-crash, at: 2s%s}]
strategies: [{pattern: lease, on_cache_error: fail, fallback: true}]
slo: [stale_window_max < 1m]`
	for lasts, want := range map[string]results.Standing{", for: 10s": results.Met, "": results.Missed} {
		s := figuresOf(t, fmt.Sprintf(text, lasts), sim.Run, Options{}).Strategies[0]
		age, window := s.Metrics["stale_age_max"].Mean, s.Metrics["stale_window_max"].Mean
		if age < 9 || window < age || want == results.Met && window > age+1 || s.Standing() != want {
			t.Errorf("%q: the oldest read is %vs, the longest window %vs, and the slo is %s", lasts, age, window, s.Standing())
		}
		scenario, runs, err := Sample(t.Context(), parse(t, fmt.Sprintf(text, lasts)), sim.Run, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if story, _, err := Explain(t.Context(), scenario, 0, runs, []Subject{"window"}, sim.Run); err != nil || story == nil {
			t.Errorf("%q: the window has no story: %v", lasts, err)
		}
	}
}
