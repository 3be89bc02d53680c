package scenario_test

import (
	"math"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/scenario"
)

func TestLoadMultipliesOnlyRealUsersAlsoWhenPrinted(t *testing.T) {
	const source = `
duration: 10s
workload:
  - {name: a, rate: 100/s}
  - {name: b, rate: {ramp: [100/s, 300/s]}}
  - {name: c, rate: {steps: [{at: 0s, rate: 100/s}, {at: 5s, rate: 500/s}]}}
  - {name: d, rate: {wave: {low: 100/s, high: 700/s, period: 5s}}}
  - {name: e, clients: 10, think: 99ms}
  - {name: f, attack: hot-key, rate: 100/s}
  - {name: g, attack: penetration, rate: 100/s}
strategies: [cache-aside]`
	s, err := scenario.Parse("test.yaml", []byte(source), scenario.Override{Path: "load", Value: "2.5"})
	for range 2 {
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range []float64{2500, 5000, 7500, 10_000, 2500, 2500, 1000} {
			if got := s.Workload[i].Requests(0, s.Duration); math.Abs(got-want) > 0.01 {
				t.Errorf("stream %s has %v requests, want %v", s.Workload[i].Name, got, want)
			}
		}
		printed, _ := s.YAML()
		s, err = scenario.Parse("test.yaml", printed)
	}
	_, err = scenario.Parse("test.yaml", []byte("load: 2\nworkload: {attack: penetration, rate: 1/s}\nstrategies: [cache-aside]"))
	if err == nil || !strings.Contains(err.Error(), "no effect") {
		t.Errorf("a load without real users: %v", err)
	}
}
