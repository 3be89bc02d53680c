// Collapse predicts the load at which a service stops recovering from a flush, and a cure, and then tries
// both on PostgreSQL. It prints the table of docs/validation.md, and needs the machine to itself:
//
//	.ci/servers go run ./bench/collapse
package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/cachedrill/cachedrill/bench/internal/process"
	"github.com/cachedrill/cachedrill/internal/results"
)

//go:embed scenario.yaml
var scenario []byte

const (
	query    = "SELECT count(*) FROM generate_series(1, 150000)"
	plain    = "as it is"
	halvings = 5
)

type experiment struct {
	folder, cachedrill string
	servers            []string
}

func main() {
	process.Main(func(folder, cachedrill string) error {
		redis, postgres := os.Getenv("CACHEDRILL_TEST_REDIS"), os.Getenv("CACHEDRILL_TEST_POSTGRES")
		if redis == "" || postgres == "" {
			return errors.New("this needs servers: run it under .ci/servers")
		}
		e := experiment{folder, cachedrill, []string{"--redis", redis, "--db", postgres, "--query", query}}
		predicted, err := e.predict()
		if err != nil {
			return err
		}
		fmt.Println("| design | requests a second | errors at the end, live | simulated |\n|---|---|---|---|")
		if err := e.findLimit(predicted); err != nil {
			return err
		}
		for _, design := range []string{"a pool of 200", "a retry budget", "a short queue"} {
			if _, err := e.try(design, 1.5*predicted); err != nil {
				return err
			}
		}
		return nil
	})
}

func (e experiment) decode(into any, words ...string) error {
	run, err := process.Run(e.folder, append([]string{e.cachedrill}, append(words, "scenario.yaml", "--json", "--no-report")...)...)
	if err != nil {
		return err
	}
	return json.Unmarshal(run.Output, into)
}

// predict returns what `limit` says from calibrate's figures.
func (e experiment) predict() (float64, error) {
	blocks, err := process.Run(e.folder, append([]string{e.cachedrill, "calibrate", "--connections", "200"}, e.servers...)...)
	if err != nil {
		return 0, err
	}
	fmt.Printf("```yaml\n%s```\n\n", blocks.Output)
	if err := os.WriteFile(filepath.Join(e.folder, "scenario.yaml"), append(scenario, blocks.Output...), 0o666); err != nil {
		return 0, err
	}
	var found struct{ Results []results.Limit }
	if err := e.decode(&found, "limit", "--only", plain, "--vary", "workload.rate=20..5000"); err != nil {
		return 0, err
	}
	fmt.Printf("`limit` says %.0f requests a second.\n\n", found.Results[0].Limit)
	return float64(found.Results[0].Limit), nil
}

// findLimit searches live, from half the prediction to twice it.
func (e experiment) findLimit(predicted float64) error {
	low, high := predicted/2, predicted*2
	for range halvings {
		middle := math.Sqrt(low * high)
		recovers, err := e.try(plain, middle)
		if err != nil {
			return err
		}
		if recovers {
			low = middle
		} else {
			high = middle
		}
	}
	return nil
}

// try prints a row of the table, and reports whether the live service recovered.
func (e experiment) try(design string, rate float64) (bool, error) {
	var live, simulated results.Results
	settings := []string{"--only", design, "--set", fmt.Sprintf("workload.rate=%.0f", rate)}
	err := errors.Join(e.decode(&simulated, append([]string{"run"}, settings...)...),
		e.decode(&live, append(append([]string{"live", "--set", "runs=1"}, settings...), e.servers...)...))
	if err != nil {
		return false, err
	}
	end := func(r results.Results) results.Judgement { return r.Strategies[0].SLO[0] }
	fmt.Printf("| %s | %.0f | %.0f%% | %.0f%% |\n", design, rate, 100*end(live).Figures[0].Value, 100*end(simulated).Figures[0].Value)
	return end(live).Holds, nil
}
