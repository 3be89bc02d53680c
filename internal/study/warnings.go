package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/units"
)

const (
	saturated = 0.9
	// With fewer writes than this, a race that hits one write in 3,000 goes unseen in over 3% of studies.
	enoughWrites = 10_000
)

// warnings says what would mislead a reader, and of which strategies it is true.
func warnings(s *scenario.Scenario, samples []sample) []string {
	sentences, of := []string{}, map[string][]string{}
	anyCaches := slices.ContainsFunc(s.Strategies, scenario.Strategy.Caches)
	for _, m := range samples {
		for _, sentence := range m.warnings(s, anyCaches) {
			if of[sentence] == nil {
				sentences = append(sentences, sentence)
			}
			if !slices.Contains(of[sentence], m.Name) {
				of[sentence] = append(of[sentence], m.Name)
			}
		}
	}
	for i, sentence := range sentences {
		if names := of[sentence]; len(names) < len(samples) {
			sentences[i] = fmt.Sprintf("%s (%s).", strings.TrimSuffix(sentence, "."), strings.Join(names, ", "))
		}
	}
	for _, stream := range s.Workload {
		sentences = append(sentences, stream.Warnings()...)
	}
	if s.Runs == 1 {
		sentences = append(sentences, "One seed gives no intervals, so no difference can be told from noise; raise runs.")
	}
	return sentences
}

func (m sample) warnings(s *scenario.Scenario, anyCaches bool) []string {
	var all []string
	warn := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	for i, fault := range s.Faults {
		fired := slices.ContainsFunc(m.runs, func(run *measure.Result) bool { return run.FaultEffects[i] > 0 })
		if !fired && (m.Caches() || !anyCaches) { // a baseline without a cache is expected to miss most faults
			warn("The %s at %s never fired: it found nothing to affect.", fault.Kind, units.FormatDuration(fault.From()))
		}
	}
	if m.undisturbed >= 0 && m.estimate(m.undisturbed, "db_utilization").Mean > saturated {
		warn("The database is over 90%% busy without any fault or attack, so the figures show an overload.")
	}
	if m.Caches() && m.System.Cache.Start == "cold" && s.Warmup == 0 && s.StartsWithTrace() {
		warn("The cache is empty when the trace begins, so every key's first read misses. A warmup leaves that part unmeasured.")
	}
	switch ttl := m.TTL(); {
	case m.System.Cache.Start != "warm" && s.Warmup+s.Duration < ttl:
		warn("The run ends before the ttl of %s, so no entry has expired yet and the figures are not those of a steady state.", units.FormatDuration(ttl))
	case s.Duration < ttl && m.estimate(0, "writes").Total() > 0:
		warn("The run is shorter than the ttl of %s, so it cannot show how long a stale copy lasts.", units.FormatDuration(ttl))
	}
	switch writes := m.estimate(0, "writes").Total(); {
	case !m.Caches() || m.estimate(0, "stale_reads").Total() > 0:
	case writes == 0:
		warn("There were no writes, so the run says nothing about staleness.")
	case writes < enoughWrites:
		warn("No stale read was seen, but under %v writes in all are too few to show a rare race.", units.Count(enoughWrites))
	}
	for _, run := range m.runs {
		all = append(all, run.Warnings...)
	}
	return all
}
