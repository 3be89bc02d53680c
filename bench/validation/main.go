// Validation runs every pattern live and simulated, and writes docs/validation-tables.md. From the repository's root:
//
//	.ci/servers go run ./bench/validation
package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cachedrill/cachedrill/bench/internal/process"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
)

//go:embed scenario.yaml
var base string

//go:embed heading.md
var heading string

const page = "docs/validation-tables.md"

// trial is one strategy under some changes to the scenario.
type trial struct {
	strategy, condition string
	sets                []string
}

func underFaults(strategies []string) (all []trial) {
	for _, name := range strategies {
		all = append(all, trial{name, "calm", nil},
			trial{name, "flush", []string{"faults=[{kind: cache-flush, at: 3s}]"}},
			trial{name, "lost deletes", []string{"faults=[{kind: lost-op, ops: [delete], chance: 20%}]"}})
	}
	return all
}

// underContention gives the patterns whose staleness comes from races enough of those to count.
func underContention() (all []trial) {
	hot := []string{"data.keys=10", "workload.rate=2k/s", "workload.popularity=uniform"}
	for _, name := range []string{"cache-aside", "delete-first", "delete-in-transaction", "update-after", "update-first", "write-through", "lease"} {
		all = append(all, trial{name, "contention", hot})
	}
	return append(all, trial{"stock-in-cache", "contention", append(hot, "strategies=[{pattern: stock-in-cache, ttl: never}]", "workload.mix={read: 85%, take: 15%}", "data.stock=200")})
}

type stores struct {
	name  string
	flags []string
}

func main() {
	process.Main(func(folder, cachedrill string) error {
		redis, postgres, mariadb := os.Getenv("CACHEDRILL_TEST_REDIS"), os.Getenv("CACHEDRILL_TEST_POSTGRES"), os.Getenv("CACHEDRILL_TEST_MARIADB")
		if redis == "" || postgres == "" || mariadb == "" {
			return errors.New("this needs servers: run it under .ci/servers")
		}
		if _, err := os.Stat(page); err != nil {
			return fmt.Errorf("run this from the repository's root: %w", err)
		}
		tables := bytes.NewBufferString(heading) // saved only once complete, so that a failure keeps the old page
		for _, s := range []stores{
			{"Embedded stores", nil},
			{"Redis and PostgreSQL", []string{"--redis", redis, "--db", postgres}},
			{"Redis and MariaDB", []string{"--redis", redis, "--db", mariadb}},
		} {
			if err := s.validate(io.MultiWriter(tables, os.Stdout), folder, cachedrill); err != nil {
				return err
			}
		}
		return os.WriteFile(page, bytes.TrimSuffix(tables.Bytes(), []byte("\n")), 0o666)
	})
}

func (s stores) validate(w io.Writer, folder, cachedrill string) error {
	fmt.Fprintf(w, "## %s\n\n", s.name)
	text := base
	if s.flags != nil { // embedded stores are given the scenario's latencies
		calibrated, err := process.Run(folder, append([]string{cachedrill, "calibrate"}, s.flags...)...)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "```yaml\n%s```\n\n", calibrated.Output)
		text += string(calibrated.Output)
	}
	parsed, err := scenario.Parse("scenario.yaml", []byte(text))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(folder, "scenario.yaml"), []byte(text), 0o666); err != nil {
		return err
	}
	light, heavy := underFaults(parsed.StrategyNames()), underContention()
	// Races depend on latencies, so these run alone and straight after the calibration.
	heavyRuns, err := s.perform(folder, cachedrill, heavy, 1)
	if err != nil {
		return err
	}
	lightRuns, err := s.perform(folder, cachedrill, light, 8)
	if err == nil {
		printTable(w, append(light, heavy...), append(lightRuns, heavyRuns...))
	}
	return err
}

// perform runs trials, so many at once: a live run mostly waits.
func (s stores) perform(folder, cachedrill string, trials []trial, atOnce int) ([]results.Results, error) {
	runs := make([]results.Results, len(trials))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, t := range trials {
		words := append([]string{cachedrill, "live", "scenario.yaml", "--json", "--no-report", "--only", t.strategy}, s.flags...)
		for _, set := range t.sets {
			words = append(words, "--set", set)
		}
		group.Go(func() error {
			run, err := process.Run(folder, words...)
			if err != nil {
				return err
			}
			return json.Unmarshal(run.Output, &runs[i])
		})
	}
	return runs, group.Wait()
}

// columns are the metrics that the table judges, and how each is shown.
var columns = []struct {
	judged, shown string
	digits        int
}{{"hit_ratio", "hit_ratio", 3}, {"db_qps_mean", "db_qps_mean", 1}, {"stale_ratio", "stale_reads", 0}}

var cellForms = map[results.Agreement]string{results.Agrees: "%s / %s", results.Disagrees: "**%s / %s**", results.TooFew: "(%s / %s)"}

func printTable(w io.Writer, trials []trial, runs []results.Results) {
	fmt.Fprintln(w, "| pattern | condition | hit ratio | queries/s | stale reads | mean write, ms |\n|---|---|---|---|---|---|")
	counts := map[results.Agreement]int{}
	var late int
	for i, r := range runs {
		live, twin := r.Strategies[0].Metrics, r.Live.Strategies[0]
		cells := []string{twin.Name, trials[i].condition}
		for _, column := range columns {
			figure := func(m results.Metrics) string {
				return strconv.FormatFloat(float64(m.Get(column.shown).Mean), 'f', column.digits, 64)
			}
			agreement := twin.Agreement(live, column.judged)
			counts[agreement]++
			cells = append(cells, fmt.Sprintf(cellForms[agreement], figure(live), figure(twin.Simulated)))
		}
		cells = append(cells, fmt.Sprintf("%.2f / %.2f", 1e3*live.Get("write_latency_mean").Mean, 1e3*twin.Simulated.Get("write_latency_mean").Mean))
		if !twin.Lags[0].KeptUp() {
			cells[1] += " †"
			late++
		}
		fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
	}
	fmt.Fprintf(w, "\n%d figures agree, %d disagree, and %d rest on too few stale reads to tell. The generator fell behind in %d of %d runs.\n\n",
		counts[results.Agrees], counts[results.Disagrees], counts[results.TooFew], late, len(runs))
}
