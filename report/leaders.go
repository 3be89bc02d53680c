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

func rank(strategies []results.Strategy, name string) ranking {
	m, _ := metric.Lookup(name)
	order := slices.DeleteFunc(slices.Clone(strategies), func(s results.Strategy) bool { return s.Metrics.Get(name).Mean.IsNull() })
	slices.SortStableFunc(order, func(a, b results.Strategy) int {
		return -int(m.Better) * cmp.Compare(a.Metrics[name].Mean, b.Metrics[name].Mean)
	})
	beats := func(a, b results.Strategy) bool {
		if m.Better == metric.Higher {
			a, b = b, a
		}
		return a.Metrics[name].Below(b.Metrics[name]) && mean(a.Metrics, name) != mean(b.Metrics, name)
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

// tradeOffs says who leads on what.
func tradeOffs(r *results.Results, contenders []results.Strategy) List {
	if len(contenders) < 2 || len(r.Seeds) < 2 {
		return nil
	}
	s := Statement{Text: "Who leads on what:"}
	if len(contenders) < len(r.Strategies) {
		s.Text = "Among those that meet the SLO:"
	}
	var level []string
	for _, aspect := range [][2]string{
		{"db_qps_mean", "mean database load"}, {"db_qps_peak", "peak database load"}, {"stale_ratio", "stale reads"},
		{"error_ratio", "errors"}, {"latency_p99", "p99 latency"}, {"cache_bytes_peak", "cache memory"},
	} {
		name, ranked := aspect[0], rank(contenders, aspect[0])
		if ranked.leaders == 0 {
			level = append(level, aspect[1])
			continue
		}
		leaders, next := ranked.order[:ranked.leaders], ranked.order[ranked.leaders]
		figures := slices.Compact([]string{mean(leaders[0].Metrics, name), mean(leaders[len(leaders)-1].Metrics, name)})
		s.Details = append(s.Details, fmt.Sprintf("%s: lowest with %s (%s), against %s with %s", aspect[1],
			series(names(leaders, func(results.Strategy) bool { return true })), strings.Join(figures, " to "), mean(next.Metrics, name), next.Name))
	}
	if level != nil {
		s.Details = append(s.Details, "no leader beyond the noise in "+series(level))
	}
	return List{s}
}
