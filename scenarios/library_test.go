package scenarios_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/simtest"
	_ "github.com/cachedrill/cachedrill/internal/simtest" // for its setting of the collector
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/scenarios"
	"github.com/cachedrill/cachedrill/sim"
)

var seeds = flag.Int("seeds", 1, "how many seeds each scenario is tried on, from its own upwards; with over 2, the findings too")

// simulate runs a scenario's first seeds: all of them if it gives runs, and otherwise five.
// The flags are --set and --only, each followed by its value.
func simulate(t *testing.T, name string, source []byte, flags ...string) *results.Results {
	t.Helper()
	var overrides []scenario.Override
	var only []string
	for pair := range slices.Chunk(flags, 2) {
		if pair[0] == "--only" {
			only = append(only, pair[1])
			continue
		}
		o, err := scenario.ParseOverride(pair[1])
		if err != nil || pair[0] != "--set" {
			t.Fatalf("%s: cannot read %q", name, pair)
		}
		overrides = append(overrides, o)
	}
	s, err := scenario.Parse(name+".yaml", source, overrides...)
	if err == nil && only != nil {
		s, err = s.Only(only)
	}
	if err != nil {
		t.Fatal(err)
	}
	runs, err := study.Perform(t.Context(), study.Tasks(s), sim.Run, study.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return study.Summarise(s, runs)
}

var simulated = map[string]*results.Results{} // kept for the findings, which use the same runs again

func shipped(t *testing.T, name string, seed int, flags ...string) *results.Results {
	t.Helper()
	source, ok := scenarios.Source(name)
	if !ok {
		t.Fatalf("no scenario is called %q", name)
	}
	if seed > 1 {
		source = fmt.Appendf(nil, "seed: %d\n%s", seed, source)
	}
	key := fmt.Sprint(name, seed, flags)
	if simulated[key] == nil {
		simulated[key] = simulate(t, name, source, flags...)
	}
	return simulated[key]
}

func TestEveryScenarioProvesItsPoint(t *testing.T) {
	for _, s := range scenarios.All() {
		t.Run(s.Name, func(t *testing.T) {
			if s.Group == "advice" && !*update && *seeds == 1 {
				simtest.OnlyInFull(t)
			}
			if r := shipped(t, s.Name, 1); len(r.Expect) == 0 || !strings.Contains(r.Description, "\n\n") {
				t.Error("it needs an expect, and a description with a summary and a lesson")
			}
			addsSeeds := !strings.Contains(string(s.Source), "\nruns:") // until each expect is decided
			for seed := 1; seed <= *seeds; seed++ {
				for _, j := range shipped(t, s.Name, seed).Expect {
					if !j.Holds || j.Standing() != results.Met && !addsSeeds {
						figures, _ := json.Marshal(j.Figures)
						t.Errorf("seed %d: %s: %s, with %s", seed, j.Words(), j.Standing(), figures)
					}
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
