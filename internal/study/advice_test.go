package study_test

import (
	"context"
	"slices"
	"testing"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

// advised returns the advice for a scenario's one strategy, and how many runs it took.
func advised(t *testing.T, text string, trials int) (advice []results.Advice, performed int) {
	s, err := scenario.Parse("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	runs := perform(t, s)
	r := study.Summarise(s, runs)
	if r.Strategies[0].Explanation, err = study.Replay(t.Context(), study.Task{Scenario: s}, runs[0].Incidents, sim.Run); err != nil {
		t.Fatal(err)
	}
	counting := func(ctx context.Context, config sim.Config) (*measure.Result, error) {
		performed++
		return sim.Run(ctx, config)
	}
	if err := study.Advise(t.Context(), s, runs, r, trials, counting, study.Options{Jobs: 1}); err != nil {
		t.Fatal(err)
	}
	return r.Strategies[0].Advice, performed
}

func scraped(pool string) string {
	return "runs: 1\nduration: 8s\ndata: {keys: 50}\ndb: {capacity: 300/s}\nstrategies: [cache-aside]\n" +
		"workload: [{rate: 200/s, mix: {read: 90%, update: 10%}}, {name: scraper, attack: penetration, rate: 900/s, at: 2s" + pool + "}]"
}

func TestAdvice(t *testing.T) {
	for _, c := range []struct {
		scenario, cause, change string
		verified                bool
	}{
		{crowded("cache-aside", ""), "late fill", "pattern: lease", true},
		{crowded("double-delete, delay: 100ms", ""), "fill between delete and commit", "pattern: lease", true},
		{crowded("lease, local: {ttl: 1s}", ""), "local copy", "local: false", true},
		{crowded("lease", "faults: [{kind: lost-op, chance: 5%}]"), "lost invalidation", "retry_invalidation: true", true},
		{crowded("lease, db: {replicas: 1, replica_lag: 2s}", ""), "lagging replica", "db: {primary_after_write: 1s}", false},
		{"runs: 1\nduration: 3s\ndata: {keys: 5}\nworkload: {attack: flash-sale, rate: 2k/s, stock: 500}\nstrategies: [{pattern: stock-in-cache, atomic: false}]", "writers out of order", "atomic: true", false},
		{scraped(", pool: 20"), "scraper", "null_cache: true", false},
		{scraped(""), "scraper", "bloom: true", false}, // its keys never repeat
	} {
		all, _ := advised(t, c.scenario, 10)
		i := slices.IndexFunc(all, func(a results.Advice) bool { return a.Cause == c.cause })
		if i < 0 {
			t.Errorf("no advice on %s: %+v", c.cause, all)
		} else if a := all[i]; a.Change != c.change || (a.Proof != nil) != c.verified || a.Run == nil || !(a.Run.Target.To < a.Run.Target.From) {
			t.Errorf("against %s, want %s; got %+v and the run %+v", c.cause, c.change, a, a.Run)
		}
	}
}

// The figures beside a change are those that a user gets who writes it into the file.
func TestAdviceHasTheFiguresOfTheEditedScenario(t *testing.T) {
	const more = "faults: [{kind: lost-op, chance: 5%}]"
	all, _ := advised(t, crowded("lease, ttl: 3s, jitter: 10%", more), 10)
	edited, err := scenario.Parse("test.yaml", []byte(crowded("lease, ttl: 3s, jitter: 10%, "+all[0].Change, more)))
	if err != nil {
		t.Fatal(err)
	}
	if want := perform(t, edited)[0].Scopes[0].Values["stale_reads"]; float64(all[0].Run.Target.To) != want || want == 0 {
		t.Errorf("the advice says %v, and the edited file gives %v", all[0].Run.Target.To, want)
	}
}

func TestAdviceKeepsToItsRunsAndSaysWhatItDidNotTry(t *testing.T) {
	all, performed := advised(t, scraped(""), 1)
	if a := all[0]; performed != 1 || a.Outcome != results.Untried || a.Change != "bloom: true" || !slices.Equal(a.Rejected, []string{"null_cache: true"}) {
		t.Errorf("%d runs gave %+v", performed, a)
	}
}

func TestAdviceNamesNoStaleReadsWhereThereWereNone(t *testing.T) {
	all, _ := advised(t, "runs: 1\nduration: 1s\ndata: {keys: 20}\ncache: {start: preloaded}\nworkload: {rate: 50/s, mix: {update: 100%}}\nstrategies: [ttl-only]", 1)
	if len(all) == 0 || all[0].Harm != results.StaleCopies {
		t.Errorf("with outdated copies and no reads, got %+v", all)
	}
}
