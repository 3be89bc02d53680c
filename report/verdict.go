package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/condition"
	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

func verdict(r *results.Results) Section {
	statements, contenders := sloStatements(r)
	statements = slices.Concat(liveStatements(r), disagreements(r), statements, tradeOffs(r, contenders))
	if stuck := namesWhere(r.Strategies, func(s results.Strategy) bool { return s.Metrics.Get("recovery_time").Mean.IsNull() }); stuck != nil {
		statements = append(statements, Statement{Tone: Bad, Text: listInWords(stuck) + " did not recover by the end of the run, in at least one seed."})
		if reachesEnd(r) {
			statements[len(statements)-1].Details = []string{"A fault or attack lasts to the end, which leaves no time to recover."}
		}
	}
	statements = append(append(statements, harms(r)), expectations(r)...)
	for _, warning := range r.Warnings {
		if warning != results.FellBehind { // it stands at the top
			statements = append(statements, Statement{Tone: Caution, Text: warning})
		}
	}
	return Section{"Verdict", []Block{statements}}
}

func reachesEnd(r *results.Results) bool {
	return slices.ContainsFunc(r.Events, func(e results.Event) bool { return len(e.Spans) > 0 && e.Spans[len(e.Spans)-1][1] >= r.Duration })
}

func namesWhere(strategies []results.Strategy, chosen func(results.Strategy) bool) (all []string) {
	for _, s := range strategies {
		if chosen(s) {
			all = append(all, inSentence(s.Name))
		}
	}
	return all
}

func meets(s results.Strategy) bool { return s.MeetsSLO != nil && *s.MeetsSLO }

// sloStatements says who meets the slo and what the others miss. It returns those still in the running.
func sloStatements(r *results.Results) (List, []results.Strategy) {
	if r.Strategies[0].MeetsSLO == nil {
		return nil, r.Strategies
	}
	contenders, list := r.Strategies, List{{Tone: Bad, Text: "No strategy meets the SLO."}}
	if met := namesWhere(r.Strategies, meets); met != nil {
		contenders = slices.DeleteFunc(slices.Clone(r.Strategies), func(s results.Strategy) bool { return !meets(s) })
		list[0] = Statement{Tone: Good, Text: listInWords(met) + plural(len(met), " meets", " meet") + " the SLO."}
	}
	for _, s := range r.Strategies {
		var misses []string
		for _, j := range s.SLO {
			if !j.Holds {
				misses = append(misses, judgementInWords(r, j, false))
			} else if meets(s) && j.SeedsHeld < len(r.Seeds) {
				list[0].Details = append(list[0].Details, inSentence(s.Name)+" only narrowly meets "+judgementInWords(r, j, false))
			}
		}
		if misses != nil {
			text := fmt.Sprintf("%s misses %d of %s:", inSentence(s.Name), len(misses), Count(len(s.SLO), "condition", "conditions"))
			list = append(list, Statement{Bad, text, misses})
		}
	}
	return list, contenders
}

func judgementInWords(r *results.Results, j results.Judgement, withStrategies bool) string {
	return fmt.Sprintf("%s: got %s; held in %d of %s", j.Words(), readings(j, withStrategies), j.SeedsHeld, Count(len(r.Seeds), "seed", "seeds"))
}

// readings gives the figures that a condition was judged on, and how far a miss is from its limit.
func readings(j results.Judgement, withStrategies bool) string {
	var all []string
	for _, f := range j.Figures {
		text := reading(f, j)
		if withStrategies {
			text = f.Strategy + " " + text
		}
		if slices.ContainsFunc(j.Figures, func(other results.Reading) bool { return other.Metric != f.Metric }) {
			text = f.Metric + " " + text
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}

func reading(f results.Reading, j results.Judgement) string {
	unit, text := unitOf(f.Metric), metricText(f.Metric, f.Value, f.Ceiling != nil)
	switch {
	case f.Metric == condition.MeetsSLO || f.Metric == condition.Recovered:
		return fmt.Sprint(f.Value == 1)
	case text == noData:
		return "no data"
	case f.WorstSeed:
		text += " in the worst seed"
	}
	if f.Ceiling != nil {
		return text + " (could reach " + strings.Replace(Quantity(float64(*f.Ceiling), unit), "unbounded", "any length", 1) + ")"
	}
	if j.Limit == nil || j.Holds || len(j.Figures) > 1 || *j.Limit <= 0 {
		return text
	}
	switch limit := *j.Limit; {
	case f.Value >= 1.1*limit:
		text += ", " + digits(float64(f.Value/limit), 2) + "× the limit"
	case f.Value > limit:
		text += ", over by " + Quantity(float64(f.Value-limit), unit)
	case f.Value < limit:
		text += ", short by " + Quantity(float64(limit-f.Value), unit)
	}
	return text
}

var harmWords = map[string]string{
	"degraded_ratio": "of reads degraded", "missing_ratio": "of reads missing", "false_absent": `false "not found" a run`,
	"lost_writes": "lost writes a run", "dirty_reads": "dirty reads a run", "oversold": "oversold a run",
}

// harms lists what a strategy could do to look good on load and latency, so that none wins by not answering.
func harms(r *results.Results) Statement {
	var details []string
	var reads, writes []float64 // of the strategies without harm
	for _, s := range r.Strategies {
		var found []string
		for _, name := range metric.Harms {
			if s.Metrics.Get(name).Mean > 0 {
				found = append(found, meanText(s.Metrics, name)+" "+harmWords[name])
			}
		}
		if found != nil {
			details = append(details, s.Name+": "+strings.Join(found, ", "))
		} else {
			reads = append(reads, s.Metrics.Get("reads").Total())
			writes = append(writes, s.Metrics.Get("writes").Total())
		}
	}
	const subject = `Degraded or missing reads, false "not found", lost writes: `
	none := fmt.Sprintf("0 in %s reads and %s writes", countRange(reads), countRange(writes))
	switch {
	case details == nil:
		return Statement{Text: subject + none + " for each strategy."}
	case len(details) < len(r.Strategies):
		details = append(details, "the others: "+none)
	}
	return Statement{Caution, "Some answers were not real data, or writes were lost:", details}
}

func expectations(r *results.Results) (list List) {
	var failures []string
	skipped := 0
	for _, j := range r.Expect {
		if j.Skipped {
			skipped++
		} else if !j.Holds {
			failures = append(failures, judgementInWords(r, j, true))
		}
	}
	switch judged := len(r.Expect) - skipped; {
	case failures != nil:
		list = List{{Bad, fmt.Sprintf("%d of %s failed:", len(failures), Count(judged, "expectation", "expectations")), failures}}
	case judged > 0:
		list = List{{Text: Count(judged, "expectation holds.", "expectations hold.")}}
	}
	if skipped > 0 {
		list = append(list, Statement{Tone: Caution, Text: Count(skipped, "expectation was skipped: it names", "expectations were skipped: they name") + " a strategy that was not run."})
	}
	return list
}
