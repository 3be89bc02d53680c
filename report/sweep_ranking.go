package report

import (
	"fmt"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

// rankingChanges says between which points of a sweep one strategy overtakes another. Each must lead beyond
// the noise at its point. With several axes, the points differ in one of them.
func rankingChanges(s *results.Sweep) List {
	strategies := min(len(s.Points[0].Strategies), mostCharted)
	if strategies < 2 || len(s.Points) < 2 || len(s.Points[0].Strategies[0].Metrics.Get("requests").Runs) < 2 {
		return nil
	}
	var changes []string
	for _, path := range sweepPaths(s) {
		for _, name := range metric.Main {
			for a := range strategies {
				for b := range a {
					changes = append(changes, overtakings(path, name, a, b)...)
				}
			}
		}
	}
	if changes == nil {
		return List{{Text: "Across the sweep, no strategy overtakes another in a main metric beyond the noise."}}
	}
	if len(changes) > mostNamed {
		changes = append(changes[:mostNamed], fmt.Sprintf("and %d more changes", len(changes)-mostNamed))
	}
	return List{{Caution, "The ranking changes across the sweep:", changes}}
}

// sweepPaths returns each row of points along which just one axis changes.
func sweepPaths(s *results.Sweep) (paths [][]results.SweepPoint) {
	stride := len(s.Points)
	for _, axis := range s.Axes {
		stride /= len(axis.Values)
		amounts := axis.Amounts
		if amounts == nil {
			amounts = make([]float64, len(axis.Values)) // they keep their order
		}
		for start := range s.Points {
			if start/stride%len(axis.Values) > 0 {
				continue
			}
			var path []results.SweepPoint
			for _, step := range sortedIndices(amounts, func(amount float64) float64 { return amount }) {
				path = append(path, s.Points[start+step*stride])
			}
			paths = append(paths, path)
		}
	}
	return paths
}

func overtakings(path []results.SweepPoint, name string, a, b int) (all []string) {
	leader, since := -1, ""
	for _, point := range path {
		for _, pair := range [][2]int{{a, b}, {b, a}} {
			ahead, behind := point.Strategies[pair[0]], point.Strategies[pair[1]]
			if !leads(ahead.Metrics, behind.Metrics, name) || ahead.Metrics.RefusesMore(behind.Metrics) {
				continue
			}
			if leader == pair[1] {
				all = append(all, fmt.Sprintf("%s: %s overtakes %s between %s and %s (%s against %s there)", titles[name], inSentence(ahead.Name), inSentence(behind.Name),
					inSentence(since), inSentence(pointName(point)), meanText(ahead.Metrics, name), meanText(behind.Metrics, name)))
			}
			leader, since = pair[0], pointName(point)
		}
	}
	return all
}
