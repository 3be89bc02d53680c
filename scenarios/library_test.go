package scenarios_test

import (
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/scenarios"
	"github.com/cachedrill/cachedrill/sim"
)

var seeds = flag.Int("seeds", 2, "how many seeds each scenario is tried on, from its own upwards")

// simulated is a scenario's results, and those of each of its seeds alone.
type simulated struct {
	*results.Results
	bySeed func() []*results.Results
}

func simulate(t *testing.T, name string, source []byte) simulated {
	t.Helper()
	s, err := scenario.Parse(name+".yaml", source)
	if err != nil {
		t.Fatal(err)
	}
	runs, err := study.Perform(t.Context(), study.Tasks(s), sim.Run, study.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return simulated{study.Summarise(s, runs), sync.OnceValue(func() (each []*results.Results) {
		alone := *s
		alone.Runs = 1
		for seed := range s.Runs {
			var own []*measure.Result
			for strategy := range s.Strategies {
				own = append(own, runs[strategy*s.Runs+seed])
			}
			each = append(each, study.Summarise(&alone, own))
		}
		return each
	})}
}

var asShipped sync.Map // results by name, which the findings use again

func shipped(t *testing.T, name string) simulated {
	t.Helper()
	if r, done := asShipped.Load(name); done {
		return r.(simulated)
	}
	source, ok := scenarios.Source(name)
	if !ok {
		t.Fatalf("no scenario is called %q", name)
	}
	r := simulate(t, name, source)
	asShipped.Store(name, r)
	return r
}

func TestEveryScenarioProvesItsPoint(t *testing.T) {
	for _, s := range scenarios.All() {
		t.Run(s.Name, func(t *testing.T) {
			r := shipped(t, s.Name)
			if len(r.Expect) == 0 || !strings.Contains(r.Description, "\n\n") {
				t.Error("it needs an expect, and a description with a summary and a lesson")
			}
			for seed := 1; seed <= *seeds; seed++ {
				if seed > 1 {
					r = simulate(t, s.Name, fmt.Appendf(nil, "seed: %d\n%s", seed, s.Source))
				}
				for _, j := range r.Failed() {
					t.Errorf("seed %d: %s %s: got %v", seed, j.That, j.Scope, j.Figures)
				}
			}
		})
	}
}

func TestEachNameFindsItsOwnScenario(t *testing.T) {
	for _, s := range scenarios.All() {
		for _, name := range []string{s.Name, strings.ToUpper(s.Name), strings.TrimPrefix(s.Group+"/"+s.Name, "/")} {
			if source, _ := scenarios.Source(name); string(source) != string(s.Source) {
				t.Errorf("%q finds another scenario", name)
			}
		}
	}
}

// The logs in internetarchive/xfetch, from a real Redis, show about 37 loads for each expiry without a
// defence, 1 with a lock and 2 to 3 with XFetch. Its 50 workers each pause for 10 ms to 1 s.
func TestLoadsPerExpiryMatchTheXFetchExperiment(t *testing.T) {
	const seeds = 20
	loads, expiries := map[string]float64{}, map[string]float64{}
	for seed := range seeds {
		r := simulate(t, "xfetch", fmt.Appendf(nil, `
seed: %d
runs: 1
duration: 10m
data: {keys: 1}
workload: {clients: 50, think: {uniform: [10ms, 1s]}, mix: {read: 100%%}}
app: {timeout: never}
db: {read: 500ms}
defaults: {ttl: 20s}
strategies:
  - {name: plain, pattern: cache-aside}
  - {name: locked, pattern: cache-aside, mutex: true}
  - {name: xfetch, pattern: cache-aside, early_refresh: true}
`, seed+1))
		for _, s := range r.Strategies {
			last := -2
			for second, queries := range s.Series.Points["db_qps"] {
				if queries > 0 {
					if second > last+1 { // the loads of one expiry begin within half a second
						expiries[s.Name]++
					}
					loads[s.Name], last = loads[s.Name]+float64(queries), second
				}
			}
		}
	}
	for name, want := range map[string][2]float64{"plain": {34, 40}, "locked": {1, 1}, "xfetch": {2, 3}} {
		got := loads[name] / expiries[name]
		if t.Logf("%s: %.2f loads in each of %.0f expiries", name, got, expiries[name]); !(got >= want[0] && got <= want[1]) {
			t.Errorf("%s: want from %v to %v", name, want[0], want[1])
		}
	}
}
