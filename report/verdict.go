package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

func verdict(r *results.Results) Section {
	statements, contenders := sloStatements(r)
	if r.Sweep != nil && len(statements) > 0 {
		statements[0].Text = "In the scenario as written: " + statements[0].Text
	}
	statements = slices.Concat(requirements(r), liveStatements(r), disagreements(r), sweepStatements(r), statements, tradeOffs(r, contenders))
	if stuck := namesWhere(r.Strategies, func(s results.Strategy) bool { return s.Metrics.Get("recovery_time").Mean.IsNull() }); stuck != nil {
		statements = append(statements, Statement{Tone: Bad, Text: listInWords(stuck) + " did not recover by the end of the run, in at least one seed."})
	}
	statements = append(append(statements, harms(r)), expectations(r)...)
	others := slices.DeleteFunc(slices.Clone(r.Warnings), func(w string) bool { return w == results.FellBehind }) // which stands at the top
	statements = append(statements, cautions(others)...)
	return Section{"Verdict", []Block{statements}}
}

func namesWhere(strategies []results.Strategy, chosen func(results.Strategy) bool) (all []string) {
	for _, s := range strategies {
		if chosen(s) {
			all = append(all, inSentence(s.Name))
		}
	}
	return all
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
	inWords := func(standing results.Standing) (all []string) {
		for _, j := range results.Those(r.Expect, standing) {
			all = append(all, judgementInWords(r, j, true))
		}
		return all
	}
	failures, unsure := inWords(results.Missed), inWords(results.TooClose)
	judged := len(failures) + len(unsure) + len(results.Those(r.Expect, results.Met))
	if failures != nil {
		list = List{{Bad, fmt.Sprintf("%d of %s failed:", len(failures), Count(judged, "expectation", "expectations")), failures}}
	}
	if unsure != nil {
		text := fmt.Sprintf("%d of %s %s too close to call:", len(unsure), Count(judged, "expectation", "expectations"), plural(len(unsure), "is", "are"))
		list = append(list, Statement{Unsure, text, unsure})
	}
	if list == nil && judged > 0 {
		list = List{{Text: Count(judged, "expectation holds.", "expectations hold.")}}
	}
	if skipped := len(r.Expect) - judged; skipped > 0 {
		list = append(list, Statement{Tone: Caution, Text: Count(skipped, "expectation was skipped: it names", "expectations were skipped: they name") + " a strategy that was not run."})
	}
	return list
}
