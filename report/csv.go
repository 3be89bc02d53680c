package report

import (
	"bytes"
	"encoding/csv"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

// csvFile writes rows as a file.
func csvFile(rows [][]string) []byte {
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(rows) // a buffer cannot fail
	return out.Bytes()
}

// csvText keeps a spreadsheet from running users' text as a formula.
func csvText(text string) string {
	text = plain(text)
	if start := strings.TrimSpace(text); start != "" && strings.ContainsAny(start[:1], "=+-@") {
		return "'" + text
	}
	return text
}

// csvNumber writes a list's item in full, or nothing if it has no data.
func csvNumber(numbers []results.Number, i int) string {
	if i >= len(numbers) || numbers[i].IsNull() {
		return ""
	}
	return strconv.FormatFloat(float64(numbers[i]), 'f', -1, 64)
}

func csvBool(value *bool) string {
	if value == nil {
		return ""
	}
	return strconv.FormatBool(*value)
}

// csvMeets writes true only for an slo that is clearly met, so that a filter on this column alone is safe.
func csvMeets(standing results.Standing) string {
	return map[results.Standing]string{results.Met: "true", results.Missed: "false", results.TooClose: string(results.TooClose)}[standing]
}

func metricsCSV(r *results.Results) []byte {
	rows := [][]string{slices.Concat([]string{"strategy", "seed"}, metric.Names(), []string{"meets_slo", "decided"})}
	for _, s := range r.Strategies {
		for run, seed := range r.Seeds {
			row := []string{csvText(s.Name), strconv.FormatUint(seed, 10)}
			for _, m := range metric.All {
				row = append(row, csvNumber(s.Metrics.Get(m.Name).Runs, run))
			}
			rows = append(rows, append(row, csvMeets(s.Standing()), csvBool(s.Decided)))
		}
	}
	return csvFile(rows)
}

func seriesCSV(r *results.Results) []byte {
	columns := slices.Sorted(maps.Keys(r.Strategies[0].Series.Points))
	rows := [][]string{{"strategy", "time"}}
	for _, name := range columns {
		rows[0] = append(rows[0], csvText(name))
	}
	for _, s := range r.Strategies {
		for i := range s.Series.Points["db_qps"] {
			row := []string{csvText(s.Name), strconv.FormatFloat(float64(i)*s.Series.Step, 'f', -1, 64)}
			for _, name := range columns {
				row = append(row, csvNumber(s.Series.Points[name], i))
			}
			rows = append(rows, row)
		}
	}
	return csvFile(rows)
}

// sweepCSV has a row for each run of each point.
func sweepCSV(s *results.Sweep) []byte {
	rows := [][]string{nil}
	for _, axis := range s.Axes {
		rows[0] = append(rows[0], csvText(axis.Path))
	}
	rows[0] = slices.Concat(rows[0], []string{"strategy", "run", "meets_slo"}, metric.Names(), []string{"decided"})
	for _, point := range s.Points {
		for _, b := range point.Strategies {
			for run := range b.Metrics.Get("requests").Runs {
				var row []string
				for _, value := range point.Values {
					row = append(row, csvText(value))
				}
				row = append(row, csvText(b.Name), strconv.Itoa(run+1), csvMeets(b.Standing()))
				for _, m := range metric.All {
					row = append(row, csvNumber(b.Metrics.Get(m.Name).Runs, run))
				}
				rows = append(rows, append(row, csvBool(b.Decided)))
			}
		}
	}
	return csvFile(rows)
}

// replayCSV has a row for each policy and capacity.
func replayCSV(r *results.Replay) []byte {
	rows := [][]string{{"policy", "capacity", "unit", "requests", "misses", "miss_ratio", "byte_miss_ratio"}}
	for _, m := range r.Results {
		ratios := []results.Number{results.Number(m.MissRatio), m.ByteMissRatio}
		rows = append(rows, []string{
			m.Policy, strconv.FormatInt(m.Capacity, 10), m.Unit, strconv.FormatInt(m.Requests, 10), strconv.FormatInt(m.Misses, 10),
			csvNumber(ratios, 0), csvNumber(ratios, 1),
		})
	}
	return csvFile(rows)
}
