package study

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/sim"
)

func parse(t *testing.T, source string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("a.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// scripted is a runtime whose figures a test dictates, by pattern, run and scope.
func scripted(script func(pattern string, run int, scope measure.Scope, f *measure.Figures)) Runtime {
	return func(_ context.Context, c sim.Config) (*measure.Result, error) {
		result := &measure.Result{FaultEffects: make([]int64, len(c.Faults))}
		for _, scope := range c.Scopes {
			f := measure.Figures{Values: map[string]float64{}, Ceilings: map[string]float64{}, Series: &measure.Series{Step: time.Second}}
			script(c.Strategy[0].Pattern.Name, int(c.Seed/1e9), scope, &f)
			result.Scopes = append(result.Scopes, f)
		}
		return result, nil
	}
}

func planOfOne(t *testing.T, s *scenario.Scenario) *Plan {
	t.Helper()
	plan, err := planAsWritten(s)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func run(t *testing.T, s *scenario.Scenario, perform Runtime) *results.Results {
	t.Helper()
	r, err := planOfOne(t, s).Run(t.Context(), Journal{}, perform, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestJudging(t *testing.T) {
	r := run(t, parse(t, `
runs: 3
workload: [{rate: 1k}, {name: bots, rate: 1k}]
strategies: [cache-aside, ttl-only]
slo:
  - db_qps_mean < 250
  - db_qps_peak < 250
  - stale_window_max < 1m
  - recovery_time < 1m
  - {that: reads == 7, stream: bots, during: [10s, 20s]}
expect:
  - db_qps_peak["cache-aside"] < 250
  - meets_slo["ttl-only"] and not meets_slo["cache-aside"]
  - recovered
`), scripted(func(pattern string, run int, scope measure.Scope, f *measure.Figures) {
		f.Values = map[string]float64{"db_qps_mean": 1, "db_qps_peak": 1, "stale_window_max": 30, "recovery_time": 1, "reads": 0}
		if scope.Stream == 1 && scope.From == 10*time.Second && scope.To == 20*time.Second {
			f.Values["reads"] = 7
		}
		if pattern == "cache-aside" {
			f.Values["db_qps_mean"], f.Values["db_qps_peak"] = float64(100+100*run), float64(100+100*run)
			if run == 2 {
				f.Values["recovery_time"], f.Ceilings["stale_window_max"] = math.NaN(), math.Inf(1)
			}
		}
	}))
	type verdict struct {
		holds bool
		seeds int
	}
	var got []verdict
	for _, j := range slices.Concat(r.Strategies[0].SLO, r.Expect) {
		got = append(got, verdict{j.Holds, j.SeedsHeld})
	}
	want := []verdict{{true, 2}, {false, 2}, {false, 2}, {false, 2}, {true, 3}, {true, 2}, {true, 1}, {false, 2}}
	if !slices.Equal(got, want) || *r.Strategies[0].MeetsSLO || !*r.Strategies[1].MeetsSLO {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEachEventIsFollowedUntilTheNext(t *testing.T) {
	s := parse(t, `
workload: [{rate: 1k}, {attack: scan, rate: 1k, at: 10500ms, for: 10s}]
faults: [{kind: cache-flush, at: 15s}, {kind: db-outage, at: 60s, for: 5s}]
strategies: cache-aside`)
	l := layOut(s, 0)
	var got [][3]float64
	for _, i := range append([]int{0}, l.events...) {
		scope := l.scopes[i]
		got = append(got, [3]float64{scope.From.Seconds(), scope.Recovery.Disturbances[len(scope.Recovery.Disturbances)-1].To.Seconds(), scope.To.Seconds()})
	}
	if want := [][3]float64{{0, 65, 120}, {15, 15, 60}, {60, 65, 120}, {10, 20.5, 60}}; !reflect.DeepEqual(got, want) {
		t.Errorf("from, recovery from, to: got %v, want %v", got, want)
	}
	if l.scopes[l.undisturbed].To != 10*time.Second || l.scopes[1].Stream != 0 || l.scopes[2].Stream != 1 {
		t.Errorf("got %+v", l)
	}
}

func TestAHotNodeIsNotAveragedAway(t *testing.T) {
	r := run(t, parse(t, "runs: 2\nworkload: {rate: 1k}\nstrategies: cache-aside"), scripted(func(_ string, run int, _ measure.Scope, f *measure.Figures) {
		f.Nodes = []measure.NodeLoad{{Name: "0"}, {Name: "1"}}
		f.Nodes[run].Utilization = 1
	}))
	if nodes := r.Strategies[0].Nodes; nodes[0].Utilization != 1 || nodes[1].Utilization != 0 || !slices.Equal(nodes[0].Names, []string{"0", "1"}) {
		t.Errorf("got %+v", nodes)
	}
}

func TestWarnings(t *testing.T) {
	r := run(t, parse(t, `
workload: {rate: 1k}
faults: {kind: lost-op, at: 10s}
strategies: [no-cache, cache-aside, {pattern: ttl-only, ttl: 10s}]`), scripted(func(pattern string, _ int, _ measure.Scope, f *measure.Figures) {
		f.Values["writes"] = 100
		f.Values[map[string]string{"no-cache": "db_utilization", "ttl-only": "stale_reads"}[pattern]] = 1
	}))
	want := []string{"overload (no-cache).", "nothing to affect (cache-aside, ttl-only)."}
	if !slices.EqualFunc(r.Warnings, want, strings.HasSuffix) {
		t.Errorf("got %q", r.Warnings)
	}
}

func TestAFailedRunIsNamedAndStopsTheRest(t *testing.T) {
	s, started := parse(t, "runs: 100\nworkload: {rate: 1k}\nstrategies: [ttl-only]"), 0
	_, err := planOfOne(t, s).Run(t.Context(), Journal{}, scripted(func(_ string, run int, _ measure.Scope, _ *measure.Figures) {
		if started = run + 1; run == 2 {
			panic("broken")
		}
	}), Options{Jobs: 1})
	if err == nil || !strings.Contains(err.Error(), `strategy "ttl-only", seed 2000000001: panic: broken`) || started != 3 {
		t.Errorf("after %d runs: %v", started, err)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := parse(t, "workload: {rate: 1k}\nstrategies: [ttl-only]")
	if _, err := planOfOne(t, s).Run(ctx, Journal{}, scripted(func(string, int, measure.Scope, *measure.Figures) { cancel() }), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
