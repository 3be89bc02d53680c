package report

// This file puts into words how conditions fared.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/condition"
	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

var standingTones = map[results.Standing]Tone{results.Met: Good, results.Missed: Bad, results.TooClose: Unsure}

func standingCell(standing results.Standing) Cell {
	return Cell{Text: string(standing), Tone: standingTones[standing]}
}

func meets(s results.Strategy) bool { return s.Standing() == results.Met }

// sloStatements says who meets the slo and what keeps the others from it. It also returns the strategies worth
// comparing: those that meet it, or all if none does.
func sloStatements(r *results.Results) (List, []results.Strategy) {
	if r.Strategies[0].MeetsSLO == nil {
		return nil, r.Strategies
	}
	contenders, list := r.Strategies, List{{Tone: Bad, Text: "No strategy meets the SLO."}}
	if met := namesWhere(r.Strategies, meets); met != nil {
		contenders = slices.DeleteFunc(slices.Clone(r.Strategies), func(s results.Strategy) bool { return !meets(s) })
		list[0] = Statement{Tone: Good, Text: listInWords(met) + plural(len(met), " meets", " meet") + " the SLO."}
	} else if slices.ContainsFunc(r.Strategies, func(s results.Strategy) bool { return s.Standing() == results.TooClose }) {
		list[0] = Statement{Tone: Unsure, Text: "No strategy is known to meet the SLO."}
	}
	for _, s := range r.Strategies {
		var details []string
		for _, j := range results.Those(s.SLO, s.Standing()) {
			details = append(details, judgementInWords(r, j, false))
		}
		conditions := fmt.Sprintf("%d of %s", len(details), Count(len(s.SLO), "condition", "conditions"))
		switch s.Standing() {
		case results.Met:
			list[0].Details = append(list[0].Details, reservations(r, s)...)
		case results.TooClose:
			text := fmt.Sprintf("%s is too close to call on %s. %s:", inSentence(s.Name), conditions, remedy(s.SLO))
			list = append(list, Statement{Unsure, text, details})
		case results.Missed:
			for _, j := range results.Those(s.SLO, results.TooClose) {
				details = append(details, "too close to call on "+judgementInWords(r, j, false))
			}
			list = append(list, Statement{Bad, inSentence(s.Name) + " misses " + conditions + ":", details})
		}
	}
	return list, contenders
}

func remedy(slo []results.Judgement) string {
	cutShort := slices.ContainsFunc(results.Those(slo, results.TooClose), func(j results.Judgement) bool {
		return slices.ContainsFunc(j.Figures, func(f results.Reading) bool { return f.Ceiling != nil })
	})
	if cutShort {
		return "A run ended while a copy was still stale, so raise duration to decide it"
	}
	return "Raise runs or duration to decide it"
}

// reservations says what a reader should know about the conditions that a strategy meets.
func reservations(r *results.Results, s results.Strategy) (all []string) {
	var bounds, properties []string
	for _, j := range s.SLO {
		if j.SeedsHeld < len(r.Seeds) {
			all = append(all, inSentence(s.Name)+" meets on the mean, but not in every seed, "+judgementInWords(r, j, false))
		}
		for _, f := range j.Figures {
			if m, _ := metric.Lookup(f.Metric); f.Extreme {
				bounds, properties = append(bounds, j.Words()), append(properties, m.Property())
			}
		}
	}
	if bounds == nil {
		return all
	}
	total := func(name string) string { return Quantity(s.Metrics.Get(name).Total(), metric.Count) }
	text := fmt.Sprintf("%s held %s in runs of %s reads and %s writes in all, and more traffic could bring a worse case",
		inSentence(s.Name), listInWords(slices.Compact(bounds)), total("reads"), total("writes"))
	for i, property := range results.PropertyNames {
		if slices.Contains(properties, property) {
			text += "; " + whatVerifySays(s.Verified, i)
		}
	}
	return append(all, text)
}

// whatVerifySays tells whether a property, given by its index, can break, and under which faults.
func whatVerifySays(all []results.Verification, property int) string {
	harm := [...]string{"an old copy can stay until it expires", "a read can be stale", "a write can be lost"}[property]
	var faults []string
	unknown := false
	for _, v := range all {
		verdict := v.Properties.All()[property].Verdict
		if unknown = unknown || verdict == results.Unknown; verdict == results.Broken && !slices.Contains(faults, v.Fault) {
			faults = append(faults, v.Fault)
		}
	}
	switch {
	case len(all) == 0:
		return "`cachedrill verify` tells whether " + harm
	case slices.Contains(faults, "none"):
		return "verify finds that it can break: " + harm + ", even without a fault"
	case faults != nil:
		return "verify finds that it can break: " + harm + " with " + strings.Join(faults, " or ")
	case unknown:
		return "verify could not tell whether " + harm
	}
	return "within its bounds, verify finds no way that " + harm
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
	fact := condition.Ref{Metric: f.Metric}.Fact()
	switch {
	case fact && f.Interval != nil:
		return string(results.TooClose)
	case fact:
		return fmt.Sprint(f.Value == 1)
	case text == noData:
		return "no data"
	case f.WorstSeed:
		text += " in the worst seed"
	}
	if f.Ceiling != nil && unit != metric.Seconds {
		text += " (and it never stops growing)"
	} else if f.Ceiling != nil {
		text += " (could reach " + strings.Replace(Quantity(float64(*f.Ceiling), unit), "unbounded", "any length", 1) + ")"
	}
	if j.Standing() == results.TooClose && f.Interval != nil {
		return text + ", with a 95% interval of " + strings.Trim(Range(results.Estimate{Low: f.Interval[0], High: f.Interval[1]}, unit), "()")
	}
	if f.Ceiling != nil || j.Limit == nil || j.Holds || len(j.Figures) > 1 || *j.Limit <= 0 {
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

func cautions(warnings []string) (list List) {
	for _, warning := range warnings {
		list = append(list, Statement{Tone: Caution, Text: warning})
	}
	return list
}
