package report

// This file says what to do about each cause of harm.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

const adviceNote = "Each change is the smallest that worked among those known for its cause, and was checked by itself. " +
	"Its figures are from one seed, so put it into the scenario and run that before you decide."

func advice(r *results.Results) Section {
	var blocks []Block
	for _, s := range r.Strategies {
		if s.Advice != nil {
			blocks = append(blocks, Heading(s.Name), Advice(s.Advice))
		}
	}
	if blocks == nil {
		return Section{}
	}
	return Section{"What to do", append([]Block{Text(adviceNote)}, blocks...)}
}

func adviceSummary(r *results.Results) Section {
	if list := briefAdvice(r); list != nil {
		return Section{Blocks: []Block{Heading("What to do"), list}}
	}
	return Section{}
}

// briefAdvice has a line for each piece of advice, with the strategies that get it.
func briefAdvice(r *results.Results) (list List) {
	var lines []string
	names := map[string][]string{}
	for _, s := range r.Strategies {
		for _, same := range byChange(s.Advice) {
			line := adviceLine(same)
			if names[line] == nil {
				lines = append(lines, line)
			}
			names[line] = append(names[line], inSentence(s.Name))
		}
	}
	for _, line := range lines {
		list = append(list, Statement{Text: "In " + listInWords(names[line]) + ", " + line})
	}
	return list
}

// byChange groups the causes that one change deals with in the same way.
func byChange(all []results.Advice) (groups [][]results.Advice) {
	for _, a := range all {
		i := slices.IndexFunc(groups, func(g []results.Advice) bool {
			return g[0].Harm == a.Harm && g[0].Change == a.Change && g[0].Outcome == a.Outcome
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], a)
	}
	return groups
}

func adviceLine(same []results.Advice) string {
	var causes []string
	for _, a := range same {
		causes = append(causes, inSentence(a.Cause))
	}
	a := same[0]
	harm := fmt.Sprintf("the %s from %s", a.Harm, listInWords(causes))
	switch a.Outcome {
	case results.Untried:
		return fmt.Sprintf("try {%s} against %s. It was not checked; cachedrill explain does that.", a.Change, harm)
	case results.NoneHelps:
		return "no change was found that halves " + harm + "."
	}
	verb := string(a.Outcome)
	if a.Outcome == results.Reduces && a.Proof != nil {
		verb = "cuts short"
	}
	return fmt.Sprintf("{%s} %s %s%s.", a.Change, verb, harm, noticeableCosts(a.Run))
}

// noticeableCosts names the costs that users would notice, which even a short line must not leave out.
func noticeableCosts(run *results.TrialRun) string {
	var names []string
	for i := 0; run != nil && i < len(run.Costs); i++ {
		if c := run.Costs[i]; slices.Contains(metric.Harms, c.Metric) || c.Metric == "error_ratio" && c.To-c.From > 0.001 || c.Metric == "latency_p99" && c.To > 2*c.From {
			names = append(names, c.Metric)
		}
	}
	if names == nil {
		return ""
	}
	return ", but raises " + listInWords(names)
}

// Advice returns one strategy's changes, each with its evidence and its cost.
func Advice(all []results.Advice) (list List) {
	for _, same := range byChange(all) {
		line := adviceLine(same)
		s := Statement{Text: strings.ToUpper(line[:1]) + line[1:]}
		note := func(detail string) {
			if detail != "" && !slices.Contains(s.Details, detail) {
				s.Details = append(s.Details, detail)
			}
		}
		for _, say := range []func(results.Advice) string{changeInWords, proofInWords, runInWords, costInWords, rejectedInWords} {
			for _, a := range same {
				note(say(a))
			}
		}
		for _, drawback := range same[0].Drawbacks {
			note("Weak point of " + drawback)
		}
		list = append(list, s)
	}
	return list
}

// changeInWords leaves out the usual fix where it was tried and did not help.
func changeInWords(a results.Advice) string {
	if a.Outcome == results.NoneHelps && a.Rejected != nil {
		return ""
	}
	return a.Words
}

func rejectedInWords(a results.Advice) string {
	others := slices.DeleteFunc(slices.Clone(a.Rejected), func(change string) bool { return change == a.Change })
	if len(others) == 0 {
		return ""
	}
	return "Tried in a run, and not enough: {" + strings.Join(others, "}, {") + "}."
}

func proofInWords(a results.Advice) string {
	if a.Proof == nil {
		return ""
	}
	text := "Checked by verify, with " + strings.Replace(a.Proof.Fault, "none", "no fault", 1) + ": within its bounds, " +
		map[string]string{"durable": "no write can be lost.", "fresh_reads": "no read can be stale.", "converges": "no old copy stays in the cache."}[a.Proof.Property]
	if a.Proof.Remains != "" {
		text += " A read can still be stale, through " + inSentence(a.Proof.Remains) + "."
	}
	return text
}

func moveInWords(m results.Move) string {
	return fmt.Sprintf("%s from %s to %s", m.Metric, metricText(m.Metric, m.From, false), metricText(m.Metric, m.To, false))
}

func runInWords(a results.Advice) string {
	if a.Run == nil {
		return ""
	}
	span := ""
	if a.Harm == results.Overload && a.Cause != results.UsualTraffic {
		span = " during " + inSentence(a.Cause) + " and its aftermath"
	}
	if a.Proof != nil && a.Outcome == results.Removes && a.Run.Target.To > 0 {
		span = "; the rest come from causes or faults that this check does not cover"
	}
	return fmt.Sprintf("In a run of seed %d, it took %s%s.", a.Run.Seed, moveInWords(a.Run.Target), span)
}

func costInWords(a results.Advice) string {
	switch {
	case a.Run == nil && a.Proof == nil:
		return ""
	case a.Run == nil:
		return "Cost: not measured here; cachedrill explain does that."
	}
	var costs []string
	for _, cost := range a.Run.Costs {
		if costs = append(costs, moveInWords(cost.Move)); cost.During != "" {
			costs[len(costs)-1] += " during " + inSentence(cost.During) + " and its aftermath"
		}
	}
	return fmt.Sprintf("Cost in seed %d: %s.", a.Run.Seed, cmp.Or(listInWords(costs), "no figure of load, latency, memory, errors or staleness got worse by over a tenth"))
}
