package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

// ranking is the strategies with data for a metric, best first. The first `leaders` of them are the
// fewest that each beat all the rest beyond the noise; 0 if there are none such.
type ranking struct {
	order   []results.Strategy
	leaders int
}

// rank orders some of the strategies of r.
func rank(r *results.Results, strategies []results.Strategy, name string) ranking {
	m, _ := metric.Lookup(name)
	order := slices.DeleteFunc(slices.Clone(strategies), func(s results.Strategy) bool { return s.Metrics.Get(name).Mean.IsNull() })
	slices.SortStableFunc(order, func(a, b results.Strategy) int {
		return -int(m.Better) * cmp.Compare(overSeeds(a.Metrics, name), overSeeds(b.Metrics, name))
	})
	beats := func(a, b results.Strategy) bool { return leads(a.Metrics, b.Metrics, name) }
	// One that refuses work stays in the order only to be beaten, by all of those that do not.
	answering := slices.DeleteFunc(slices.Clone(order), func(s results.Strategy) bool { return refuses(s, r.Strategies) })
	order = slices.DeleteFunc(order, func(s results.Strategy) bool {
		return refuses(s, r.Strategies) && (len(answering) == 0 || slices.ContainsFunc(answering, func(a results.Strategy) bool { return !beats(a, s) }))
	})
	if len(order) == 0 {
		return ranking{}
	}
	leaders := 1
	for i := 0; i < leaders; i++ {
		for j := len(order) - 1; j >= leaders; j-- {
			if !beats(order[i], order[j]) {
				leaders = j + 1
			}
		}
		if leaders >= len(order) {
			return ranking{order, 0}
		}
	}
	return ranking{order, leaders}
}

// leads reports whether a is better than b in a metric, beyond the noise and in the digits shown.
func leads(a, b results.Metrics, name string) bool {
	if m, _ := metric.Lookup(name); m.Better == metric.Higher {
		a, b = b, a
	}
	return a[name].Below(b[name]) && meanText(a, name) != meanText(b, name)
}

// refuses reports whether a strategy leaves clearly more work unanswered than one of the others.
// Whatever that saves in load, latency or staleness is no lead.
func refuses(s results.Strategy, all []results.Strategy) bool {
	return slices.ContainsFunc(all, func(other results.Strategy) bool { return s.Metrics.RefusesMore(other.Metrics) })
}

// tradeOffs says who leads on what.
func tradeOffs(r *results.Results, contenders []results.Strategy) List {
	if len(contenders) < 2 || len(r.Seeds) < 2 {
		return nil
	}
	s := Statement{Text: "How the strategies compare:"}
	if len(contenders) < len(r.Strategies) {
		s.Text = "Among those that meet the SLO:"
	}
	var tied []string
	for _, aspect := range [][2]string{
		{"db_qps_mean", "mean database load"}, {"db_qps_peak", "peak database load"}, {"stale_ratio", "stale reads"},
		{"error_ratio", "errors"}, {"latency_p99", "p99 latency"}, {"cache_bytes_peak", "cache memory"},
	} {
		name, ranked := aspect[0], rank(r, contenders, aspect[0])
		if ranked.leaders > 0 {
			s.Details = append(s.Details, aspect[1]+": "+ranked.describe(name))
		} else if len(ranked.order) > 0 {
			tied = append(tied, aspect[1])
		}
	}
	var refusals []string
	for _, c := range contenders {
		if refuses(c, r.Strategies) {
			refusals = append(refusals, fmt.Sprintf("%s (%s)", inSentence(c.Name), Quantity(c.Metrics.Refused(), metric.Ratio)))
		}
	}
	if tied != nil {
		opening := "no leader beyond the noise in "
		if refusals != nil { // one of those may be clearly ahead
			opening = "no leader in "
		}
		s.Details = append(s.Details, opening+listInWords(tied))
	}
	if refusals != nil {
		s.Details = append(s.Details, `left out for refusing work with errors, defaults or a false "not found": `+listInWords(refusals))
	}
	return List{s}
}

// fewLead reports whether the leaders are at most half of the strategies.
func (r ranking) fewLead() bool { return 2*r.leaders <= len(r.order) }

// describe names the smaller group, leaders or not, and gives the figures of both.
func (r ranking) describe(name string) string {
	figures := func(group []results.Strategy) string {
		return strings.Join(slices.Compact([]string{meanText(group[0].Metrics, name), meanText(group[len(group)-1].Metrics, name)}), " to ")
	}
	word, named, others := "lowest", r.order[:r.leaders], r.order[r.leaders:]
	if !r.fewLead() {
		word, named, others = "highest", others, named
	}
	rest := "the others"
	if len(others) == 1 {
		rest = inSentence(others[0].Name)
	}
	return fmt.Sprintf("%s with %s (%s), against %s with %s", word, listInWords(namesWhere(named, func(results.Strategy) bool { return true })), figures(named), figures(others), rest)
}
