// Command simpy compares the simulator's speed on bench/baseline.yaml with the same model in SimPy,
// and with its own on bench/loaded.yaml. Run it from the top of the repository.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/bench/internal/process"
)

var (
	python = flag.String("python", "/usr/bin/python3", "a Python that has SimPy")
	rounds = flag.Int("rounds", 3, "turns of each program; the median counts")
)

func main() {
	flag.Parse()
	process.Main(func(_, cachedrill string) error {
		names := []string{"SimPy, baseline", "cachedrill, baseline", "cachedrill, loaded"}
		contestants := []func() (float64, error){
			simpy,
			func() (float64, error) { return simulate(cachedrill, "bench/baseline.yaml", "cache-aside") },
			func() (float64, error) { return simulate(cachedrill, "bench/loaded.yaml", "guarded") },
		}
		rates := make([][]float64, len(names))
		for range *rounds {
			for i, contestant := range contestants {
				rate, err := contestant()
				if err != nil {
					return err
				}
				rates[i] = append(rates[i], rate)
			}
		}
		for i, name := range names {
			slices.Sort(rates[i])
			median := rates[i][*rounds/2]
			fmt.Printf("%-22s %9.0f requests per CPU second (%.0f to %.0f) %6.1f×\n", name, median, rates[i][0], rates[i][*rounds-1], median/rates[0][*rounds/2])
		}
		return nil
	})
}

// simpy takes the script's own figure, which leaves out its start-up, over the same 200 s.
func simpy() (float64, error) {
	usage, err := process.Run("", *python, "bench/baseline_simpy.py", "200")
	if err != nil {
		return 0, err
	}
	var figures struct {
		Rate float64 `json:"requests_per_cpu_second"`
	}
	err = json.Unmarshal(usage.Output, &figures)
	return figures.Rate, err
}

// runsPerTurn makes a turn last seconds, as SimPy's does. One run would catch only a moment of a shared machine.
const runsPerTurn = 10

// simulate counts the whole process.
func simulate(cachedrill, scenario, strategy string) (float64, error) {
	var requests, seconds float64
	for range runsPerTurn {
		usage, err := process.Run("", cachedrill, "run", scenario, "--only", strategy, "--jobs", "1", "--json", "--no-report")
		if err != nil {
			return 0, err
		}
		var saved struct {
			Strategies []struct {
				Metrics map[string]struct{ Mean float64 }
			}
		}
		if err := json.Unmarshal(usage.Output, &saved); err != nil {
			return 0, err
		}
		requests += saved.Strategies[0].Metrics["requests"].Mean
		seconds += usage.CPU.Seconds()
	}
	return requests / seconds, nil
}
