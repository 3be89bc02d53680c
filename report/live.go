package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

// liveStatements open the verdict of a live run: whether it can be trusted, and whether the model can.
func liveStatements(r *results.Results) (list List) {
	if r.Live == nil {
		return nil
	}
	var late, differences []string
	for i, twin := range r.Live.Strategies {
		if worst := worstLag(twin); !worst.KeptUp() {
			late = append(late, fmt.Sprintf("%s: %s of requests were sent over %s late, and up to %s", twin.Name,
				Quantity(worst.LateShare, metric.Ratio), position(results.LateAfter, metric.Seconds), Quantity(worst.Max, metric.Seconds)))
		}
		for _, name := range results.Judged {
			if live := r.Strategies[i].Metrics; twin.Agreement(live, name) == results.Disagrees {
				differences = append(differences, fmt.Sprintf("%s, %s: %s live, %s simulated", twin.Name, name, meanText(live, name), meanText(twin.Simulated, name)))
			}
		}
	}
	if late != nil {
		list = List{{Bad, results.FellBehind, late}}
	}
	stores := fmt.Sprintf("Run live on %s and %s", r.Live.Cache, r.Live.DB)
	if differences != nil {
		return append(list, Statement{Caution, stores + ", which disagree with the simulation.", differences})
	}
	return append(list, Statement{Tone: Good, Text: stores + ", which agree with the simulation."})
}

func worstLag(twin results.Twin) (worst results.Lag) {
	if len(twin.Lags) == 0 {
		return worst
	}
	return slices.MaxFunc(twin.Lags, func(a, b results.Lag) int {
		return cmp.Or(cmp.Compare(a.LateShare, b.LateShare), cmp.Compare(a.Max, b.Max))
	})
}

func liveSummary(r *results.Results) Section {
	if r.Live == nil {
		return Section{}
	}
	t := Table{Header: []string{"Strategy and metric", "Live", "Simulated", "Agreement"}}
	for i, twin := range r.Live.Strategies {
		t.Rows = append(t.Rows, twinRows(r.Strategies[i].Metrics, twin, twin.Name+": ", metric.Main)...)
	}
	note := fmt.Sprintf("They agree with a hit ratio within 0.01, queries within 5%%, and a stale ratio within a factor of 1.5 given %d stale reads.", results.EnoughStale)
	note += " Stale ratios that are further apart, but whose intervals overlap, come from too few incidents to tell."
	if r.Live.OwnCacheTime || r.Live.OwnDBTime {
		note += " A real server keeps its own latencies, while the simulation takes the scenario's: `cachedrill calibrate` measures them."
	}
	return Section{"Live beside simulated", []Block{t, Text(note)}}
}

func liveSection(r *results.Results) Section {
	section := liveSummary(r)
	if section.empty() {
		return section
	}
	for i, twin := range r.Live.Strategies {
		lag := worstLag(twin)
		section.Blocks = append(section.Blocks, Details{"Every metric of " + twin.Name, []Block{
			Table{Header: []string{"Metric", "Live", "Simulated", "Agreement"}, Rows: twinRows(r.Strategies[i].Metrics, twin, "", metric.Names())},
			Text(fmt.Sprintf("In its worst run, requests were sent %s late on average and %s at most.", Quantity(lag.Mean, metric.Seconds), Quantity(lag.Max, metric.Seconds))),
		}})
	}
	return section
}

func twinRows(live results.Metrics, twin results.Twin, label string, names []string) (rows []Row) {
	for _, name := range names {
		agreement := twin.Agreement(live, name)
		verdict := Cell{Text: string(agreement), Tone: map[results.Agreement]Tone{results.Agrees: Good, results.Disagrees: Bad}[agreement]}
		rows = append(rows, Row{Cells: []Cell{{Text: label + name}, estimateCell(live, name), estimateCell(twin.Simulated, name), verdict}})
	}
	return rows
}
