package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/results"
)

// sensitivity says which defaults change the verdict when they are halved or doubled.
func sensitivity(r *results.Results) Section {
	if r.Sensitivity == nil {
		return Section{}
	}
	var decisive List
	var paths []string
	t := Table{Header: []string{"Default", "Tried", "Largest move beyond the noise"}, Prose: true}
	for _, p := range r.Sensitivity {
		if !slices.Contains(paths, p.Path) {
			paths = append(paths, p.Path)
		}
		if text := fmt.Sprintf("Measure %s: its default is %s.", p.Path, p.Default); len(p.Changes) > 0 {
			if len(decisive) == 0 || decisive[len(decisive)-1].Text != text {
				decisive = append(decisive, Statement{Tone: Caution, Text: text})
			}
			last := &decisive[len(decisive)-1]
			last.Details = append(last.Details, "at "+p.Tried+", "+strings.Join(p.Changes, "; "))
		}
		move := "none"
		if m := p.Largest; m != nil {
			move = fmt.Sprintf("%s, %s: %s to %s", m.Strategy, m.Metric, metricText(m.Metric, m.From, false), metricText(m.Metric, m.To, false))
		}
		t.Rows = append(t.Rows, TextRow(p.Path+": "+p.Default, p.Tried, move))
	}
	intro := fmt.Sprintf("%s left at a default, and each was halved and doubled where its range allows. %d of them changed the verdict.",
		Count(len(paths), "number was", "numbers were"), len(decisive))
	return Section{"Sensitivity", []Block{Text(intro), decisive, Details{"Every value tried", []Block{t}}}}
}
