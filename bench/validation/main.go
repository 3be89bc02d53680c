// Validation runs every pattern live and simulated, and prints the tables of docs/validation.md:
//
//	.ci/servers go run ./bench/validation
package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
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

var conditions = []struct{ name, faults string }{
	{"none", "[]"},
	{"flush", "[{kind: cache-flush, at: 3s}]"},
	{"lost deletes", "[{kind: lost-op, ops: [delete], chance: 20%}]"},
}

// atOnce is how many live runs share the machine. They mostly wait.
const atOnce = 6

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
		for _, s := range []stores{
			{"Embedded stores", nil},
			{"Redis and PostgreSQL", []string{"--redis", redis, "--db", postgres}},
			{"Redis and MariaDB", []string{"--redis", redis, "--db", mariadb}},
		} {
			if err := s.validate(folder, cachedrill); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s stores) validate(folder, cachedrill string) error {
	fmt.Printf("## %s\n\n", s.name)
	text := base
	if s.flags != nil { // embedded stores are given the scenario's latencies
		calibrated, err := process.Run(folder, append([]string{cachedrill, "calibrate"}, s.flags...)...)
		if err != nil {
			return err
		}
		fmt.Printf("```yaml\n%s```\n\n", calibrated.Output)
		text += string(calibrated.Output)
	}
	parsed, err := scenario.Parse("scenario.yaml", []byte(text))
	if err != nil {
		return err
	}
	file, names := filepath.Join(folder, "scenario.yaml"), parsed.StrategyNames()
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		return err
	}
	runs := make([]results.Results, len(names)*len(conditions))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range runs {
		group.Go(func() error {
			name, faults := names[i/len(conditions)], conditions[i%len(conditions)].faults
			run, err := process.Run(folder, append([]string{cachedrill, "live", file, "--json", "--no-report", "--only", name, "--set", "faults=" + faults}, s.flags...)...)
			if err != nil {
				return err
			}
			return json.Unmarshal(run.Output, &runs[i])
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	printTable(runs)
	return nil
}

func printTable(runs []results.Results) {
	fmt.Println("| pattern | fault | hit ratio | queries/s | stale reads |\n|---|---|---|---|---|")
	counts := map[results.Agreement]int{}
	var late int
	for i, r := range runs {
		live, twin := r.Strategies[0].Metrics, r.Live.Strategies[0]
		cells := []string{twin.Name, conditions[i%len(conditions)].name}
		for column, shown := range []struct {
			metric string
			digits int
		}{{"hit_ratio", 3}, {"db_qps_mean", 1}, {"stale_reads", 0}} {
			figure := func(m results.Metrics) string {
				return strconv.FormatFloat(float64(m.Get(shown.metric).Mean), 'f', shown.digits, 64)
			}
			agreement := twin.Agreement(live, results.Judged[column])
			counts[agreement]++
			form := map[results.Agreement]string{results.Agrees: "%s / %s", results.Disagrees: "**%s / %s**", results.TooFew: "(%s / %s)"}[agreement]
			cells = append(cells, fmt.Sprintf(form, figure(live), figure(twin.Simulated)))
		}
		if !twin.Lags[0].KeptUp() {
			cells[1] += " †"
			late++
		}
		fmt.Printf("| %s |\n", strings.Join(cells, " | "))
	}
	fmt.Printf("\n%d figures agree, %d disagree, and %d rest on too few stale reads to tell. The generator fell behind in %d of %d runs.\n\n",
		counts[results.Agrees], counts[results.Disagrees], counts[results.TooFew], late, len(runs))
}
