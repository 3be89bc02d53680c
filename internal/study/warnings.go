package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/units"
)

const saturated = 0.9

// Warnings gathers the warnings of several strategies.
type Warnings struct {
	sentences, names []string
	of               map[string][]string
}

// Add notes what is true of a strategy.
func (w *Warnings) Add(name string, sentences []string) {
	if w.of == nil {
		w.of = map[string][]string{}
	}
	w.names = appendNew(w.names, name)
	for _, sentence := range sentences {
		w.sentences, w.of[sentence] = appendNew(w.sentences, sentence), appendNew(w.of[sentence], name)
	}
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Sentences gives each warning once, with the strategies of which it is true unless that is all of them.
func (w *Warnings) Sentences() []string {
	all := []string{}
	for _, sentence := range w.sentences {
		if names := w.of[sentence]; len(names) < len(w.names) {
			sentence = fmt.Sprintf("%s (%s).", strings.TrimSuffix(sentence, "."), strings.Join(names, ", "))
		}
		all = append(all, sentence)
	}
	return all
}

// warnings says what would mislead a reader, and of which strategies it is true.
func warnings(s *scenario.Scenario, samples []sample) []string {
	var gathered Warnings
	anyCaches := slices.ContainsFunc(s.Strategies, scenario.Strategy.Caches)
	for _, m := range samples {
		gathered.Add(m.Name, m.warnings(s, anyCaches))
	}
	sentences := gathered.Sentences()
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
			warn("The %s at %s never fired: it found nothing to affect.", fault.Name(), units.FormatDuration(fault.From()))
		}
	}
	if m.undisturbed >= 0 && m.estimate(m.undisturbed, "db_utilization").Mean > saturated {
		warn("The database is over 90%% busy without any fault or attack, so the figures show an overload.")
	}
	if m.Caches() && m.System.Cache.Start == "cold" && s.Warmup == 0 && s.StartsWithTrace() {
		warn("The cache is empty when the trace begins, so every key's first read misses. A warmup leaves that part unmeasured.")
	}
	if ttl := m.TTL(); m.System.Cache.Start != "warm" && s.Warmup+s.Duration < ttl {
		warn("The run ends before the ttl of %s, so no entry has expired yet and the figures are not those of a steady state.", units.FormatDuration(ttl))
	}
	if m.Caches() && m.mean(0, "writes") == 0 && m.mean(0, "stale_reads") == 0 {
		warn("There were no writes, so the run says nothing about staleness.")
	}
	for _, run := range m.runs {
		all = append(all, run.Warnings...)
	}
	return all
}
