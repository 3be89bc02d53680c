package sim_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

func mustRun(t *testing.T, config sim.Config) *measure.Result {
	t.Helper()
	result, err := sim.Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestShortCutsEqualTheReferencePath(t *testing.T) {
	eachRandomScenario(t, equalsReference)
}

func equalsReference(t *testing.T, s *scenario.Scenario) {
	config := sim.StartingBriefly(study.Config(s, 0, 0))
	fast, plain := mustRun(t, sim.Checksummed(config, false)), mustRun(t, sim.Checksummed(config, true))
	if fast.Checksum != plain.Checksum {
		t.Errorf("the checksum is %x, and the reference path's %x", fast.Checksum, plain.Checksum)
	}
	if fast.Operations != plain.Operations || !reflect.DeepEqual(fast.FaultEffects, plain.FaultEffects) {
		t.Errorf("%d operations and the effects %v, against %d and %v", fast.Operations, fast.FaultEffects, plain.Operations, plain.FaultEffects)
	}
	if a, b := fast.Incidents, plain.Incidents; !reflect.DeepEqual(a, b) {
		t.Errorf("the incidents differ: %+v %+v %+v against %+v %+v %+v", a.Read, a.Window, a.Lost, b.Read, b.Window, b.Lost)
	}
	sameFigures(t, "the fast path", fast, plain)
}

func TestWhatNeverActsChangesNoFigure(t *testing.T) {
	const source = "duration: 5s\ndata: {keys: 2k}\nworkload: {rate: 5k/s}\nstrategies: [delete-first]\n"
	config := sim.Checksummed(study.Config(simtest.Parse(t, source), 0, 0), false)
	config.Scopes = []measure.Scope{{Stream: measure.Every, Data: measure.Every, To: 4 * time.Second, Series: true}}
	want := mustRun(t, config)
	between(t, "stale reads", want.Scopes[0].Values["stale_reads"], 100, 1e6)

	idle := config
	idle.System.App.Workers = 1_000_000
	if got := mustRun(t, idle); got.Checksum != want.Checksum {
		t.Error("idle workers change the checksum")
	}
	idle.Seed++
	if got := mustRun(t, idle); got.Checksum == want.Checksum {
		t.Error("another seed leaves the checksum as it is")
	}
	for _, kind := range faults.Kinds() {
		s, err := scenario.Parse("late.yaml", []byte(source+"faults: [{kind: "+kind.Name+", at: 4999ms}]"))
		if err != nil {
			continue // it needs options, or parts that this service lacks
		}
		late := config
		late.Faults = s.Faults
		got := mustRun(t, late)
		for _, name := range []string{"requests", "stale_reads", "hit_ratio", "db_reads", "latency_mean", "stale_age_max"} {
			near(t, name+" before a late "+kind.Name, got.Scopes[0].Values[name], want.Scopes[0].Values[name], 0)
		}
	}
}
